"""The plain data that a kind of target is given, or gives back."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from gaintree.model.outcomes import Outcomes

Weights = np.ndarray | None
"""One per row, or None if every row counts once."""
Extras = Mapping[str, np.ndarray]
"""Further arrays with an entry per row: see `Dataset.extras`."""
NO_EXTRAS: Extras = {}
Figures = dict[str, np.ndarray]
"""By key, such as "events", a figure for each node or group."""
Results = dict[str, Any]
"""An evaluation, as `Evaluation.to_dict` gives it."""
Measures = dict[str, tuple[str, Callable[[float], str]]]
"""By key in `Results`: a heading, and how to show the figure."""


class LeafSums(NamedTuple):
    """Sums of some rows, by the node at which they end and, if there are classes, by class."""

    keys: np.ndarray
    """node * width + class, where width is at least 1 and a number's class is 0."""
    rows: np.ndarray
    weight: np.ndarray
    mean: np.ndarray = np.empty(0)
    errors: np.ndarray = np.empty(0)
    """The loss of predicting `mean`. Both are empty for classes."""

    def take(self, picked: np.ndarray | slice) -> "LeafSums":
        return LeafSums(*(each[picked] if len(each) else each for each in self))


class Groups(NamedTuple):
    """What the intervals and the further figures of some groups of rows are worked out from."""

    rates: np.ndarray
    rows: np.ndarray
    sizes: np.ndarray
    """How many independent observations the rows are worth."""
    weights: np.ndarray
    errors: np.ndarray
    """The loss about the group's own rate. Both are in the table's own units."""
    details: np.ndarray | None = None
    """As in `MeanOutcomes`, if the groups are a tree's nodes."""
    estimates: np.ndarray | None = None
    """The nodes' shrunk estimates of their rates on new rows, if the model has any."""


class ClassLoss(NamedTuple):
    """How the default learner scores class probabilities: a weighted sum of three terms.

    A numeric target has its own loss, and takes no notice of this.
    """

    errors: float
    """The weight of misclassification, which judges the predicted class."""
    brier: float
    bits: float
    """The weights of the Brier score and of log loss in bits, which judge the probabilities."""
    mistakes: np.ndarray | None = None
    """What each mistake counts for in the first term, actual by predicted class; None for 1."""


class Predicted(NamedTuple):
    """What a model predicts for some rows."""

    answers: np.ndarray
    """Per row, a number, or the model's own code of a class."""
    chances: np.ndarray
    """Per row, the probability that the model gives its class, free of class weights."""
    codes: np.ndarray
    """Each of the model's classes' code in the rows' target."""
    outcomes: Outcomes
    nodes: np.ndarray
    blended: np.ndarray
    blends: np.ndarray
    """These three are as in `predict.Routed`."""


class NodeFacts(NamedTuple):
    """What is said of one node. Its rate is that of the class of interest, if there is one."""

    seen: str
    """Its rate or mean in training."""
    expected: str
    """The same on new rows; empty if that reads alike."""
    rows: float
    weight: float | None
    """By the user's row weights; None if every row counts once."""
    weight_with_classes: float | None
    """By `class_weight`; None without that option."""
    positive: str | None
    """The class of interest, as it is shown."""
    accuracy: float
    predicts_positive: bool
    is_set: bool
    """Whether a person chose its prediction."""
    figures: Mapping[str, float] = {}
    """The kind's own `figures` for this node and, if it has any, the interval "low" to "high"."""


class Words(NamedTuple):
    """The names and sentences that differ between kinds, in the current language."""

    task: str
    """In the summary of a table. It may name the count of `{classes}`."""
    rate: str
    new_rate: str
    """Column headings: for the figure that sums up a node, and for the same on later rows."""
    rate_heading: str
    """The same in full, with the `{target}` or the `{label}` of the class of interest."""
    constrained: str
    """What `monotone` constrains, with the same placeholders."""
    about_estimates: str
    seen_and_expected: str
    """For a rule whose two rates differ."""
    groups_title: str
    group_totals: str
    """For `segments`."""
    groups_lead: str
    group: str
    """For the report's list of the groups that stand out."""
    no_split_needed: str
    """Why a node whose rows are all alike is a leaf."""
    metric: str
    is_score_a_share: bool
    """Whether the axis of a chart shows the score as a percentage."""
    baseline: str
    """The prediction that the score is compared with. It may name a `{label}`."""
    size_metric: str
    """What the curve against size shows. It is `metric`, unless that does not add up over rows."""
    against_size: str
    training_score: str
    report_against_size: str
    report_metric: str
    validation_metric: str
    """What pruning on a validation table goes by."""
    pre_pruned: str
    post_pruned: str
    gain: str
    """The report's heading for a column's gain."""
    impurity: str
    """In a ranking, the whole target's impurity, given as `{bits}` and as a `{variance}`."""
    figures: dict[str, str]
    """By key of the kind's own `figures`, their headings in a table."""
    ranking: dict[str, str]
    """By field of `ColumnScore`, the headings of the scores that a ranking has."""
    meaning: str = ""
    """What the predicted figure is, if it is not the `{target}` itself. It may name the
    `{companion}`, and for a treatment the `{outcome}` and the `{treated}` and `{control}` arms."""
