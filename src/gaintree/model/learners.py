"""One description per learner. Everything else asks these, and never a learner's name.

A new learner is an entry here and a module of the same name in `learn/learners/`, whose function
`learn` takes a `Training` and returns a tree or a rule list.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from gaintree.kernels.criteria import EPS
from gaintree.language import N_
from gaintree.options.learning import (
    C45Options,
    CARTOptions,
    CompactOptions,
    ID3Options,
    RulesOptions,
)

Algorithm = Literal["compact", "id3", "c45", "cart", "rules"]
_SPREADS = N_("as asked, it spreads rows with missing values over all branches")


@dataclass(frozen=True)
class Learner:
    name: Algorithm
    title: str
    options: type
    """The TypedDict of the options that it takes."""
    selection: Literal["best", "above_average", "penalised"]
    """How it picks a column: the best by its criterion; the best gain ratio among those of at least
    average gain, after a charge for the thresholds tried; or the best after a charge for all that
    the search could gain by chance."""
    is_multiway: bool
    """Whether each category gets a branch. Otherwise every split is two-way."""
    missing: Literal["own_branch", "spread", "either_side"]
    """Where training rows go when the tested value is missing."""
    thresholds: Literal["midpoint", "training_value", "shortest_decimal"]
    pruning: Literal["pessimistic", "cost_complexity", "automatic"]
    criteria: tuple[str, ...] = ("entropy",)
    """For classes. The first is the default."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Where they differ from the options' own."""
    tolerance: float = 0.0
    """A weight or an error below this counts as none."""
    limits_two_branches: bool = False
    """Whether `min_samples_leaf` is a weight that only two branches of a split must reach."""
    predicts_numbers: bool = False
    is_rule_list: bool = False
    has_steps: bool = True
    """Whether its work can be set out as a textbook would."""
    why_not_in_parts: str | None = None
    """None if it can learn from a table that is read in parts."""

    def with_options(self, options: Mapping[str, Any]) -> "Learner":
        """As the option `missing` alters it."""
        if self.missing == "own_branch" and options.get("missing") in ("blend", "largest"):
            return replace(self, missing="spread", why_not_in_parts=_SPREADS)
        return self

    @property
    def needs_average_gain(self) -> bool:
        return self.selection == "above_average"

    @property
    def module(self) -> str:
        """Named, not imported, so that a saved model is used without the code that learns."""
        return f"gaintree.learn.learners.{self.name}"


_ALL = (
    Learner(
        "compact",
        "Compact",
        CompactOptions,
        selection="penalised",
        is_multiway=False,
        missing="either_side",
        thresholds="shortest_decimal",
        pruning="automatic",
        predicts_numbers=True,
        has_steps=False,
    ),
    Learner(
        "id3",
        "ID3",
        ID3Options,
        selection="best",
        is_multiway=True,
        missing="own_branch",
        thresholds="midpoint",
        pruning="cost_complexity",
        criteria=("gain", "gain_ratio", "gini"),
        defaults={"missing": "branch"},
    ),
    Learner(
        "c45",
        "C4.5",
        C45Options,
        selection="above_average",
        is_multiway=True,
        missing="spread",
        thresholds="training_value",
        pruning="pessimistic",
        defaults={"min_samples_leaf": 2},
        tolerance=EPS,
        limits_two_branches=True,
        why_not_in_parts=N_(
            "it spreads rows with missing values over all branches, and moves rows between "
            "subtrees to prune"
        ),
    ),
    Learner(
        "cart",
        "CART",
        CARTOptions,
        selection="best",
        is_multiway=False,
        missing="either_side",
        thresholds="midpoint",
        pruning="cost_complexity",
        criteria=("gini", "entropy", "log_loss"),
        predicts_numbers=True,
    ),
    Learner(
        "rules",
        "Rules",
        RulesOptions,
        selection="penalised",
        is_multiway=False,
        missing="either_side",
        thresholds="shortest_decimal",
        pruning="automatic",
        is_rule_list=True,
        has_steps=False,
        why_not_in_parts=N_("it tries every rule against all the rows many times over"),
    ),
)
LEARNERS: dict[str, Learner] = {learner.name: learner for learner in _ALL}
