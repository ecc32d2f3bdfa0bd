import pytest

from tests.web_support import *  # noqa: F403

pytest.register_assert_rewrite("tests.options.checks", "tests.options.interfaces")
