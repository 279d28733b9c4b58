"""The public API is closed: whatever it hands out or takes can be imported from it."""

import ast
import dataclasses
import inspect
import re
from pathlib import Path

import streamspider
from streamspider import testing
from streamspider.config.settings import TaskOptions

PACKAGE = Path(streamspider.__file__).parent
OWN_CLASSES = {
    node.name
    for path in PACKAGE.rglob("*.py")
    for node in ast.parse(path.read_text()).body
    if isinstance(node, ast.ClassDef)
}


def annotations_of(thing):
    """As text, of its fields and its public methods. Users never construct what they are handed."""
    yield from getattr(thing, "__annotations__", {}).values()
    for name, member in vars(thing).items():
        member = getattr(member, "fget", getattr(member, "func", member))
        if not name.startswith("_") and inspect.isfunction(member):
            yield from inspect.unwrap(member).__annotations__.values()


def test_the_public_names_are_these_and_all_exist():
    assert " ".join(streamspider.__all__) == (
        "Answer Blocked Change Client Content CrawlResults CrawlWarning "
        "DomainStatus Element Event FailureGroup InputError Item LeftOut "
        "LogGapError LoggedOut Page QueueStatus Refused Rejected Render Reply "
        "Request Response Retry ScheduleStatus Seed Selection SiteStatus "
        "Spider StageStatus Status StreamspiderError SubmitOptions TaskHealth TaskStatus "
        "TaskWarning UnavailableError "
        "UnknownNameError Watch WorkerStatus crawl submit_to_cluster"
    )
    assert all(getattr(streamspider, name).__name__ == name for name in streamspider.__all__)


def test_the_helpers_for_tests_are_these():
    assert testing.__all__ == ["StageResult", "response_from", "run_stage"]
    page = "url meta context"
    assert " ".join(inspect.signature(testing.run_stage).parameters) == (
        f"spider page stage {page} request status headers replies"
    )
    assert " ".join(inspect.signature(testing.response_from).parameters) == (
        f"page {page} status headers replies"
    )
    assert list(testing.StageResult.__annotations__) == ["items", "requests", "left_out"]


def test_every_type_in_a_public_signature_is_public():
    things = [getattr(streamspider, name) for name in streamspider.__all__]
    things += [getattr(testing, name) for name in testing.__all__]
    texts = [str(text) for thing in things for text in annotations_of(thing)]
    named = {word for text in texts for word in re.findall(r"\w+", text)} & OWN_CLASSES
    assert {"StageStatus", "Selection", "Answer"} <= named
    assert named - {*streamspider.__all__, *testing.__all__} == set()


def test_the_options_of_submit_are_the_task_options():
    declared = [name for name, _, setting in TaskOptions.declared() if setting.flag]
    assert list(streamspider.SubmitOptions.__annotations__) == declared
    assert len(declared) < len(dataclasses.fields(TaskOptions))  # the rest are internal


def test_the_front_ends_use_nothing_private_of_other_objects():
    namedtuple_methods = ("_replace", "_asdict", "_make")
    uses = [
        f"{path.name}: {node.attr}"
        for folder in ("cli", "web")
        for path in (PACKAGE / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Attribute)
        and re.match(r"_[a-z]", node.attr)
        and node.attr not in namedtuple_methods
        and ast.unparse(node.value) != "self"
    ]
    assert uses == []
