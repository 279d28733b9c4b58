from tests.store.conftest import kind, results, shared_url, sql, store  # noqa: F401
