"""An option is a key of a TypedDict, for type checkers, with an `Option` attached for the rest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from gaintree.options.checks import Check, boolean, one_of, refuse_unknown


@dataclass(frozen=True)
class Option:
    """One option. The docstrings, the command line and the manual all describe it from this."""

    help: str
    """What it is for, in words that suit both Python and the command line."""
    metavar: str | None = None
    """What stands for its value on the command line. By default its choices."""
    check: Check | None = None
    """A `Literal` or a `bool` needs none: it is checked against its type."""
    default: Any = None
    parse: Callable[[str, Any], Any] | None = None
    """From the flag and its text to the value. An `int`, `float`, `bool` or `str` needs none."""
    singular: str | None = None
    """A second flag, for an option that is given once per item."""
    is_repeated: bool = False
    """Whether its flag may be given again. `parse` then gets a list of texts."""
    needs_classes: bool = False
    is_saved: bool = True
    """Whether a saved model lists it."""
    values: tuple[str, ...] = ()
    """The forms that its value may take in Python, where its type does not say enough."""
    default_text: str | None = None
    """The default in words, where `default` does not say enough."""
    flag_help: str | None = None
    """How to type its value on the command line, where `metavar` does not say enough."""
    has_flag: bool = True
    """False if the option is for Python alone."""
    only_for: tuple[str, ...] = ()
    """Filled in when it is listed for several learners or formats, and only these take it."""
    type: Any = Any
    """Filled in from the TypedDict."""

    @property
    def plain_type(self) -> Any:
        """Its one type, None aside; Any if it has several."""
        is_union = get_origin(self.type) in (Union, UnionType)
        types = set(get_args(self.type)) - {NoneType} if is_union else {self.type}
        return types.pop() if len(types) == 1 else Any

    @property
    def choices(self) -> tuple[Any, ...]:
        return get_args(self.plain_type) if get_origin(self.plain_type) is Literal else ()

    def checked(self, name: str, value: Any) -> Any:
        if self.check:
            return self.check(name, value)
        if self.plain_type is bool:
            return boolean(name, value)
        return one_of(name, value, self.choices) if self.choices else value


@cache
def described(group: type) -> dict[str, Option]:
    """The options of a TypedDict, by name."""
    hints = group.__annotations__.items()
    return {name: replace(hint.__metadata__[0], type=hint.__origin__) for name, hint in hints}


def checked(given: Mapping[str, Any], known: Mapping[str, Option]) -> dict[str, Any]:
    """The values to use, without those given as None. An unknown name fails."""
    given = {name: value for name, value in given.items() if value is not None}
    refuse_unknown(given, known)
    return {name: known[name].checked(name, value) for name, value in given.items()}


def completed(given: Mapping[str, Any], known: Mapping[str, Option]) -> dict[str, Any]:
    """As `checked`, with the defaults of the rest."""
    defaults = {name: each.default for name, each in known.items() if each.default is not None}
    return defaults | checked(given, known)
