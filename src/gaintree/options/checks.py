"""Checks of an option's value. Each takes its name and the value, and returns the value to use."""

import math
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from gaintree.errors import GaintreeError, did_you_mean
from gaintree.language import N_, _, current_language, language_named, languages, pgettext
from gaintree.options.parsing import half_width
from gaintree.options.suggestions import suggestion_for

Check = Callable[[str, Any], Any]
_MUST_BE_LIKE = N_("{name} must have the form {example}; got {value!r}.")


def invalid(message: str, name: str, value: Any, **details: Any) -> GaintreeError:
    """The error for a bad value. `message` has the fields {name}, {value} and any `details`."""
    return GaintreeError(message.format(name=name, value=value, **details))


def is_whole_number(value: Any, least: int) -> bool:
    """Whether this is an integer of at least `least`. True and False do not count."""
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def is_sequence(value: object) -> bool:
    is_iterable = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return is_iterable and getattr(value, "ndim", 1) != 0


def one_or_several(given: Any) -> list[Any]:
    return [] if given is None else list(given) if is_sequence(given) else [given]


def checked_later(name: str, value: Any) -> Any:
    """For an option whose valid values only the code that uses it knows."""
    return value


def boolean(name: str, value: Any) -> bool:
    if not (isinstance(value, Hashable) and value in (True, False)):
        raise invalid(_("{name} must be True or False; got {value!r}."), name, value)
    return bool(value)


def whole_number(least: int, word: str | None = None) -> Check:
    """`word` is one that may stand in for a number, such as "all"."""

    def check(name: str, value: Any) -> Any:
        if isinstance(value, str) and value == word:
            return value
        if not is_whole_number(value, least):
            problem = _("{name} must be a whole number, {least} or more; got {value!r}.")
            if word:
                problem = _(
                    '{name} must be a whole number, {least} or more, or "{word}"; got {value!r}.'
                )
            raise invalid(problem, name, value, least=least, word=word)
        return min(int(value), 1 << 62)

    return check


def count_or_share(name: str, value: Any) -> float:
    if isinstance(value, Real) and 0 < float(value) < 1:
        return float(value)
    if not is_whole_number(value, 1):
        message = _(
            "{name} must be a whole number, 1 or more, or a fraction between 0 and 1; got "
            "{value!r}."
        )
        raise invalid(message, name, value)
    return min(int(value), 1 << 62)


def one_label(name: str, value: Any) -> Any:
    if isinstance(value, tuple) or not isinstance(value, Hashable):
        raise invalid(_("{name} must be a single class label; got {value!r}."), name, value)
    return value


def non_negative(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise invalid(_("{name} must be a number, 0 or more; got {value!r}."), name, value)
    return float(value)


def between_0_and_1(name: str, value: Any) -> float:
    if not 1e-9 < non_negative(name, value) < 1:
        message = _("{name} must lie between 0 and 1, such as 0.25; got {value!r}.")
        raise invalid(message, name, value)
    return float(value)


def one_of(name: str, value: Any, choices: tuple[Any, ...]) -> Any:
    if not (isinstance(value, Hashable) and value in choices):
        listed = pgettext("between names", ", ").join(map(repr, choices))
        hint = did_you_mean(value, map(str, choices))
        message = _("{name} must be one of {choices}; got {value!r}.{hint}")
        raise invalid(message, name, value, choices=listed, hint=hint)
    return choices[choices.index(value)]


def meant(value: Any, choices: Collection[Any]) -> Any:
    """The choice that is typed here in another case, width or spacing; otherwise the value."""
    if not isinstance(value, str) or value in choices:
        return value
    return next((each for each in choices if _bare(str(each)) == _bare(value)), value)


def _bare(word: str) -> str:
    plain = half_width(word).casefold()
    return re.sub(r"(?<=\w)[ ._-](?=\w)", "", plain)


def language(name: str, value: Any) -> str:
    """None stands for the current one."""
    if value is None:
        return current_language()
    return (isinstance(value, str) and language_named(value)) or one_of(name, value, languages())


def mapping(example: str, *words: str) -> Check:
    def check(name: str, value: Any) -> Any:
        if not isinstance(value, Mapping) and not (isinstance(value, str) and value in words):
            raise invalid(_(_MUST_BE_LIKE), name, value, example=_(example).format())
        return value

    return check


def directions(name: str, value: Any) -> dict[str | int, int] | list[int]:
    """By a column's name or position, or one for every column."""
    is_list = isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
    if any(isinstance(way, str) for way in value) if is_list else not isinstance(value, Mapping):
        raise invalid(_(_MUST_BE_LIKE), name, value, example='{"income": -1, "debt": 1}')
    pairs = value.items() if hasattr(value, "items") else enumerate(value)  # a Series has names
    found: dict[str | int, int] = {}
    for key, way in pairs:
        if isinstance(way, bool) or not isinstance(way, Real) or way not in (-1, 0, 1):
            raise GaintreeError(
                _(
                    "{name} takes 1 (increasing), -1 (decreasing) or 0 (no constraint) for each "
                    "column; got {value!r} for {column!r}."
                ).format(name=name, value=way, column=key)
            )
        found[int(key) if isinstance(key, Integral) else str(key)] = int(float(way))
    return found if hasattr(value, "items") else list(found.values())


def refuse_unknown(
    given: Iterable[str],
    known: Collection[str],
    others: Iterable[str] = (),
    *,
    owner: str | None = None,
    advice: str = "",
) -> None:
    """`others` are further names that a typo may have meant. `owner` is what was given them."""
    for name in given:
        if name not in known:
            hint = suggestion_for(name, (*known, *others))
            raise no_option(name, owner, hint + advice)


def no_option(name: str, owner: str | None, advice: str) -> GaintreeError:
    problem = _("{owner} has no option {name!r}.") if owner else _("There is no option {name!r}.")
    return GaintreeError(problem.format(owner=owner, name=name) + advice)
