"""Which options each public function takes."""

from typing import Literal

from gaintree.options.learning import LearnerOptions, PositiveOption
from gaintree.options.reading import (
    ColumnOptions,
    Columns,
    CompanionOptions,
    FileOptions,
    LargeOptions,
    MemoryOptions,
)

RankOrder = Literal["gain", "gain_ratio", "symmetric_uncertainty", "p_value", "iv"]
RankMissing = Literal["value", "known", "spread"]
RankCuts = Literal["mdl_or_single", "mdl", "single"]


class InMemoryOptions(LearnerOptions, ColumnOptions, FileOptions, total=False):
    """The options of `steps` and `report`, which need the whole table at once."""


class FitOptions(InMemoryOptions, LargeOptions, total=False):
    """The options of `fit`, `cross_validate` and `compare`."""


class GrowOptions(LearnerOptions, total=False):
    """The options of an editor's `grow`."""

    algorithm: Literal["compact", "id3", "c45", "cart"]
    ignore: Columns


class RankOptions(PositiveOption, ColumnOptions, FileOptions, LargeOptions, total=False):
    """The options of `rank`."""


class EvaluateOptions(CompanionOptions, FileOptions, LargeOptions, total=False):
    """The options of `evaluate` and `segments`."""


class PredictOptions(FileOptions, MemoryOptions, total=False):
    """The options of a model's `predict`, `predict_proba` and `apply`."""
