"""The walls between the packages."""

import ast
import re
from pathlib import Path

import streamspider
from streamspider.frontier import constants, scripts

PACKAGE = Path(streamspider.__file__).parent
# Each may import its own row and those below.
LAYERS = [
    "news content",
    "__main__ __init__ cli testing inline",
    "web runner",
    "client",
    "flink",
    "director",
    "worker",
    "control",
    "export protocol submission local",
    "watch",
    "frontier spiders",
    "render",
    "store fetch",
    "policy health",
    "extract",
    "parse",
    "config plugins outage model errors",
]
RANK = {name: rank for rank, row in enumerate(LAYERS) for name in row.split()}
# The core reaches a plug-in through the hooks of `plugins.py`, but for these public functions.
RELEASED_DOORS = {
    ("client.py", "streamspider.news.sites"),
    ("flink/streams/api.py", "streamspider.news.flink.rows.ARTICLES"),
}
# Where robots.txt is the subject, "rules" alone are its rules.
NEWS_WORDS = r"article|memo(?!r)|\bnews\b|site(?:'s)?[ _]?rule|\brule_"
MAY_SPEAK_OF_NEWS = {"plugins.py", "flink/streams/api.py", "cli/demo_site.py"}
RELEASED_NAMES = [
    "article_id",  # a column of `items` and a field of `Item`
    "items_by_article",  # the index on that column
    "read_articles",
    "pages, news, ",  # the help of --spider
    "Items and articles kept",  # the help of a metric
    r"from streamspider.news import sites\n",
    r"def add_site.*\n.*\n.*",
]


def modules():
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE)
        yield name.as_posix(), name.parts[0].removesuffix(".py"), ast.parse(path.read_text())


def imports():
    for path, part, tree in modules():
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from ((path, part, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((path, part, f"{node.module}.{alias.name}") for alias in node.names)


def own_imports():
    """The file, its package, the package that it imports, and the whole name."""
    for path, part, name in imports():
        if name.startswith("streamspider."):
            yield path, part, name.split(".")[1], name


def test_imports_point_one_way():
    upward = [
        f"{path} imports {name}"
        for path, part, other, name in own_imports()
        if RANK[other] < RANK[part] and (path, name) not in RELEASED_DOORS
    ]
    assert upward == []


def test_the_core_does_not_speak_of_news():
    mentions = []
    for path in [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.lua")]:
        name = path.relative_to(PACKAGE).as_posix()
        if name.startswith("news/") or name in MAY_SPEAK_OF_NEWS:
            continue
        text = re.sub("|".join(RELEASED_NAMES), "", path.read_text())
        if name.startswith("extract/"):  # HTML and schema.org have this word too
            text = re.sub("(?i)article", "", text)
        words = NEWS_WORDS if "robots" in text else f"{NEWS_WORDS}|rules"
        mentions += [f"{name}: {line}" for line in re.findall(f"(?i).*(?:{words}).*", text)]
    assert mentions == []


def test_each_outside_system_has_one_home():
    homes = {"pyflink": "flink", "redis": "frontier", "sqlalchemy": "store", "pycurl": "fetch"}
    strays = [
        f"{path} imports {name}"
        for path, _, name in imports()
        # A plug-in keeps such code in a folder of the same name.
        if (home := homes.get(name.split(".")[0])) and home not in Path(path).parts[:2]
    ]
    assert strays == []


def test_the_policy_does_no_input_or_output():
    used = {other for _, part, other, _ in own_imports() if part == "policy"}
    assert used <= {"policy", "parse", "config", "model", "errors"}


def test_the_frontier_is_used_through_its_facade():
    allowed = {f"streamspider.frontier.{name}" for name in streamspider.frontier.__all__}
    strays = [
        f"{path} imports {name}"
        for path, part, other, name in own_imports()
        if other == "frontier" != part and name not in allowed
    ]
    assert strays == []


def test_keys_are_named_in_one_file():
    files = [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.lua")]
    naming = [path.name for path in files if re.search(r"\bspider:[a-z]", path.read_text())]
    assert naming == ["keys.py"]


def test_scripts_take_shared_constants_from_python():
    code = "\n".join(path.read_text() for path in scripts.FOLDER.rglob("*.lua"))
    code = re.sub(r"--.*", "", code)
    assert set(re.findall(r"Constant\.(\w+)", code)) == set(constants.FOR_SCRIPTS)
    texts = [value for value in constants.FOR_SCRIPTS.values() if isinstance(value, str)]
    assert [text for text in texts if f"'{text}" in code] == []


def test_only_the_known_scripts_need_state_per_task_and_per_domain_together():
    for folder, foreign in ("tasks", "DomainKey"), ("domains", "TaskKey"):
        names = [f"{folder}/{path.stem}" for path in (scripts.FOLDER / folder).glob("*.lua")]
        assert names
        assert [name for name in names if foreign in scripts.source(name)] == []
    assert " ".join(sorted(path.stem for path in (scripts.FOLDER / "both").iterdir())) == (
        "acknowledge add_links admit_seeds discover free_task is_seen lease read_domains reclaim "
        "refill refill_find renew spill_commit spill_stage wake_tasks"
    )
