"""The pages: the form, the job list, Help, and a job's counts, timing, working and documents."""

from flask import Blueprint

from mapreduce.web.pages import counts, documents, form, frame, how, jobs, manual, pairs, timing

blueprint = Blueprint("pages", __name__)
for _module in (frame, form, jobs, pairs, counts, timing, how, documents, manual):
    blueprint.register_blueprint(_module.blueprint)
