"""The learners' options. Each learner's entry in `model.learners` names its group."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypedDict

from gaintree.options.checks import between_0_and_1, choice, mapping, non_negative, whole_number
from gaintree.options.description import Option


class CommonOptions(TypedDict, total=False):
    min_samples_leaf: Annotated[int, Option(whole_number(1), 1)]
    max_depth: Annotated[int | None, Option(whole_number(0))]
    max_leaves: Annotated[int | None, Option(whole_number(1))]
    class_weight: Annotated[
        Mapping[Any, float] | Literal["balanced"] | None,
        Option(mapping('{"yes": 5}, or "balanced"', "balanced"), needs_classes=True),
    ]
    costs: Annotated[
        Mapping[tuple[Any, Any], float] | None,
        Option(
            mapping('{("yes", "no"): 5}, keyed by (actual, predicted)'),
            needs_classes=True,
            is_saved=False,
        ),
    ]
    random_state: Annotated[int, Option(whole_number(0), 0)]
    n_jobs: Annotated[int | None, Option(is_saved=False)]


class TreeOptions(CommonOptions, total=False):
    first_split: Annotated[str | None, Option(lambda _, value: str(value))]


class CompactOptions(TreeOptions, total=False):
    optimize: Annotated[
        Literal["auto", "accuracy", "log_loss"],
        Option(choice("auto", "accuracy", "log_loss"), "auto", needs_classes=True),
    ]


class ID3Options(TreeOptions, total=False):
    # Its choices and its default are the learner's.
    criterion: Annotated[
        Literal["gain", "gain_ratio", "gini", "entropy", "squared_error"], Option()
    ]


class C45Options(TreeOptions, total=False):
    confidence: Annotated[float, Option(between_0_and_1, 0.25)]
    prune: Annotated[bool, Option(choice(True, False), True)]
    min_gap: Annotated[float, Option(non_negative, 0.0)]
    missing: Annotated[Literal["blend", "largest"], Option(choice("blend", "largest"), "blend")]


class CARTOptions(ID3Options, total=False):
    min_samples_split: Annotated[int, Option(whole_number(2), 2)]
    ccp_alpha: Annotated[
        float | Literal["cv"],
        Option(lambda name, value: value if value == "cv" else non_negative(name, value), 0.0),
    ]


class LearnerOptions(CompactOptions, C45Options, CARTOptions, total=False):
    """Those of any learner."""
