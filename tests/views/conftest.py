from tests.results.conftest import *  # noqa: F403
from tests.web.pages.browser import *  # noqa: F403
from tests.web_support import *  # noqa: F403
