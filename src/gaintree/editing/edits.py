"""Each kind of edit: from one model to the next, counted on the editor's rows."""

from collections.abc import Mapping
from dataclasses import replace
from math import isnan

import numpy as np

from gaintree.editing.rows import EditedRows, subtree_of
from gaintree.editing.splits import Split, decided
from gaintree.errors import GaintreeError, notify
from gaintree.language import _
from gaintree.learn.fitting import finish, fit_training
from gaintree.learn.growth.assembly import groups_of, largest_branches
from gaintree.learn.growth.grafting import relinked
from gaintree.learn.growth.recounting import leaf_sums, with_details
from gaintree.learn.monotone.pooling import made_monotone, violations
from gaintree.learn.pruning.cutting import cut
from gaintree.learn.refreshing import as_monotone, renewed
from gaintree.learn.rows.dependence import rows_per_observation
from gaintree.learn.settings import Settings
from gaintree.model.fitted import Fitted
from gaintree.model.ragged import distinct
from gaintree.model.text.wording import show_threshold
from gaintree.model.tree import BLEND, LEAF, STOP, Tree
from gaintree.predict import Router
from gaintree.table.messages import quoted

Answers = Mapping[int, float]


def lone_leaf(rows: EditedRows) -> Fitted:
    none, stop = np.empty(0, np.int32), np.full(1, STOP, np.int32)
    tests = np.full(1, LEAF, np.int32), np.zeros(1, np.int32), np.full(1, np.nan)
    listed = np.zeros(2, np.int64), none, none
    leaf = Tree(*tests, *listed, stop, stop, stop, np.zeros(1, bool), rows.whole.root)
    leaf = with_details(leaf, rows.counted)
    return replace(finish(rows.whole, leaf), rows_per_observation=rows_per_observation(rows.own))


def taken_over(rows: EditedRows, fitted: Fitted) -> Fitted:
    """A model that has the editor's schema, with the editor's settings and counts."""
    start = replace(lone_leaf(rows), is_edited=fitted.is_edited)
    if start.costs is None and start.named_positive == fitted.named_positive:
        start = replace(start, cutoff=fitted.cutoff)
    return as_monotone(fitted, _counted(rows, start, fitted.tree, fitted.set_answers))


def _counted(rows: EditedRows, fitted: Fitted, tree: Tree, answers: Answers) -> Fitted:
    tree = renewed(fitted, tree, [leaf_sums(tree, rows.counted, rows.pieces(tree))], rows.counted)
    if not (answers and tree.blends):
        return replace(fitted, shape=tree, set_answers=answers)
    notify(
        _(
            "A prediction that is set by hand cannot be blended with other branches, so rows with "
            "missing or unseen values now take the largest branch."
        )
    )
    return _counted(rows, fitted, tree.with_blends_sent(largest_branches(tree)), answers)


def _carried(answers: Answers, old: np.ndarray) -> dict[int, float]:
    """By new numbers, given each node's old one."""
    nodes = np.isin(old, list(answers)).nonzero()[0].tolist() if answers else []
    return {node: answers[old[node]] for node in nodes}


def _without(answers: Answers, is_dropped: np.ndarray) -> dict[int, float]:
    return {node: answer for node, answer in answers.items() if not is_dropped[node]}


def pruned(fitted: Fitted, node: int) -> Fitted:
    tree = fitted.tree
    tree, old = cut(tree, np.arange(tree.n_nodes) != node)
    return replace(fitted, shape=tree, set_answers=_carried(fitted.set_answers, old))


def answered(rows: EditedRows, fitted: Fitted, node: int, answer: float | None) -> Fitted:
    answers = {leaf: own for leaf, own in fitted.set_answers.items() if leaf != node}
    answers |= {} if answer is None else {node: answer}
    if fitted.tree.blends:
        return _counted(rows, fitted, fitted.tree, answers)
    return replace(fitted, set_answers=answers)


def grown(
    rows: EditedRows, fitted: Fitted, node: int, settings: Settings, barred: frozenset[int]
) -> Fitted:
    """With the learner's own tree for a node's rows in place of all below it."""
    tree = fitted.tree
    refuse_empty(tree, node)
    with rows.training_at(rows.reach(tree, node), settings) as training:
        learned = fit_training(training.altered(ignored=barred) if barred else training)
    for note in learned.notes:
        # Below the root, these two would seem to be said of the whole tree.
        if not (node and note.code in ("one_answer", "constant_target")):
            notify(note.text(learned.target_kind))
    answers, before = _without(fitted.set_answers, subtree_of(tree, node)), tree.outcomes
    tree, old = relinked([tree, learned.tree], node, tree.n_nodes)
    if tree.outcomes.estimates is not None:  # the learner took the node for a root
        tree.outcomes.estimates[node] = before.expected()[node].squeeze()
    after = _counted(rows, fitted, tree, _carried(answers, old))
    return as_monotone(fitted, after) if node else made_monotone(after)


def breach_texts(fitted: Fitted) -> dict[int, str]:
    """By column, the worst breach of each monotone constraint that does not hold."""
    message = _(
        "The tree now violates the monotone constraint on {column}: as that column rises, a row "
        "can move from node {lower} to node {higher}, which changes the prediction in the wrong "
        "direction."
    )
    return {
        index: message.format(
            column=quoted(fitted.schema.columns[index].name), lower=lower, higher=higher
        )
        for index, lower, higher in reversed(violations(fitted))
    }


def refuse_empty(tree: Tree, node: int) -> None:
    if not tree.outcomes.rows[node]:
        message = _("No training row reaches node {node}, so the node cannot be split.")
        raise GaintreeError(message.format(node=node))


def resplit(rows: EditedRows, fitted: Fitted, node: int, split: Split) -> Fitted:
    """With this split at a node, above what still applies of the subtrees that were there."""
    tree, dataset, schema = fitted.tree, rows.whole.dataset, fitted.schema
    refuse_empty(tree, node)
    if split.missing_to == BLEND:
        message = _(
            "Missing values can be blended over the branches only in a classification tree that "
            "has no prediction set by hand."
        )
        schema.target_kind.require_classes(message)
        if fitted.set_answers:
            raise GaintreeError(message)
    reach = rows.reach(tree, node)
    here = reach.column_of(dataset, split.column)
    split, branches, sizes = decided(split, here, rows.settings)
    if np.count_nonzero(sizes) < 2:
        raise _one_sided(fitted, node, split.column, here.cells.columns[0])
    answers, is_same_column = fitted.set_answers, tree.column[node] == split.column
    heirs: dict[int, int] = {}
    if is_same_column and not isnan(split.threshold):
        before = Split.at(tree, node)
        heirs = {branch: branch for branch in range(min(before.n_known, split.n_known))}
        if before.n_branches > before.n_known and split.n_branches > split.n_known:
            heirs[split.n_known] = before.n_known
    elif tree.n_children[node]:
        tested = reach.of(dataset.cells.columns[tree.column[node]])
        heirs = _heirs(branches, Router(tree).branches_at(node, tested), is_same_column)
    if not is_same_column:  # the leaves below now stand for other rows
        answers = _without(answers, subtree_of(tree, node))
    stump = split.below(tree, node)
    replaced = [node, *(tree.n_nodes + 1 + branch for branch in heirs)]
    by = [tree.n_nodes, *(tree.first_child[node] + branch for branch in heirs.values())]
    has_subtrees = tree.n_children[by[1:]].any()
    tree, old = relinked([tree, stump], replaced, by)
    fitted = _counted(rows, fitted, tree, _carried(answers, old))
    if not has_subtrees:
        return fitted
    return _without_one_way_splits(rows, _with_newcomers(rows, fitted, node), node)


def _one_sided(fitted: Fitted, node: int, index: int, values: np.ndarray) -> GaintreeError:
    column = fitted.schema.columns[index]
    known = values[:0] if column.has_categories else values[np.isfinite(values)]
    if not len(known):
        message = _(
            "That split of {column} would send all the rows at node {node} down the same branch."
        )
        return GaintreeError(message.format(column=quoted(column.name), node=node))
    low, high = (show_threshold(column, float(str(end))) for end in (known.min(), known.max()))
    message = _(
        "That split would send all the rows at node {node} down the same branch. At that node, "
        "{column} ranges from {low} to {high}."
    )
    return GaintreeError(message.format(column=quoted(column.name), node=node, low=low, high=high))


def _heirs(new: np.ndarray, old: np.ndarray, may_share: bool) -> dict[int, int]:
    """For each new branch, the old one whose subtree it takes: that with most rows in common."""
    is_known, width = (new >= 0) & (old >= 0), int(old.max()) + 1
    keys, places = distinct(new[is_known] * width + old[is_known])
    by_overlap = [
        divmod(key, width) for key in keys[(-np.bincount(places)).argsort(kind="stable")].tolist()
    ]
    heirs: dict[int, int] = {}
    taken = set()
    for branch, source in by_overlap:
        if branch not in heirs and (may_share or source not in taken):
            heirs[branch] = source
            taken.add(source)
    return heirs


def _with_newcomers(rows: EditedRows, fitted: Fitted, top: int) -> Fitted:
    """The splits below `top` name the categories and missing values that now come to them.

    Each pass finds a row's first such split, and one further down is found by the next.
    """
    while True:
        tree, cells = fitted.tree, rows.counted.cells
        is_below = subtree_of(tree, top) & (tree.n_children > 0)
        is_below[top] = False
        has_gaps = np.isin(tree.column, [*filter(rows.has_gaps, np.unique(tree.column[is_below]))])
        lacks_missing = is_below & has_gaps & ~tree.saw_missing & (tree.missing_to != BLEND)
        is_open = lacks_missing | (is_below & np.isnan(tree.threshold))
        if not is_open.any():
            return fitted
        strict = tree.with_blends_sent(largest_branches(tree))
        strict = replace(
            strict,
            missing_to=np.where(lacks_missing, STOP, strict.missing_to),
            absent_to=np.where(is_open, STOP, strict.absent_to),
        )
        stopped = Router(strict).route(cells).nodes
        if not len(strays := is_open[stopped].nonzero()[0]):
            return fitted
        splits = {
            node: Split.at(tree, node).naming(cells.columns[tree.column[node]][strays[members]])
            for node, members in groups_of(stopped[strays])
        }
        tree, old = _with_splits(tree, splits)
        fitted = _counted(rows, fitted, tree, _carried(fitted.set_answers, old))


def _with_splits(tree: Tree, splits: Mapping[int, Split]) -> tuple[Tree, np.ndarray]:
    """Each has the branches of the one that it replaces, and perhaps more."""
    trees, stands_for, root = [tree], {}, tree.n_nodes
    for node, split in splits.items():
        before = Split.at(tree, node)
        places = [*range(before.n_known), split.n_known][: before.n_branches]
        stands_for[node] = root
        for place, child in zip(places, tree.children(node), strict=True):
            stands_for[root + 1 + place] = child
        trees.append(split.below(tree, node))
        root += trees[-1].n_nodes
    by = [stands_for[node] if node in splits else node for node in stands_for.values()]
    return relinked(trees, list(stands_for), by)


def _without_one_way_splits(rows: EditedRows, fitted: Fitted, top: int) -> Fitted:
    """A split below `top` whose rows all take one branch gives way to that branch."""
    tree = fitted.tree
    has_rows = tree.outcomes.rows > 0
    n_used = np.bincount(tree.parent[1:], has_rows[1:], tree.n_nodes)
    is_idle = subtree_of(tree, top) & (tree.n_children > 0) & (n_used < 2)
    if not is_idle.any():
        return fitted
    heir = np.arange(tree.n_nodes)
    for generation in tree.generations[:0:-1]:
        only = (has_rows[generation] & is_idle[tree.parent[generation]]).nonzero()[0]
        heir[tree.parent[only + generation.start]] = heir[only + generation.start]
    tree, old = relinked([tree], slice(None), heir)
    answers = _carried(fitted.set_answers, old)
    tree, old = cut(tree, tree.outcomes.rows > 0)
    if tree.blends:  # shares of blended rows may have stopped at a split that is now gone
        return _counted(rows, fitted, tree, {})
    return replace(fitted, shape=tree, set_answers=_carried(answers, old))
