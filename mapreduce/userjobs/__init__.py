"""A user's own job: plain functions, or commands, made into a job that the engine can run."""
