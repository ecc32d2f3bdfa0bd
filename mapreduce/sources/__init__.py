"""Where documents come from: files, folders, archives, standard input and crawls."""
