from tests.results.conftest import *  # noqa: F403
