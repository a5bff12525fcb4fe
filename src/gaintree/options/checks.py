"""Checks of an option's value. Each takes its name and the value, and returns the value to use."""

import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from gaintree.errors import GaintreeError, did_you_mean

Check = Callable[[str, Any], Any]


def whole_number(least: int) -> Callable[[str, Any], int]:
    def check(name: str, value: Any) -> int:
        if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
            raise GaintreeError(f"{name} must be a whole number, {least} or more; got {value!r}.")
        return min(int(value), 1 << 62)

    return check


def non_negative(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise GaintreeError(f"{name} must be a number, 0 or more; got {value!r}.")
    return float(value)


def between_0_and_1(name: str, value: Any) -> float:
    if not 1e-9 < non_negative(name, value) < 1:
        raise GaintreeError(f"{name} must lie between 0 and 1, such as 0.25; got {value!r}.")
    return float(value)


def one_of(name: str, value: Any, choices: tuple[Any, ...]) -> Any:
    if not any(type(value) is not list and value == choice for choice in choices):
        listed = ", ".join(map(repr, choices))
        hint = did_you_mean(value, map(str, choices))
        raise GaintreeError(f"{name} must be one of {listed}; got {value!r}.{hint}")
    return choices[choices.index(value)]


def choice(*choices: Any) -> Check:
    return lambda name, value: one_of(name, value, choices)


def mapping(example: str, *words: str) -> Check:
    def check(name: str, value: Any) -> Any:
        if not isinstance(value, Mapping) and not (isinstance(value, str) and value in words):
            raise GaintreeError(f"{name} must be like {example}; got {value!r}.")
        return value

    return check


def refuse_unknown(given: Iterable[str], known: Iterable[str], others: Iterable[str] = ()) -> None:
    """`others` are further names that a typo may have meant."""
    known = tuple(known)
    for name in given:
        if name not in known:
            hint = did_you_mean(name, (*known, *others))
            raise GaintreeError(f"There is no option {name!r}.{hint}")
