from tests.web_support import *  # noqa: F403
