"""A job's words in context, by document, as keywords and as pictures: pages and JSON API."""

from mapreduce.web.explore.json_api import api
from mapreduce.web.explore.pages import blueprint

__all__ = ["api", "blueprint"]
