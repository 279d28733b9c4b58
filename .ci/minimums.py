"""Fails if a minimum in pyproject.toml is not the version installed, since then it is never run."""

import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

untried = []
for line in tomllib.loads(Path("pyproject.toml").read_text())["project"]["dependencies"]:
    needed = Requirement(line)
    if needed.marker and not needed.marker.evaluate():
        continue
    installed = version(needed.name)
    minimums = [one.version for one in needed.specifier if one.operator in (">=", "==")]
    if Version(installed) not in map(Version, minimums):
        untried.append(f"{line}: the lowest that installs is {installed}, so declare that")
sys.exit("\n".join(untried) or 0)
