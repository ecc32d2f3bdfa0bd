"""MapReduce itself: the NameNode splits, TaskTrackers map and reduce, the Combiner merges.

`job.run` has the order of the phases.
"""
