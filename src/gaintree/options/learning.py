"""The learners' options. Each learner's entry in `model.learners` names its group.

Those that need classes are in groups of their own, so that a regressor's type leaves them out.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypedDict

from gaintree.language import N_
from gaintree.options import parsing
from gaintree.options.checks import (
    between_0_and_1,
    checked_later,
    count_or_share,
    directions,
    mapping,
    non_negative,
    one_label,
    whole_number,
)
from gaintree.options.description import Option


class CommonOptions(TypedDict, total=False):
    min_samples_leaf: Annotated[
        float,
        Option(
            N_("At least this many rows in a leaf; below 1, this share of them."),
            "N",
            count_or_share,
            1,
            parse=parsing.count_or_share,
        ),
    ]
    max_depth: Annotated[
        int | None, Option(N_("At most this many tests on a path."), "N", whole_number(0))
    ]
    max_leaves: Annotated[
        int | None, Option(N_("At most this many leaves, or rules."), "N", whole_number(1))
    ]
    random_state: Annotated[int, Option(N_("For validation splits."), "SEED", whole_number(0), 0)]
    n_jobs: Annotated[int | None, Option(N_("Threads. [default: every core]"), "N", is_saved=False)]


class PositiveOption(TypedDict, total=False):
    positive: Annotated[
        Any,
        Option(
            N_("The class of interest. [default: of two, 1, true or yes; otherwise the rarer]"),
            "CLASS",
            one_label,
            needs_classes=True,
            is_saved=False,
        ),
    ]


class ClassOptions(CommonOptions, PositiveOption, total=False):
    class_weight: Annotated[
        Mapping[Any, float] | Literal["balanced"] | None,
        Option(
            N_("Weigh a class: yes=5; or balanced."),
            "CLASS=W",
            mapping(N_('{{"yes": 5}}, or "balanced"'), "balanced"),
            parse=parsing.class_weight,
            is_repeated=True,
            needs_classes=True,
        ),
    ]
    costs: Annotated[
        Mapping[tuple[Any, Any], float] | None,
        Option(
            N_("Price a mistake: yes,no=5."),
            "ACTUAL,PREDICTED=C",
            mapping(N_('{{("yes", "no"): 5}}, keyed by (actual, predicted)')),
            parse=parsing.costs,
            singular="cost",
            is_repeated=True,
            needs_classes=True,
            is_saved=False,
        ),
    ]


class TreeOptions(CommonOptions, total=False):
    first_split: Annotated[
        str | None, Option(N_("Split on this column first."), "COLUMN", lambda _, value: str(value))
    ]


class GainOptions(TreeOptions, total=False):
    min_gain: Annotated[
        float, Option(N_("Make no split of lower gain."), "GAIN", non_negative, 0.0)
    ]


class CriterionOptions(GainOptions, total=False):
    # Its choices and its default are the learner's.
    criterion: Annotated[
        Literal["gain", "gain_ratio", "gini", "entropy", "log_loss", "squared_error", "poisson"],
        Option(N_("What scores a split."), "NAME", checked_later),
    ]


class MonotoneOption(TypedDict, total=False):
    monotone: Annotated[
        Mapping[Any, int] | Sequence[int] | None,
        Option(
            N_("As a column rises, the positive rate or the number never falls (1) or rises (-1)."),
            "COLUMN=1|-1",
            directions,
            parse=parsing.directions,
            is_repeated=True,
        ),
    ]


class CompactRegressionOptions(TreeOptions, MonotoneOption, total=False):
    pass


class CompactOptions(ClassOptions, CompactRegressionOptions, total=False):
    optimize: Annotated[
        Literal["auto", "accuracy", "log_loss"],
        Option(N_("The loss that sizes the tree."), default="auto", needs_classes=True),
    ]


class PruningOptions(CriterionOptions, total=False):
    ccp_alpha: Annotated[
        float | Literal["cv"],
        Option(
            N_("The price of a leaf, or cv to choose it by validation."),
            "ALPHA|cv",
            lambda name, value: value if value == "cv" else non_negative(name, value),
            0.0,
            parse=lambda flag, text: text if text == "cv" else parsing.number(flag, text),
        ),
    ]
    pruning: Annotated[
        Literal["pre", "post"] | None,
        Option(N_("Judge each split on the validation table, during growth or after it.")),
    ]
    validation: Annotated[
        Any, Option(N_("The table on which pruning judges the splits."), "TABLE", is_saved=False)
    ]


class MissingOption(TypedDict, total=False):
    missing: Annotated[
        Literal["branch", "blend", "largest"],
        Option(N_("Where a missing value goes."), default="blend"),
    ]


class ID3Options(ClassOptions, PruningOptions, MissingOption, total=False):
    pass


class C45Options(ClassOptions, GainOptions, MissingOption, total=False):
    confidence: Annotated[float, Option(N_("Lower prunes more."), "CF", between_0_and_1, 0.25)]
    prune: Annotated[bool, Option(N_("Whether to prune."), default=True)]
    min_gap: Annotated[
        float,
        Option(N_("Never cut between closer values. J48 has 1e-5."), "GAP", non_negative, 0.0),
    ]


class CARTRegressionOptions(PruningOptions, MonotoneOption, total=False):
    min_samples_split: Annotated[
        int, Option(N_("At least this many rows in a node that splits."), "N", whole_number(2), 2)
    ]
    min_impurity_decrease: Annotated[
        float,
        Option(
            N_("As min_gain, for the gain times the node's share of rows."),
            "GAIN",
            non_negative,
            0.0,
        ),
    ]


class CARTOptions(ClassOptions, CARTRegressionOptions, total=False):
    pass


class RulesOptions(ClassOptions, total=False):
    min_rate: Annotated[
        float | None,
        Option(
            N_("Learn only rules for the positive class that should hold at this rate."),
            "RATE",
            between_0_and_1,
        ),
    ]


class LearnerOptions(
    CompactOptions, ID3Options, C45Options, CARTOptions, RulesOptions, total=False
):
    """Those of any learner."""
