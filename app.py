"""`python app.py` serves the web app, as `lexmill serve` does, and takes the same options."""

import sys

from mapreduce.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "serve")
    main()
