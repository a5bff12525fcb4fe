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
            N_("Minimum number of rows in a leaf. A value below 1 is a fraction of all rows."),
            "N",
            count_or_share,
            1,
            parse=parsing.count_or_share,
            values=("int", "float"),
        ),
    ]
    max_depth: Annotated[
        int | None,
        Option(
            N_("Maximum depth of the tree, or conditions in a rule."),
            "N",
            whole_number(0),
            default_text=N_("no limit"),
        ),
    ]
    max_leaves: Annotated[
        int | None,
        Option(
            N_("Maximum number of leaves, or rules."),
            "N",
            whole_number(1),
            default_text=N_("no limit; compact: 32 per class, 64 for regression"),
        ),
    ]
    random_state: Annotated[
        int, Option(N_("Seed for assigning rows to validation folds."), "SEED", whole_number(0), 0)
    ]
    n_jobs: Annotated[
        int | None,
        Option(N_("Number of threads."), "N", is_saved=False, default_text=N_("all cores")),
    ]


class PositiveOption(TypedDict, total=False):
    positive: Annotated[
        Any,
        Option(
            N_("The class of interest, whose rates are reported."),
            "CLASS",
            one_label,
            needs_classes=True,
            is_saved=False,
            values=("label",),
            default_text=N_("1, true or yes if binary; otherwise the rarest"),
        ),
    ]


class ClassOptions(CommonOptions, PositiveOption, total=False):
    class_weight: Annotated[
        Mapping[Any, float] | Literal["balanced"] | None,
        Option(
            N_("Weight of each class, for imbalanced data."),
            "CLASS=W",
            mapping(N_('{{"yes": 5}}, or "balanced"'), "balanced"),
            parse=parsing.class_weight,
            is_repeated=True,
            needs_classes=True,
            values=('{"yes": 5}', '"balanced"'),
            flag_help=N_("Example: yes=5, or balanced."),
        ),
    ]
    costs: Annotated[
        Mapping[tuple[Any, Any], float] | None,
        Option(
            N_(
                "Cost of each (actual, predicted) mistake; others cost 1. Each leaf predicts the "
                "class of least expected cost."
            ),
            "ACTUAL,PREDICTED=C",
            mapping(N_('{{("yes", "no"): 5}}, keyed by (actual, predicted)')),
            parse=parsing.costs,
            singular="cost",
            is_repeated=True,
            needs_classes=True,
            is_saved=False,
            values=('{("yes", "no"): 5}',),
            flag_help=N_("Example: yes,no=5."),
        ),
    ]


class TreeOptions(CommonOptions, total=False):
    first_split: Annotated[
        str | None,
        Option(
            N_("Column that the root must split on."),
            "COLUMN",
            lambda _, value: str(value),
            values=("column",),
        ),
    ]


class GainOptions(TreeOptions, total=False):
    min_gain: Annotated[
        float, Option(N_("Minimum gain (drop in impurity) for a split."), "GAIN", non_negative, 0.0)
    ]


class CriterionOptions(GainOptions, total=False):
    # Its choices and its default are the learner's.
    criterion: Annotated[
        Literal["gain", "gain_ratio", "gini", "entropy", "log_loss", "squared_error", "poisson"],
        Option(
            N_("How splits are scored."),
            "NAME",
            checked_later,
            values=("str",),
            default_text=N_("the first that suits the target"),
        ),
    ]


class MonotoneOption(TypedDict, total=False):
    monotone: Annotated[
        Mapping[Any, int] | Sequence[int] | None,
        Option(
            N_(
                "Monotonic constraints: as a column rises, the predicted number, or the "
                "probability of the positive class, never falls (1) or never rises (-1)."
            ),
            "COLUMN=1|-1",
            directions,
            parse=parsing.directions,
            is_repeated=True,
            values=('{"debt": 1}', "list"),
        ),
    ]


class CompactRegressionOptions(TreeOptions, MonotoneOption, total=False):
    pass


class CompactOptions(ClassOptions, CompactRegressionOptions, total=False):
    optimize: Annotated[
        Literal["auto", "accuracy", "log_loss"],
        Option(
            N_(
                "The validation loss that chooses the tree's size. auto combines error rate, Brier "
                "score and log loss."
            ),
            default="auto",
            needs_classes=True,
        ),
    ]


class PruningOptions(CriterionOptions, total=False):
    ccp_alpha: Annotated[
        float | Literal["cv"],
        Option(
            N_(
                "Penalty per leaf in cost-complexity pruning; higher prunes more. cv chooses it by "
                "cross-validation."
            ),
            "ALPHA|cv",
            lambda name, value: value if value == "cv" else non_negative(name, value),
            0.0,
            parse=lambda flag, text: text if text == "cv" else parsing.number(flag, text),
            values=("float", '"cv"'),
        ),
    ]
    pruning: Annotated[
        Literal["pre", "post"] | None,
        Option(
            N_(
                "Prune by the score on the validation table, during growth (pre) or afterwards "
                "(post)."
            )
        ),
    ]
    validation: Annotated[
        Any,
        Option(
            N_("Held-out rows for pre- or post-pruning."),
            "TABLE",
            is_saved=False,
            values=("table", "(X, y)"),
        ),
    ]


class MissingOption(TypedDict, total=False):
    missing: Annotated[
        Literal["branch", "blend", "largest"],
        Option(
            N_(
                "Where a row with a missing value goes: to its own branch (branch, id3 only), down "
                "all branches (blend), or, when predicting, down the largest (largest)."
            ),
            default="blend",
        ),
    ]


class ID3Options(ClassOptions, PruningOptions, MissingOption, total=False):
    pass


class C45Options(ClassOptions, GainOptions, MissingOption, total=False):
    confidence: Annotated[
        float,
        Option(
            N_("Confidence factor for pruning; lower prunes more."),
            "CF",
            between_0_and_1,
            0.25,
            values=("0 to 1",),
        ),
    ]
    prune: Annotated[bool, Option(N_("Whether to prune."), default=True)]
    min_gap: Annotated[
        float,
        Option(
            N_("Never split between values closer than this. Weka's J48 uses 1e-5."),
            "GAP",
            non_negative,
            0.0,
        ),
    ]


class CARTRegressionOptions(PruningOptions, MonotoneOption, total=False):
    min_samples_split: Annotated[
        int, Option(N_("Minimum number of rows needed to split a node."), "N", whole_number(2), 2)
    ]
    min_impurity_decrease: Annotated[
        float,
        Option(
            N_("Minimum gain, weighted by the node's fraction of rows."), "GAIN", non_negative, 0.0
        ),
    ]


class CARTOptions(ClassOptions, CARTRegressionOptions, total=False):
    pass


class RulesOptions(ClassOptions, total=False):
    min_rate: Annotated[
        float | None,
        Option(
            N_("Learn only rules for the positive class, with at least this expected precision."),
            "RATE",
            between_0_and_1,
            values=("0 to 1",),
        ),
    ]


class LearnerOptions(
    CompactOptions, ID3Options, C45Options, CARTOptions, RulesOptions, total=False
):
    """The options of any learner."""
