from tests.store.conftest import kind, results, shared_url, store  # noqa: F401
