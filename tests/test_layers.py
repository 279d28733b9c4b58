import ast
from pathlib import Path

import streamspider

PACKAGE = Path(streamspider.__file__).parent
# Each may import its own row and those below.
LAYERS = [
    "__main__ __init__ cli",
    "web",
    "client control backend",
    "flink local",
    "director worker protocol submission",
    "frontier spiders",
    "store fetch",
    "parse",
    "settings declare schedule patterns compression demo model errors",
]
RANK = {name: rank for rank, row in enumerate(LAYERS) for name in row.split()}


def imports():
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((path, part, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((path, part, f"{node.module}.{alias.name}") for alias in node.names)


def test_imports_point_one_way():
    upward = [
        f"{path.relative_to(PACKAGE)} imports {name}"
        for path, part, name in imports()
        if name.startswith("streamspider.") and RANK[name.split(".")[1]] < RANK[part]
    ]
    assert upward == []


def test_each_outside_system_has_one_home():
    homes = {"pyflink": "flink", "redis": "frontier", "sqlalchemy": "store", "pycurl": "fetch"}
    strays = [
        f"{path.relative_to(PACKAGE)} imports {name}"
        for path, part, name in imports()
        if homes.get(name.split(".")[0], part) != part
    ]
    assert strays == []


def test_the_public_names_are_these_and_all_exist():
    assert " ".join(streamspider.__all__) == (
        "Blocked Client Event InputError Item Page QueueStatus Request Response Retry Seed Spider "
        "Status StreamspiderError TaskStatus UnavailableError"
    )
    assert all(getattr(streamspider, name).__name__ == name for name in streamspider.__all__)
