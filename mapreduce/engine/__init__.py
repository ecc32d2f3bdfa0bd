"""MapReduce itself, for any job: the NameNode splits, TaskTrackers map and reduce, the Combiner
merges.

`job.py` says what a job is, and `run.py` has the order of the phases.
"""
