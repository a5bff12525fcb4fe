"""The learners' options: who has which, their defaults, and what values they take."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from gaintree.errors import GaintreeError, did_you_mean
from gaintree.model.fitted import ALGORITHMS

CLASSIFIERS_ONLY = ("id3", "c45", "rules")

_OWNERS = {
    "criterion": ("id3", "cart"),
    "confidence": ("c45",),
    "prune": ("c45",),
    "min_gap": ("c45",),
    "missing": ("c45",),
    "min_samples_split": ("cart",),
    "ccp_alpha": ("cart",),
    "optimize": ("compact",),
    "first_split": ("compact", "id3", "c45", "cart"),
}
_CLASSIFICATION_OPTIONS = ("class_weight", "costs", "optimize")


@dataclass(frozen=True)
class Settings:
    algorithm: str
    criterion: str
    min_samples_leaf: int
    max_depth: int | None = None
    max_leaves: int | None = None
    min_samples_split: int = 2
    first_split: str | None = None
    class_weight: Mapping[Any, float] | str | None = None
    costs: Mapping[tuple[Any, Any], float] | None = None
    confidence: float = 0.25
    prune: bool = True
    min_gap: float = 0.0
    missing: str = "blend"
    ccp_alpha: float | str = 0.0
    optimize: str = "auto"
    random_state: int = 0
    n_jobs: int | None = None

    @property
    def keeps_root(self) -> bool:
        """Pruning must leave the split that the user asked for."""
        return self.first_split is not None

    def saved(self) -> dict[str, Any]:
        """This learner's settings as JSON values. Threads change no tree, so they are left out."""
        saved = {name: getattr(self, name) for name in options_of(self.algorithm)}
        del saved["n_jobs"], saved["costs"]
        if isinstance(self.class_weight, Mapping):
            saved["class_weight"] = {str(k): float(v) for k, v in self.class_weight.items()}
        return saved


LEARNER_OPTIONS = tuple(field.name for field in fields(Settings) if field.name != "algorithm")


def options_of(algorithm: str) -> list[str]:
    return [name for name in LEARNER_OPTIONS if algorithm in _OWNERS.get(name, ALGORITHMS)]


def _whole(least: int) -> Callable[[str, Any], int]:
    def check(name: str, value: Any) -> int:
        if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
            raise GaintreeError(f"{name} must be a whole number, {least} or more; got {value!r}.")
        return min(int(value), 1 << 62)

    return check


def non_negative(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise GaintreeError(f"{name} must be a number, 0 or more; got {value!r}.")
    return float(value)


def _confidence(name: str, value: Any) -> float:
    if not 1e-9 < non_negative(name, value) < 1:
        raise GaintreeError(f"{name} must lie between 0 and 1, such as 0.25; got {value!r}.")
    return float(value)


def one_of(name: str, value: Any, choices: tuple[Any, ...]) -> Any:
    if not any(type(value) is not list and value == choice for choice in choices):
        listed = ", ".join(map(repr, choices))
        hint = did_you_mean(value, map(str, choices))
        raise GaintreeError(f"{name} must be one of {listed}; got {value!r}.{hint}")
    return choices[choices.index(value)]


def _mapping(example: str, *words: str) -> Callable[[str, Any], Any]:
    def check(name: str, value: Any) -> Any:
        if not isinstance(value, Mapping) and not (isinstance(value, str) and value in words):
            raise GaintreeError(f"{name} must be like {example}; got {value!r}.")
        return value

    return check


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "max_depth": _whole(0),
    "max_leaves": _whole(1),
    "min_samples_leaf": _whole(1),
    "min_samples_split": _whole(2),
    "random_state": _whole(0),
    "confidence": _confidence,
    "min_gap": non_negative,
    "prune": lambda name, value: one_of(name, value, (True, False)),
    "missing": lambda name, value: one_of(name, value, ("blend", "largest")),
    "optimize": lambda name, value: one_of(name, value, ("auto", "accuracy", "log_loss")),
    "ccp_alpha": lambda name, value: value if value == "cv" else non_negative(name, value),
    "class_weight": _mapping('{"yes": 5}, or "balanced"', "balanced"),
    "costs": _mapping('{("yes", "no"): 5}, keyed by (actual, predicted)'),
    "first_split": lambda _, value: str(value),
}


def check_names(algorithm: str, options: Mapping[str, Any], others: tuple[str, ...] = ()) -> None:
    """Refuse an unknown learner or option. `others` are names that a typo may have meant."""
    one_of("algorithm", algorithm, ALGORITHMS)
    for name, value in options.items():
        if name not in LEARNER_OPTIONS:
            hint = did_you_mean(name, LEARNER_OPTIONS + others)
            raise GaintreeError(f"There is no option {name!r}.{hint}")
        if value is not None and algorithm not in _OWNERS.get(name, ALGORITHMS):
            owners = " and ".join(_OWNERS[name])
            raise GaintreeError(f"{algorithm} has no option {name!r}; it belongs to {owners}.")


def settings_for(algorithm: str, is_regression: bool, options: Mapping[str, Any]) -> Settings:
    """Checked settings. An option given as None keeps its default."""
    check_names(algorithm, options)
    given = {name: value for name, value in options.items() if value is not None}
    if is_regression and algorithm in CLASSIFIERS_ONLY:
        raise GaintreeError(
            f"{algorithm} predicts classes, but the target holds numbers. Use compact or cart, "
            'or task="classification" (--task classification) if the numbers are labels.'
        )
    for name, value in given.items():
        if is_regression and name in _CLASSIFICATION_OPTIONS:
            raise GaintreeError(f"{name} is for classification, but the target holds numbers.")
        if name in _CHECKS:
            given[name] = _CHECKS[name](name, value)
    criteria: tuple[str, ...] = ("squared_error",)
    if not is_regression:
        own = {"id3": ("gain", "gain_ratio"), "cart": ("gini", "entropy")}
        criteria = own.get(algorithm, ("entropy",))
    given["criterion"] = one_of("criterion", given.get("criterion", criteria[0]), criteria)
    given.setdefault("min_samples_leaf", 2 if algorithm == "c45" else 1)
    return Settings(algorithm, **given)
