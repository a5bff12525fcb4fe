"""The example tables that ship with gaintree.

The help pages list them, so this module imports nothing that is slow to load.
"""

from pathlib import Path


def example_paths() -> dict[str, Path]:
    """The file of each example, by name, in alphabetical order."""
    folder = Path(__file__).parents[1] / "examples"
    return dict(sorted((path.stem, path) for path in folder.glob("*.csv")))
