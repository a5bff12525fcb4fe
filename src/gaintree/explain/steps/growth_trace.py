"""What happened at each node as a tree grew, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from gaintree.explain.competing_splits import Candidate, candidates_at
from gaintree.explain.steps.pruning_trace import Verdict
from gaintree.kernels.impurity import node_costs
from gaintree.kernels.split_info import EPS
from gaintree.language import _
from gaintree.learn.context import MemoryTraining
from gaintree.learn.growth.params import criterion_for, growth_params
from gaintree.learn.settings import Settings
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.labels import answer_text, met_conditions
from gaintree.model.outcomes import ClassOutcomes
from gaintree.model.schema import Category
from gaintree.model.tree import Tree
from gaintree.model.wording import bracketed, join_names, join_sentences, show, show_amount, word

_NAMES_LISTED = 8


@dataclass(frozen=True)
class Step:
    """One node of the grown tree."""

    node: int
    path: tuple[str, ...]
    rows: float
    weight: float
    counts: dict[Category, float]
    """Empty for regression."""
    prediction: Category
    impurity: float
    candidates: tuple[Candidate, ...]
    """Best first."""
    chosen: str | None
    reason: str
    children: range
    pruning: Verdict | None

    def to_dict(self, order: dict[str, int]) -> dict[str, Any]:
        candidates = sorted(self.candidates, key=lambda candidate: order[candidate.column])
        return {
            **vars(self),
            "path": list(self.path),
            "counts": dict(self.counts),
            "candidates": [candidate.to_dict() for candidate in candidates],
            "children": list(self.children),
            "pruning": self.pruning and self.pruning._asdict(),
        }


def kind_of(settings: Settings) -> str:
    """ "entropy", "gini" or "squared_error"."""
    criterion = settings.options["criterion"]
    return criterion if criterion in ("gini", "squared_error") else "entropy"


def impurity_name(settings: Settings) -> str:
    names = {"entropy": _("entropy"), "gini": _("Gini index"), "squared_error": _("variance")}
    return names[kind_of(settings)]


def figure(value: float, settings: Settings) -> str:
    """An impurity or a gain. A variance has no natural scale, so it keeps significant digits."""
    if settings.options["criterion"] == "squared_error" or 1e-12 < value < 0.00005:
        return f"{value:.0f}" if 1e5 <= value < 1e15 else f"{value:.5g}"
    return f"{value:.4f}" if value > 1e-12 else "0"


def listed(names: Sequence[str]) -> str:
    more = ["..."] * (len(names) > _NAMES_LISTED)
    return join_names([*map(show, names[:_NAMES_LISTED]), *more])


def is_spent(candidate: Candidate) -> bool:
    """Whether C4.5's penalty leaves a number no gain."""
    return candidate.is_threshold and candidate.gain - candidate.penalty < EPS


def work_node(
    training: MemoryTraining,
    grown: Fitted,
    node: int,
    rows: Dataset,
    pruning: Verdict | None,
) -> Step:
    tree, settings = grown.shape, training.settings
    assert isinstance(tree, Tree)
    way, outcome = tree.path_to(node), tree.outcomes.take(np.array([node]))
    tests = [
        word(met_conditions(grown, parent)[child - tree.first_child[parent]], grown.schema)
        for parent, child in pairwise(way)
    ]
    path = tuple(bracketed(tests))
    weight, counts = float(outcome.weight[0]), {}
    if isinstance(outcome, ClassOutcomes):
        counts = dict(zip(grown.schema.classes, outcome.counts()[0].tolist(), strict=True))
    stop = _stop_before_search(training, float(outcome.errors[0]), weight, len(path))
    is_split = bool(tree.n_children[node])
    candidates = [] if stop and not is_split else candidates_at(training, rows, grown, node, None)
    chosen = grown.schema.columns[tree.column[node]].name if is_split else None
    if chosen is not None:
        reason = _why_chosen(chosen, candidates, settings, node == 0)
    else:
        why = stop or _stop_after_search(candidates, settings, node == 0)
        reason = _leaf_phrase(counts).format(why=why, answer=answer_text(grown, node))
    return Step(
        node,
        path,
        float(outcome.rows[0]),
        weight,
        counts,
        grown.labels[node],
        float(node_costs(criterion_for(settings), outcome)[0]) / weight,
        tuple(candidates),
        chosen,
        reason,
        tree.children(node),
        pruning,
    )


def _stop_before_search(training: MemoryTraining, errors: float, weight: float, depth: int) -> str:
    settings, schema = training.settings, training.dataset.schema
    rule = growth_params(schema, settings)[0]
    if errors <= rule.min_errors:
        return (
            _("Every row has the same target")
            if schema.is_regression
            else _("There is only one class here")
        )
    if settings.options["max_depth"] is not None and depth >= settings.options["max_depth"]:
        return _("The limit max_depth={limit} is reached").format(
            limit=settings.options["max_depth"]
        )
    if rule.min_split - weight > EPS:
        return _("A node needs at least {limit} rows to split").format(limit=int(rule.min_split))
    return ""


def _stop_after_search(candidates: list[Candidate], settings: Settings, is_root: bool) -> str:
    is_c45, forced = settings.learner.selection == "c45", settings.options["first_split"]
    if is_root and forced is not None and all(c.column != forced for c in candidates):
        return _("The first_split column cannot divide the rows")
    if candidates and is_c45:
        return _("No eligible column has any gain")
    if candidates:
        return _("The limit max_leaves={limit} leaves no room for this split").format(
            limit=settings.options["max_leaves"]
        )
    if is_c45 or settings.options["min_samples_leaf"] > 1:
        return _("No useful split leaves enough rows in its branches (at least {limit})").format(
            limit=show_amount(settings.options["min_samples_leaf"])
        )
    return _("No column separates these rows")


def _leaf_phrase(counts: dict[Category, float]) -> str:
    if not counts:
        return _("{why}, so this is a leaf that predicts the mean, {answer}.")
    first, second = sorted([*counts.values(), 0.0], reverse=True)[:2]
    if second <= EPS:
        return _("{why}, so this is a leaf: {answer}.")
    if first - second < EPS:
        return _(
            "{why}, so this is a leaf. The largest classes tie, and the earlier one wins: {answer}."
        )
    return _("{why}, so this is a leaf with the majority class: {answer}.")


def _why_chosen(name: str, candidates: list[Candidate], settings: Settings, is_root: bool) -> str:
    column, number = show(name), partial(figure, settings=settings)
    if is_root and settings.options["first_split"] is not None:
        return _("Split on {column}, as first_split asks.").format(column=column)
    if len(candidates) == 1:
        return _("Split on {column}, the only column that can divide these rows.").format(
            column=column
        )
    winner = next(candidate for candidate in candidates if candidate.column == name)
    score = winner.score or 0.0
    if settings.learner.selection == "c45":
        gains = [c.gain - c.penalty for c in candidates if not (c.is_many_valued or is_spent(c))]
        average = number(sum(gains) / len(gains))
        phrase = _(
            "The average gain is {average}. Of the columns that reach it, {column} has "
            "the highest gain ratio, {value}, so the node splits on {column}."
        )
        reason = phrase.format(average=average, column=column, value=number(score))
    elif kind_of(settings) != "entropy":
        left, impurity = number(winner.weighted_impurity), impurity_name(settings)
        reason = _("Split on {column}, which leaves the lowest {impurity}, {value}.").format(
            column=column, impurity=impurity, value=left
        )
    elif settings.options["criterion"] == "gain_ratio":
        reason = _("Split on {column}, which has the highest gain ratio, {value}.").format(
            column=column, value=number(score)
        )
    else:
        reason = _("Split on {column}, which has the highest gain, {value}.").format(
            column=column, value=number(score)
        )
    sentences = [reason]
    rivals = [c for c in candidates if c is not winner and c.score is not None]
    if tied := [c.column for c in rivals if abs((c.score or 0.0) - score) <= 1e-9 * score]:
        sentences.append(
            _("It ties with {columns}, and a tie goes to the earlier column.").format(
                columns=listed(tied)
            )
        )
    if not winner.gain:
        sentences.append(
            _("No column gains anything alone, but columns may do so together, so growth goes on.")
        )
    return join_sentences(sentences)
