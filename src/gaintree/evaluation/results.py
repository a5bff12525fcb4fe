"""The results that users receive: an `Evaluation`, and a `Comparison` of several learners.

Both wrap plain values that have been computed already. `display.py` turns those into tables.
"""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from html import escape
from typing import Any, Literal

from gaintree.document import Block, Document, to_html
from gaintree.evaluation.display import blocks_of, comparison_sections, evaluation_sections, kind_of
from gaintree.evaluation.gains_chart import gains_chart, qini_chart
from gaintree.evaluation.segments_display import rate_subject_text
from gaintree.evaluation.size_chart import size_chart
from gaintree.language import N_, _
from gaintree.model.column import Category
from gaintree.model.learners import Algorithm
from gaintree.options.reading import Task

_CURVE = ("cumulative_rows", "cumulative_gain")
_SCORED = {
    "cross-validation": N_("held-out rows"),
    "training": N_("training rows"),
    "given": N_("scored rows"),
}


class Evaluation(Document):
    """How well a model, or a learner, did. Each key of `to_dict()` is also an attribute.

    Attributes
    ----------
    score : float
        Accuracy for classes, R² for regression, D² for a rate, concordance for survival, or the
        Qini coefficient for uplift. `metric` names it.
    interval : list of two floats, or None
        A 95% interval for the score.
    baseline : float
        The score of a constant prediction, such as the commonest class or the mean.
    kind : {"cross-validation", "training", "given"}
        Which rows were scored. docs/reference/evaluation.md describes the other attributes.
    """

    kind: Literal["cross-validation", "training", "given"]
    algorithm: Algorithm
    task: Task
    target: str
    rows: int
    weight: float
    positive: Category | None
    leaves: float
    metric: str
    score: float
    interval: list[float] | None
    baseline: float
    gains: list[dict[str, Any]]
    sizes: list[dict[str, float]]

    # Only after cross-validation.
    folds: list[dict[str, float]]
    stability: float | None
    top_splits: list[dict[str, Any]]

    # Only for classes.
    baseline_class: Category
    accuracy: float
    balanced_accuracy: float
    macro_f1: float
    auc: float | None
    log_loss: float
    calibration: dict[str, Any]
    classes: list[Category]
    confusion: list[list[float]] | None
    per_class: list[dict[str, Any]]

    # Only with `costs`.
    cost: float
    baseline_cost: float
    cheapest_cutoff: dict[str, Any]  # for a fitted model of two classes

    # Only with groups, and only with a time.
    groups: str
    n_groups: int
    time: str
    periods: list[dict[str, Any]]

    # Only for a rate, for survival and for uplift.
    d2: float
    deviance: float
    baseline_deviance: float
    exposure: float
    events: float
    concordance: float
    pairs: float
    qini: float
    qini_curve: list[dict[str, float]]
    effect: float | None

    # Only for regression and rates.
    r2: float
    rmse: float
    mae: float
    baseline_rmse: float

    def __init__(self, results: dict[str, Any]) -> None:
        self._results = results
        vars(self).update(results)

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain JSON values. What is undefined is None."""
        return deepcopy(self._results)

    def blocks(self) -> Iterator[Block]:
        return blocks_of(evaluation_sections(self._results))

    def to_svg(self) -> str:
        """The gains chart or, for uplift, the Qini curve.

        Empty for a rate or survival, if there is nothing to find, or if some mean is below zero.
        """
        if "qini_curve" in self._results:
            return qini_chart(self.qini_curve, _(_SCORED[self.kind]))
        if kind_of(self._results).companion:  # see `Segments.to_svg`
            return ""
        shares, gains = ([line[key] for line in self.gains] for key in _CURVE)
        curve = {_(_SCORED[self.kind]): (shares, gains)}
        return gains_chart(curve, rate_subject_text(self.target, self.positive))

    def _picture(self) -> str:
        return size_chart(self._results) + self.to_svg()

    def _repr_html_(self) -> str:
        """Cross-validation leads with the score and the size chart, and the rest is folded."""
        if self.kind != "cross-validation":
            return super()._repr_html_()
        headline, *others = evaluation_sections(self._results)
        lead = to_html(blocks_of([headline])) + size_chart(self._results)
        folded = [_folded(each.title, to_html(list(blocks_of([each]))[1:])) for each in others]
        if "qini_curve" in self._results:  # the score is the area under this curve
            lead += self.to_svg()
        elif chart := self.to_svg():
            folded.append(_folded(_("Gains chart"), chart))
        side_by_side = "display:flex;flex-wrap:wrap;gap:1em;align-items:center"
        return f'<div style="{side_by_side}">{lead}</div>{"".join(folded)}'


def _folded(title: str, html: str) -> str:
    """A title that opens to show the HTML. Its classes keep dollar signs from being mathematics."""
    summary = f'<summary style="cursor:pointer;display:list-item">{escape(title)}</summary>'
    return f'<details class="tex2jax_ignore mathjax_ignore">{summary}{html}</details>'


class Comparison(Document, Mapping[str, Evaluation]):
    """Each learner's `Evaluation` on the same folds, by name, the best score first."""

    def __init__(self, evaluations: Mapping[str, Evaluation]) -> None:
        ranked = sorted(evaluations.items(), key=lambda item: (-item[1].score, item[1].leaves))
        self._evaluations = dict(ranked)

    def __getitem__(self, algorithm: str) -> Evaluation:
        return self._evaluations[algorithm]

    def __iter__(self) -> Iterator[str]:
        return iter(self._evaluations)

    def __len__(self) -> int:
        return len(self._evaluations)

    def to_dict(self) -> dict[str, dict[str, Any]]:
        return {name: evaluation.to_dict() for name, evaluation in self.items()}

    def blocks(self) -> Iterator[Block]:
        return blocks_of(comparison_sections([each._results for each in self.values()]))
