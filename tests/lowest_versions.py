"""Print pip constraints that hold each dependency at its lower bound. Used by `make lowest`."""

import tomllib
from itertools import chain
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
    for requirement in chain(project["dependencies"], *project["optional-dependencies"].values()):
        name, has_bound, version = requirement.partition(">=")
        if has_bound:
            print(f"{name.partition('[')[0]}=={version}")  # a constraint may not name extras
