"""What happened at each node as a tree grew."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from gaintree.explain.competing_splits import CompetingSplit, Member, SplitsAtNode, plain_fields
from gaintree.explain.steps import node_reasons
from gaintree.explain.steps.cuts import ColumnAtNode
from gaintree.explain.steps.pruning_trace import Verdict
from gaintree.learn.growth.params import criterion_for
from gaintree.learn.node_search import NodeSplits
from gaintree.learn.training import MemoryTraining
from gaintree.model.column import Category
from gaintree.model.condition import Condition, merge
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import join_sentences
from gaintree.model.text.wording import bracketed, word

MOST_COMPARED = 25
"""How many of a node's columns the page compares. `work_node` works out only that many."""


@dataclass(frozen=True)
class Step:
    """One node of the grown tree."""

    node: int
    path: tuple[str, ...]
    """The test on each branch from the root."""
    tests: tuple[str, ...]
    """The same, merged into one for each column."""
    rows: float
    weight: float
    members: tuple[Member, ...]
    """Its rows, if the table is small."""
    counts: dict[Category, float]
    """Empty for regression."""
    prediction: Category
    impurity: float
    candidates: tuple[CompetingSplit, ...]
    """Best first."""
    excluded: dict[str, str]
    """Why each other column cannot split the node. Empty if no split was looked for."""
    chosen: str | None
    reason: str
    children: range
    pruning: Verdict | None
    averaged_gains: tuple[float, ...] = ()
    """The gains whose average a C4.5 split must reach, in the table's order of columns."""

    def to_dict(self, order: dict[str, int]) -> dict[str, Any]:
        candidates = sorted(self.candidates, key=lambda candidate: order[candidate.column])
        record = plain_fields(replace(self, candidates=tuple(candidates)))
        del record["averaged_gains"]
        return record | {"pruning": self.pruning and self.pruning._asdict()}


def work_node(
    training: MemoryTraining,
    grown: Fitted,
    node: int,
    rows: Dataset,
    members: Sequence[Member],
    pruning: Verdict | None,
    most_cuts: int,
    conditions_at: Callable[[int], list[Condition]],
) -> Step:
    """The node with its best `MOST_COMPARED` candidates. `worked_candidates` gives them all."""
    tree, schema, settings = grown.tree, grown.schema, training.settings
    outcome = tree.outcomes.take(np.array([node]))
    conditions = [
        conditions_at(parent)[child - tree.first_child[parent]]
        for parent, child in pairwise(tree.path_to(node))
    ]
    weight = float(outcome.weight[0])
    counts = dict(zip(schema.classes, outcome.counts()[0].tolist(), strict=True))
    stop = node_reasons.stop_before_search(
        training, float(outcome.errors[0]), weight, len(conditions)
    )
    chosen = schema.columns[tree.column[node]].name if tree.n_children[node] else None
    candidates: list[CompetingSplit] = []
    excluded: dict[str, str] = {}
    averaged: tuple[float, ...] = ()
    if chosen is not None or not stop:
        splits = SplitsAtNode(training, rows, grown, node, members)
        is_forced = node == 0 and settings.options["first_split"] is not None  # it may rank last
        candidates = worked_candidates(splits, most_cuts, None if is_forced else MOST_COMPARED)
        if (found := splits.searched) is not None:
            excluded, averaged = _exclusions(splits, found), node_reasons.averaged_gains(found)
    if chosen is not None:
        reason = node_reasons.why_chosen(chosen, candidates, averaged, settings, node == 0)
    elif pruning:
        leaf = node_reasons.why_leaf(node_reasons.why_pre_pruned(candidates), grown, node, counts)
        reason = join_sentences([*node_reasons.about_ties(candidates[0], candidates), leaf])
    else:
        share = weight / float(tree.outcomes.weight[0])
        why = stop or node_reasons.stop_after_search(
            candidates, averaged, settings, node == 0, share
        )
        reason = node_reasons.why_leaf(why, grown, node, counts)
    return Step(
        node=node,
        path=tuple(bracketed([word(condition, schema) for condition in conditions])),
        tests=tuple(bracketed([word(condition, schema) for condition in merge(conditions)])),
        rows=float(outcome.rows[0]),
        weight=weight,
        members=tuple(members),
        counts=counts,
        prediction=grown.labels[node],
        impurity=float(outcome.costs(criterion_for(settings))[0]) / weight,
        candidates=tuple(candidates),
        excluded=excluded,
        chosen=chosen,
        reason=reason,
        children=tree.children(node),
        pruning=pruning,
        averaged_gains=averaged if settings.learner.needs_average_gain else (),
    )


def worked_candidates(
    splits: SplitsAtNode, most_cuts: int, top: int | None = None
) -> list[CompetingSplit]:
    """The `top` candidates, or all of them, best first and each with its cuts."""
    index_of = splits.rows.schema.index_of
    return [
        _column(splits, index_of[candidate.column]).with_cuts(candidate, most_cuts)
        for candidate in splits.candidates(top)
    ]


def _exclusions(splits: SplitsAtNode, found: NodeSplits) -> dict[str, str]:
    """For each column that is no candidate, why it cannot split the node."""
    able = found.places
    return {
        name: _column(splits, index).why_no_split()
        for name, index in splits.rows.schema.index_of.items()
        if index not in able
    }


def _column(splits: SplitsAtNode, index: int) -> ColumnAtNode:
    assert splits.searched is not None
    min_side = max(float(splits.searched.splits["min_side"][index]), 0.0)
    return ColumnAtNode(splits.settings, splits.rows, index, min_side)
