"""One thread against N: the runs, their record, and the verdict on them."""
