"""An option is a key of a TypedDict, for type checkers, with an `Option` attached for the rest."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from gaintree.options.checks import Check


@dataclass(frozen=True)
class Option:
    check: Check | None = None
    default: Any = None
    needs_classes: bool = False
    is_saved: bool = True
    """Whether a saved model lists it."""


@cache
def described(group: type) -> dict[str, Option]:
    """The options of a TypedDict, by name."""
    return {name: hint.__metadata__[0] for name, hint in group.__annotations__.items()}
