"""What a WSGI server loads: `gunicorn wsgi:app`. Settings come from LEXMILL_* variables."""

from mapreduce.web import create_app

app = create_app()
