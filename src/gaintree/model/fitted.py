"""A fitted model: everything that a fit produces, and that a saved file holds.

`Fitted` joins a tree or a rule list to its schema and settings, and derives from them what each
node predicts. It is immutable, so derived arrays are cached, and an edit makes a new one.

"Per node" means an array of shape (n_nodes,), and in a rule list each rule counts as a node. A
node's *answer* is its prediction: a class's code, or a number. Its *rate* is a class's share of its
weight, or the mean of a numeric target. The *class of interest*, `positive`, is the class whose
rate is shown.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gaintree.model.cautions import FLAG, Caution, Range
from gaintree.model.column import Category
from gaintree.model.condition import Condition
from gaintree.model.learners import LEARNERS, Learner
from gaintree.model.notes import Note, note_from_english
from gaintree.model.outcomes import (
    CLASS_TIE,
    ClassOutcomes,
    Outcomes,
    Rates,
    choose_classes,
    of_classes,
)
from gaintree.model.schema import Schema
from gaintree.model.targets import TargetKind
from gaintree.model.targets.classes.positive import default_positive, rarer_class
from gaintree.model.targets.records import Figures, Groups
from gaintree.model.targets.survival import Survival
from gaintree.model.tree import Tree

CUTOFF_TIE = 1e-9
"""A probability that falls short of a cut-off by less than this has reached it."""


class Curves(NamedTuple):
    """Each node's Kaplan-Meier curve and its 95% band, of shape (n_nodes, n_times)."""

    times: np.ndarray
    survival: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True, eq=False)
class RuleList:
    """Ordered rules. A row is predicted by the first rule whose conditions it meets.

    The last rule is the default, and has no conditions. Missing and unseen values fail every
    condition. A rule's number serves as its node id.
    """

    rules: tuple[tuple[Condition, ...], ...]
    outcomes: ClassOutcomes
    """Per rule, the class weights of the training rows that it was the first to match."""

    @property
    def n_leaves(self) -> int:
        """The number of rules. The default counts only when it is the only one."""
        return max(len(self.rules) - 1, 1)

    def first_match(self, values: Sequence[float]) -> int:
        """The number of the first rule that a row meets.

        `values` has an entry per schema column.
        """
        return next(
            number
            for number, rule in enumerate(self.rules)
            if all(condition.accepts(values[condition.column]) for condition in rule)
        )


@dataclass(frozen=True, eq=False)
class Fitted:
    """A tree or a rule list, its `shape`, with all that is needed to use and to describe it."""

    schema: Schema
    shape: Tree | RuleList
    learner: Learner
    options: Mapping[str, Any] = field(default_factory=dict)
    """The learner's settings, as plain JSON values."""
    costs: np.ndarray | None = None
    """The cost of each mistake, of shape (n_classes, n_classes), indexed by [actual, predicted]."""
    notes: tuple[Note, ...] = ()
    """What a reader should know about how the model was sized."""
    named_positive: int | None = None
    """The code of the class that the user named as `positive`. It wins ties."""
    class_factors: np.ndarray | None = None
    """Per class, what `class_weight` multiplied its weights in `outcomes` by."""
    cautions: tuple[Caution, ...] = ()
    """Warnings about the training data, such as a column that may leak the target."""
    has_counts: bool = False
    """Whether the row weights count separate observations."""
    ranges: Mapping[int, Range] = field(default_factory=dict)
    """The training range of each tested number, date or time, by column index.

    Format 1 has none.
    """
    is_edited: bool = False
    """Whether a person has edited the tree."""
    set_answers: Mapping[int, float] = field(default_factory=dict)
    """Predictions that a person chose, by leaf: a class's code or a number.

    The leaf's rates stay as they were counted. A tree that has any of these does not blend.
    """
    kept_positive: int | None = None
    """The class of interest of a model from an earlier format, where today's default differs.

    Unlike `named_positive` it does not win ties, so the model predicts as it always did.
    """
    rows_per_observation: float = 1.0
    """With groups, how many training rows were worth one independent row: the design effect."""
    cutoff: float | None = None
    """If set, the model predicts `positive` wherever its probability is at least this."""
    weight_unit: float = 1.0
    """For a target with an exposure, how much of it one unit of weight in `outcomes` stands for."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unpickle.

        A pickle from the time of format 2 is upgraded just as a file of it would be.
        """
        vars(self).update(state)
        if "kept_positive" not in state:
            current = replace(
                self,
                schema=replace(self.schema, appearance=replace(self.schema.appearance)),
                notes=tuple(map(note_from_english, state["notes"])),
                learner=LEARNERS[self.learner.name].with_options(self.options),
            ).with_rarer_class_kept()
            vars(self).clear()
            vars(self).update(vars(current))

    def with_rarer_class_kept(self) -> "Fitted":
        """Keep the class of interest that a model of format 1 or 2 had.

        Its default was then the rarer class, whatever its label. The model's rates and its
        `monotone` constraint are about that class.
        """
        rarer = rarer_class(self.class_totals)
        if self.named_positive is not None or rarer == self.positive:
            return self
        return replace(self, kept_positive=rarer)

    def without_unused_values(self) -> "Fitted":
        """The same model, without the categories and ranges of the columns that no test reads."""
        used = set(self.used_columns)
        schema = self.schema.without_unused_values(used)
        if schema is self.schema and self.ranges.keys() <= used:
            return self
        ranges = {index: ends for index, ends in self.ranges.items() if index in used}
        return replace(self, schema=schema, ranges=ranges)

    @property
    def target_kind(self) -> TargetKind:
        return self.schema.target_kind

    @property
    def tree(self) -> Tree:
        """`shape`, for callers that know that it is not a rule list."""
        assert isinstance(self.shape, Tree)
        return self.shape

    @property
    def outcomes(self) -> Outcomes:
        """Each node's training statistics, with class weights applied.

        Predictions come from these.
        """
        return self.shape.outcomes

    @cached_property
    def observed(self) -> Outcomes:
        """`outcomes` with the class weights undone. The user's row weights still count."""
        if self.class_factors is None:
            return self.outcomes
        return of_classes(self.outcomes).without_factors(self.class_factors)

    @property
    def n_rows(self) -> float:
        """The number of training rows, whatever their weight."""
        rows = self.outcomes.rows
        return float(rows.sum() if isinstance(self.shape, RuleList) else rows[0])

    def observations_in(self, rows: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """How many independent observations some groups of rows are worth.

        Weights matter only if they are counts. Others, such as a survey's, say nothing about how
        much was observed.
        """
        sizes = weight if self.has_counts else rows
        return np.asarray(np.maximum(sizes / self.rows_per_observation, np.minimum(sizes, 1)))

    def groups_at(self, rates: np.ndarray) -> Groups:
        """The nodes as groups of training rows with these `rates`, for intervals and figures."""
        own, unit = self.observed, self.weight_unit
        sizes = self.observations_in(own.rows, own.weight)
        weights, errors = own.weight * unit, own.errors * unit
        return Groups(rates, own.rows, sizes, weights, errors, own.details, own.estimates)

    @cached_property
    def figures(self) -> Figures:
        """Per node, the real counts that this kind of target shows, such as its events."""
        return self.target_kind.figures(self.groups_at(self.shown_rates.seen))

    @cached_property
    def intervals(self) -> tuple[np.ndarray, np.ndarray]:
        """Per node, the low and high end of a 95% interval for the rate that it shows."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.target_kind.intervals(self.groups_at(self.shown_rates.seen))

    @cached_property
    def curves(self) -> Curves | None:
        """None unless this is a survival model."""
        kind, details = self.target_kind, self.outcomes.details
        if not isinstance(kind, Survival) or details is None:
            return None
        return Curves(kind.times, *kind.curves_of(details, self.rows_per_observation))

    @property
    def sizes(self) -> np.ndarray:
        """Per node, what its share of the table goes by: its weight, unless that is an exposure."""
        return self.observed.rows if self.target_kind.has_exposure else self.observed.weight

    @cached_property
    def has_rows(self) -> np.ndarray:
        """Per node, whether it has training rows.

        Its weight cannot tell: a node that an edit or a refresh emptied keeps a tiny weight, so
        that its rates stay defined.
        """
        return self.outcomes.rows > 0

    @cached_property
    def class_totals(self) -> np.ndarray:
        """Each class's weight in training, free of class weights. Empty for a numeric target."""
        is_list = isinstance(self.shape, RuleList)
        return (self.observed if is_list else self.observed.take(np.zeros(1, int))).class_totals()

    @cached_property
    def positive(self) -> int | None:
        """The code of the class of interest: the one named, or else `default_positive`."""
        if self.named_positive is not None:
            return self.named_positive
        if self.kept_positive is not None:
            return self.kept_positive
        return default_positive(self.schema.classes, self.class_totals)

    @property
    def has_one_rate(self) -> bool:
        """Whether one figure sums up each node: a mean, or the rate of the class of interest."""
        return self.target_kind.has_one_rate(self.positive)

    @property
    def has_constant_target(self) -> bool:
        """Whether all the training rows had one class, or one number."""
        if self.class_factors is not None and not self.class_factors.all():
            return False  # a class of weight 0 was left out
        has_splits = bool(self.used_columns)
        return self.target_kind.is_constant(self.outcomes, self.class_totals, has_splits)

    @cached_property
    def accuracies(self) -> np.ndarray:
        """Per node, the training rate of the class that it predicts."""
        return self.rates(self.answers).seen

    def rates(self, code: int | np.ndarray | None = None) -> Rates:
        """Each node's rate of a class, free of class weights; for a numeric target, its mean.

        `code` is one class, or one per node. By default it is `positive` or, if there is none, the
        class that each node predicts.
        """
        if code is None:
            code = self.answers if self.positive is None else self.positive
        return self.observed.rates(code)

    @cached_property
    def shown_rates(self) -> Rates:
        """`rates()`, cached for the code that describes one node at a time."""
        return self.rates()

    def rival_of(self, code: int | None) -> int:
        """The largest class apart from this one, which is predicted below a cut-off."""
        totals = self.class_totals
        return int(np.where(np.arange(len(totals)) == code, -1, totals).argmax())

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        """The code of the class to predict for each row of `probabilities` (n_rows, n_classes)."""
        return choose_classes(probabilities, self.merits, self.named_positive)

    @cached_property
    def merits(self) -> np.ndarray | None:
        """-costs / the largest cost, if any. The prediction maximises `probabilities @ merits`."""
        if self.cutoff is None:
            return None if self.costs is None else -self.costs / (self.costs.max() or 1.0)
        # The class of interest has the merit p - cutoff, its rival 0, and any other class less.
        codes = np.arange(len(self.class_totals))
        merits = np.full((len(codes), len(codes)), -2.0)
        merits[:, self.rival_of(self.positive)] = 0
        merits[:, self.positive] = (codes == self.positive) - self.cutoff
        return merits * (CLASS_TIE / CUTOFF_TIE)

    @property
    def min_rate(self) -> float | None:
        """The option `min_rate`, if this is a rule list that was learned for one class.

        Every rule then predicts `positive`, and the default predicts the likeliest other class.
        """
        is_for_one_class = isinstance(self.shape, RuleList) and self.named_positive is not None
        return self.options.get("min_rate") if is_for_one_class else None

    @cached_property
    def answers(self) -> np.ndarray:
        """Per node, its prediction: the code of a class, or a number."""
        if not self.set_answers:
            return self.learned_answers
        answers = self.learned_answers.copy()
        answers[list(self.set_answers)] = list(self.set_answers.values())
        return answers

    @cached_property
    def learned_answers(self) -> np.ndarray:
        """`answers` as they follow from the training rows, without those that a person set."""
        if self.min_rate is None or self.merits is not None:
            return self.outcomes.predictions(self.merits, self.named_positive)
        default = len(self.outcomes.rows) - 1
        others = self.outcomes.probabilities(np.array([default]))[0]
        others[self.named_positive] = -1
        return np.append(np.full(default, self.named_positive), others.argmax())

    @cached_property
    def labels(self) -> list[Category]:
        """Per node, its prediction as a plain Python value: a class's label, or a number."""
        classes = np.array(self.schema.classes, object)
        return list(self.target_kind.decode(self.answers, classes).tolist())

    @cached_property
    def errors(self) -> np.ndarray:
        """Per node, the training weight that it misclassifies, or the loss of its number."""
        return self.target_kind.node_errors(self.outcomes, self.answers)

    @cached_property
    def is_weighted(self) -> bool:
        """Whether the user's weights differ from the counts of rows, so that both must be shown."""
        return not np.allclose(self.observed.rows, self.sizes)

    @cached_property
    def flags(self) -> frozenset[int]:
        """The indices of the tested numbers that were always 0 or 1 in training."""
        ranges, columns = self.ranges.items(), self.schema.columns
        return frozenset(i for i, r in ranges if r[:3] == FLAG[:3] and columns[i].kind == "number")

    @cached_property
    def range_arrays(self) -> tuple[list[int], np.ndarray, np.ndarray]:
        """`ranges` as arrays, for the columns that are compared with a threshold.

        Returns their indices in increasing order, then their lows and their highs, each of shape
        (n_columns, 1).
        """
        columns, shape = sorted(self.ranges), self.shape
        if isinstance(shape, Tree):  # a split may ask only whether a value is missing
            columns = sorted(set(shape.column[np.isfinite(shape.threshold)].tolist()) & {*columns})
        ends = np.array([self.ranges[index][:2] for index in columns]).reshape(-1, 2)
        return columns, ends[:, :1], ends[:, 1:2]

    @cached_property
    def ends(self) -> np.ndarray:
        """The ids of the leaves, or of all the rules including the default."""
        if isinstance(self.shape, RuleList):
            return np.arange(len(self.shape.rules))
        return np.flatnonzero(self.shape.n_children == 0)

    @cached_property
    def used_columns(self) -> list[int]:
        """The indices of the schema columns that the model tests, in increasing order."""
        if isinstance(self.shape, RuleList):
            return sorted({condition.column for rule in self.shape.rules for condition in rule})
        return self.shape.used_columns
