"""Results on their way out and back in: the output formats, files, and saved counts."""
