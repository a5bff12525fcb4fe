"""The traits of each learner: how it chooses splits, treats missing values and prunes.

Other code reads these traits, and never tests a learner's name. To add a learner, add an entry here
and a module of the same name in `learn/learners/`, whose function `learn` takes a `Training` and
returns a tree or a rule list.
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
_SPREADS = N_("with these options, it sends rows with missing values down every branch")


@dataclass(frozen=True)
class Learner:
    """One learner's traits.

    `name` is the value of the option `algorithm`; `title` is for display.
    """

    name: Algorithm
    title: str
    options: type
    """The TypedDict of the options that it takes."""
    selection: Literal["best", "above_average", "penalised"]
    """How it chooses the column to split on.

    - "best": the best by its criterion.
    - "above_average": the best gain ratio among the columns of at least average gain, after a
      penalty for the number of thresholds tried, as in C4.5.
    - "penalised": the best after a penalty for all that the search could gain by chance.
    """
    is_multiway: bool
    """Whether each category gets a branch. Otherwise every split is two-way."""
    missing: Literal["own_branch", "spread", "either_side"]
    """Where training rows go when the tested value is missing.

    - "own_branch": to a branch of their own.
    - "spread": down every branch, each with a fraction of their weight.
    - "either_side": to whichever side gives the better split.
    """
    thresholds: Literal["midpoint", "training_value", "shortest_decimal"]
    """Where it puts a threshold, in the gap between the values on the two sides of a split."""
    pruning: Literal["pessimistic", "cost_complexity", "automatic"]
    """By C4.5's error estimate; by cost-complexity, as in CART; or by a method of its own."""
    criteria: tuple[str, ...] = ("entropy",)
    """The values of `criterion` that it accepts for classification. The first is the default."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Its default values of options, where they differ from the general defaults."""
    tolerance: float = 0.0
    """A weight or an error below this counts as zero."""
    limits_two_branches: bool = False
    """Whether `min_samples_leaf` is a weight that only two branches of a split must reach."""
    predicts_numbers: bool = False
    is_rule_list: bool = False
    has_steps: bool = True
    """Whether its calculations can be shown step by step, as in a textbook."""
    why_not_in_parts: str | None = None
    """The reason why it cannot learn from a table that is read in parts, or None if it can."""

    def with_options(self, options: Mapping[str, Any]) -> "Learner":
        """The traits under these options. `missing` can make ID3 spread rows, as C4.5 does."""
        if self.missing == "own_branch" and options.get("missing") in ("blend", "largest"):
            return replace(self, missing="spread", why_not_in_parts=_SPREADS)
        return self

    @property
    def needs_average_gain(self) -> bool:
        return self.selection == "above_average"

    @property
    def module(self) -> str:
        """The name of its module.

        It is not imported, since using a saved model does not need it.
        """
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
            "it sends rows with missing values down every branch, and moves rows between subtrees "
            "when it prunes"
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
        why_not_in_parts=N_("it tests each rule on all the rows many times"),
    ),
)
LEARNERS: dict[str, Learner] = {learner.name: learner for learner in _ALL}
