import pytest

from mapreduce.queue.folder import DataFolder
from mapreduce.settings import Settings
from tests.web_support import *  # noqa: F403


@pytest.fixture
def idle_app(make_app, tmp_path):
    """Make an app whose jobs stay queued, since the test holds the counting lane."""
    folder = DataFolder(Settings(data_dir=tmp_path / "idle"))
    folder.create()
    made = []

    def make(**settings):
        made.append(make_app(data_dir=folder.root, **settings))
        return made[-1]

    with folder.lock("count"):
        yield make
        for app in made:
            app.extensions["supervisor"].stop()
