from tests.web.conftest import gazette, web  # noqa: F401
