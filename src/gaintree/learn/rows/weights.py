"""Combining row weights, `class_weight` and `costs` into one weight per row.

    learner's weight = row weight × class factor / scale × cost factor

Whole-number weights are counts and keep a scale of 1. Others are scaled to a mean of 1, so that
limits such as `min_samples_leaf` still mean about that many rows. The factors are found from
`Totals` alone, so the same code serves a table in memory and one in parts.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gaintree.errors import GaintreeError, did_you_mean, notify
from gaintree.language import _
from gaintree.learn.settings import Settings, check_for_classes
from gaintree.model.dataset import Dataset
from gaintree.model.formatting import category_text, join_names
from gaintree.model.schema import Schema
from gaintree.model.targets import TargetKind
from gaintree.options.checks import non_negative

LARGEST_COUNT = 2**52
"""Whole weights with a larger sum are rescaled, since float64 cannot count much further exactly."""
_MOST_LEAF_SHARE = 0.25


def find_class(schema: Schema, label: Any) -> int | None:
    """The code of a class named by its value or, as on the command line, by its text."""
    if label in schema.classes:
        return schema.classes.index(label)
    texts = [category_text(category) for category in schema.classes]
    return texts.index(category_text(label)) if category_text(label) in texts else None


def class_code(schema: Schema, label: Any, option: str) -> int:
    """As `find_class`, but it is an error if `option` names a class that the target lacks."""
    if (code := find_class(schema, label)) is not None:
        return code
    texts = [category_text(category) for category in schema.classes]
    hint = did_you_mean(label, texts) or _(" The classes are {classes}.").format(
        classes=join_names(texts[:20])
    )
    raise GaintreeError(
        _("{option} names the class {label!r}, which is not in the target.{hint}").format(
            option=option, label=label, hint=hint
        )
    )


def positive_named(schema: Schema, positive: Any) -> int | None:
    """The code of the class that the option `positive` names, if it was given."""
    if positive is None:
        return None
    check_for_classes(schema.task, "positive")
    return class_code(schema, positive, "positive")


def class_totals(dataset: Dataset) -> np.ndarray:
    """The total weight of each class."""
    return dataset.schema.target_kind.class_totals(dataset.target, dataset.weights)


def class_factors(
    schema: Schema, class_weight: Mapping[Any, float] | str, totals: np.ndarray
) -> np.ndarray:
    """Each class's factor under `class_weight`, given the classes' total weights.

    For "balanced" it is total weight / (number of classes present × the class's weight).
    """
    if isinstance(class_weight, str):
        return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, 1)
    factors = np.ones(len(totals))
    for label, weight in class_weight.items():
        factors[class_code(schema, label, "class_weight")] = non_negative("class_weight", weight)
    return factors


class Totals(NamedTuple):
    """Summary figures of some rows' weights. `sum_of` joins those of a table's parts."""

    per_class: np.ndarray
    """The total weight of each class."""
    weight: float
    n_weighted: int
    """The number of rows whose weight is not 0."""
    n_fractional: int
    """The number of rows whose weight is not a whole number."""
    largest_weight: float

    @classmethod
    def of(cls, target: np.ndarray, weights: np.ndarray | None, kind: TargetKind) -> "Totals":
        weights = np.ones(len(target)) if weights is None else weights
        with np.errstate(over="ignore"):
            weight = float(weights.sum())
        return cls(
            kind.class_totals(target, weights),
            weight,
            int(np.count_nonzero(weights)),
            int(np.count_nonzero(weights != np.floor(weights))),
            float(weights.max(initial=0)),
        )

    @classmethod
    def sum_of(cls, parts: "Iterable[Totals]") -> "Totals":
        *sums, largest = zip(*parts, strict=True)
        with np.errstate(over="ignore"):
            per_class, weight, n_weighted, n_fractional = map(sum, sums)
        return cls(np.asarray(per_class), weight, n_weighted, n_fractional, max(largest))


@dataclass(frozen=True)
class Weighing:
    """The factors that turn the user's weight of a row into the learner's."""

    class_factors: np.ndarray | None = None
    largest: float = 1.0
    mean: float = 1.0
    """The scale is `largest` × `mean`. Dividing by each in turn avoids overflow."""
    cost_factors: np.ndarray | None = None
    """The class weights that stand in for costs."""
    own_scale: tuple[float, float] = (1.0, 1.0)
    """`largest` and `mean` as they would be without class weights."""

    @property
    def scaled_class_factors(self) -> np.ndarray | None:
        """Per class: a row's weight with `class_weight` / its weight without, ignoring costs."""
        if self.class_factors is None:
            return None
        largest, mean = self.own_scale
        return self.class_factors * (largest / self.largest) * (mean / self.mean)

    def unit(self, schema: Schema) -> float:
        """The exposure that one unit of the learner's weight stands for; 1 if there is none."""
        return self.largest * self.mean if schema.target_kind.has_exposure else 1.0

    def without_class_weights(self) -> "Weighing":
        """The rows' own weights alone, except that a class of weight 0 is still left out."""
        is_used = None if self.class_factors is None else np.sign(self.class_factors)
        return Weighing(is_used, *self.own_scale, own_scale=self.own_scale)

    def weights(self, target: np.ndarray, given: np.ndarray | None) -> np.ndarray | None:
        """Each row's weight for the learner, from its class and given weight. None means all 1."""
        weights = given
        if self.class_factors is not None:
            weights = self.class_factors[target] * (1.0 if weights is None else weights)
        if weights is not None and (self.largest, self.mean) != (1, 1):
            weights = weights / self.largest / self.mean
        if self.cost_factors is not None:
            weights = self.cost_factors[target] * (1.0 if weights is None else weights)
        return weights


def weighing_for(
    schema: Schema, settings: Settings, n_rows: int, totals_under: Callable[[Weighing], Totals]
) -> Weighing:
    """Work out the factors for a table of `n_rows` rows, and refuse unusable weights.

    `totals_under(weighing)` gives the table's totals as they would be under those factors.
    """
    weighing, totals = Weighing(), totals_under(Weighing())
    if (class_weight := settings.options["class_weight"]) is not None and totals.n_weighted:
        own = _rescaled(weighing, totals, totals_under)
        per_class = (totals if own is weighing else totals_under(own)).per_class
        factors = class_factors(schema, class_weight, per_class)
        weighing = Weighing(factors, own_scale=(own.largest, own.mean))
        totals = totals_under(weighing)
    if totals.n_weighted == 0:
        raise GaintreeError(_("Every weight is zero, so there is no row to learn from."))
    if totals.n_weighted < n_rows:
        notify(
            _("{count:,} of {total:,} rows have a weight of 0 and are not used.").format(
                count=n_rows - totals.n_weighted, total=n_rows
            )
        )
    if totals.largest_weight == np.inf:
        raise GaintreeError(
            _("The weights are too large to multiply by class_weight; rescale them.")
        )
    if schema.target_kind.has_exposure:  # days or policies are whole, but do not count rows
        totals = totals._replace(n_fractional=totals.n_weighted)
    weighing = _rescaled(weighing, totals, totals_under)
    if (costs := settings.options["costs"]) is not None:
        factors = cost_factors(cost_matrix(schema, costs), totals_under(weighing).per_class)
        weighing = replace(weighing, cost_factors=factors)
    return weighing


def _rescaled(
    weighing: Weighing, totals: Totals, totals_under: Callable[[Weighing], Totals]
) -> Weighing:
    """`weighing` with the scale that gives a mean weight of 1, unless the weights are counts."""
    if not totals.n_fractional and totals.weight <= LARGEST_COUNT:
        return weighing
    weighing = replace(weighing, largest=totals.largest_weight)
    return replace(weighing, mean=totals_under(weighing).weight / totals.n_weighted)


def is_unweighted(settings: Settings) -> bool:
    """Whether the options leave the rows' own weights alone."""
    return settings.options["class_weight"] is None and settings.options["costs"] is None


def weighted(dataset: Dataset, settings: Settings) -> tuple[Dataset, np.ndarray | None, Weighing]:
    """Apply the weights, and drop the rows that weigh 0.

    Returns the rows with the learner's weights, the user's own weights of those rows (None if all
    are 1), and the factors that were used.
    """
    target, given = dataset.target, dataset.weights
    if given is None and is_unweighted(settings):
        return dataset, None, Weighing()

    def totals_under(weighing: Weighing) -> Totals:
        return Totals.of(target, weighing.weights(target, given), dataset.schema.target_kind)

    weighing = weighing_for(dataset.schema, settings, dataset.n_rows, totals_under)
    weights = weighing.weights(target, given)
    assert weights is not None
    if not weights.all():
        kept = np.flatnonzero(weights)
        dataset, weights = dataset.take(kept), weights[kept]
    given = None if given is None or (given == 1).all() else dataset.weights
    return replace(dataset, weights=None if (weights == 1).all() else weights), given, weighing


def with_leaf_weight(
    settings: Settings, weighing: Weighing, totals: Callable[[], Totals]
) -> Settings:
    """Convert a `min_samples_leaf` that is a share of the rows into a minimum leaf weight.

    The search for splits sees only weights. So that even a leaf of the heaviest class has its
    share,

        minimum leaf weight = share × rows × largest class factor

    If that is over `_MOST_LEAF_SHARE` of the total weight, it would leave no room for a tree, and
    share × total weight is used instead. `totals` gives the totals of the learner's weights.
    """
    share = settings.options["min_samples_leaf"]
    if share >= 1:
        return settings
    whole = totals()
    least = share * whole.weight
    if not is_unweighted(settings):
        present = whole.per_class.nonzero()[0]
        factors = weighing.weights(present, np.ones(len(present)))
        assert factors is not None
        safe = share * float(whole.per_class[present] @ (factors.max() / factors))
        least = safe if safe <= max(_MOST_LEAF_SHARE, share) * whole.weight else least
    if not whole.n_fractional:
        least = max(math.ceil(round(least, 9)), 1)
    else:  # exactly 1 would mean one row, however little it weighs
        least = max(least, math.nextafter(1, 2))
    return replace(settings.changed(min_samples_leaf=least), leaf_share=share)


def cost_matrix(schema: Schema, costs: Mapping[tuple[Any, Any], float]) -> np.ndarray:
    """The cost of each prediction, indexed [actual, predicted]. An unlisted mistake costs 1."""
    matrix = 1 - np.eye(len(schema.classes))
    for pair, cost in costs.items():
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise GaintreeError(
                _("Each key of costs must be (actual, predicted); got {pair!r}.").format(pair=pair)
            )
        actual, predicted = (class_code(schema, label, "costs") for label in pair)
        matrix[actual, predicted] = non_negative(_("A cost"), cost)
    return matrix


def cost_factors(costs: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Class weights under which counting errors approximates counting costs (exact for two).

    A class's weight is proportional to the sum of the extra costs of misclassifying it. `costs` is
    the `cost_matrix`, and `totals` the weight of each class, whose sum the factors preserve.
    """
    costs = costs / (costs.max() or 1.0)  # or their sums could overflow
    at_stake = (costs - costs.diagonal()[:, None]).clip(0).sum(axis=1)
    at_stake = np.maximum(at_stake, 1e-6 * (at_stake.max() or 1.0))
    return at_stake * totals.sum() / (at_stake @ totals)
