"""One thread against N. `timer.Timer` takes every measurement, of the count or of a user's job.

`record` holds the figures and the verdict, and `report` lays them out. Only `timer` loads the
engine, so the web process can show a stored timing without it.
"""
