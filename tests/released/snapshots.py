"""What release 0.1.0 (commit 945168d) did, as files. They are never edited to make a test pass.

To record one, delete it, copy this folder into a checkout of that commit, and run there:

    RECORD_RELEASE=1 uv run pytest -n0 tests/released
"""

import json
import os
from pathlib import Path

FOLDER = Path(__file__).parent


def check_facts(name, pairs):
    """Fails if a released fact is gone, or if a released subject requires something new."""
    path, today = FOLDER / "surface" / f"{name}.json", {}
    for subject, fact in pairs:
        today.setdefault(subject, {})[fact] = None
    if os.environ.get("RECORD_RELEASE") and not path.exists():
        facts = {subject: list(some) for subject, some in today.items()}
        path.write_text(json.dumps(facts, indent=1) + "\n")
    broken = broken_promises(json.loads(path.read_text()), today)
    assert not broken, "\n".join(["since the release:", *broken])


def broken_promises(released, today):
    broken = []
    for subject, facts in released.items():
        if subject not in today:
            broken.append(f"{subject} is gone")
            continue
        now = today[subject]
        lost = [fact for fact in facts if fact not in now and not fact.startswith("requires ")]
        added = [fact for fact in now if fact not in facts and fact.startswith("requires ")]
        broken += [f"{subject}: no longer true: {fact}" for fact in lost]
        broken += [f"{subject}: now {fact}" for fact in added]
    return broken


def json_fields(subject, value, place=""):
    """The facts of a JSON value: each field, with its type unless it is null."""
    if value is not None:
        kind = "number" if type(value) in (int, float) else type(value).__name__
        yield subject, f"{place or 'it'} is a {kind}"
    if isinstance(value, list):
        for one in value:
            yield from json_fields(subject, one, f"{place}[]")
    elif isinstance(value, dict):
        for name, one in value.items():
            yield subject, f"has {place}.{name}"
            yield from json_fields(subject, one, f"{place}.{name}")


def check_outputs(name, today, corrected=()):
    """Fails unless each output is as the release gave it. Objects may have gained fields."""
    path = FOLDER / "outputs" / f"{name}.json"
    if os.environ.get("RECORD_RELEASE") and not path.exists():
        path.write_text(_one_row_a_line(today) + "\n")
    released = {k: v for k, v in json.loads(path.read_text()).items() if k not in corrected}
    found = list(differences(_put_right(released), today))
    assert not found, "\n".join([f"unlike the release, in {path.name}:", *found[:30]])


def _put_right(released):
    """Where the release was wrong, what it should have given."""
    if isinstance(released, str):  # editors read this warning in the dashboard
        return released.removesuffix(" (try `streamspider site test`)")
    if isinstance(released, list):
        return list(map(_put_right, released))
    if not isinstance(released, dict):
        return released
    found = {name: _put_right(value) for name, value in released.items()}
    for stage in found.get("stages", ()):  # they went on running after their task had stopped
        if found["state"] in ("paused", "cancelled") and stage["state"] == "running":
            stage["state"] = found["state"]
        if found["state"] in ("completed", "cancelled"):
            stage["uncrawled"] = 0
    return found


def differences(released, today, place=""):
    if isinstance(released, dict) and isinstance(today, dict):
        for name, value in released.items():
            if name in today:
                yield from differences(value, today[name], f"{place}/{name}")
            else:
                yield f"{place}/{name} is gone"
    elif isinstance(released, list) and isinstance(today, list):
        if len(released) != len(today):
            yield f"{place} has {len(today)} rows, not {len(released)}"
        for number, pair in enumerate(zip(released, today, strict=False)):
            yield from differences(*pair, f"{place}/{number}")
    elif released != today:
        yield f"{place} is {today!r}, not {released!r}"


def _one_row_a_line(value):
    if isinstance(value, dict):
        fields = (f"{json.dumps(name)}: {_one_row_a_line(one)}" for name, one in value.items())
        return "{\n" + ",\n".join(fields) + "\n}"
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(json.dumps(one, ensure_ascii=False) for one in value) + "\n]"
    return json.dumps(value)
