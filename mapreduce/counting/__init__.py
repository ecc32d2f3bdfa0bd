"""The kernel's jobs: word count, counts by document and search."""
