"""The tree that a learner grows before it prunes, and what its pruning then compares."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gaintree.explain.steps.figures import notation_for
from gaintree.kernels.c45_pruning import KEEP, MAKE_LEAF, RAISE, best_action
from gaintree.learn.fitting import finish
from gaintree.learn.growth.params import criterion_for
from gaintree.learn.learners.c45 import method as c45
from gaintree.learn.learners.c45.pruning import Pruner
from gaintree.learn.learners.cart import method as cart
from gaintree.learn.learners.cart.reduced_error import ValidationPruning, prune_on_validation
from gaintree.learn.learners.stopping import grown_within_limits
from gaintree.learn.pruning.cutting import cut
from gaintree.learn.training import MemoryTraining
from gaintree.model.column import Category
from gaintree.model.fitted import Fitted
from gaintree.model.subtree_sums import sum_over_leaves
from gaintree.model.text.labels import answer_text, branch_texts
from gaintree.model.tree import Tree
from gaintree.predict import Predictor

_COURSES = {KEEP: "keep", MAKE_LEAF: "leaf", RAISE: "raise"}
_MOST_NODES_REPLAYED = 500


class Verdict(NamedTuple):
    """Errors, costs or validation scores of a split's alternatives, and which of them won."""

    outcome: str
    """"keep", "leaf", "raise" or "collapse"."""
    as_subtree: float
    as_leaf: float
    raised: float | None = None


class Trial(NamedTuple):
    """One split on the validation table. Each pair has the tree with it, then without."""

    column: str
    answers: list[tuple[str, str]]
    """Each branch's test, and its answer as a leaf."""
    losses: tuple[float, float]
    right: list[list[Category]] | None
    """The rows that are answered rightly, if they are few."""


class PruningTrace(NamedTuple):
    tree: Tree
    verdict_at: Callable[[int], Verdict | None] = lambda node: None
    alpha: float = 0.0
    """CART's penalty per leaf."""
    validated: tuple[np.ndarray, np.ndarray] | None = None
    """The alphas that were tried, and their errors on held-out rows."""
    judged: ValidationPruning | None = None
    trial_at: Callable[[int], Trial | None] = lambda node: None
    unpruned: Tree | None = None
    """With pre-pruning, the tree that would have been grown without it."""


def trace_pruning(training: MemoryTraining, final: Fitted, id_column: str | None) -> PruningTrace:
    """`id_column` names the rows of a validation table, if it has that column."""
    options = training.settings.options
    if training.settings.learner.pruning == "pessimistic":
        return _c45(training)
    alpha, validated = options["ccp_alpha"], None
    if isinstance(alpha, str):
        alpha = cart.best_alpha(*(validated := cart.validated_alphas(training)))
    if not (alpha or options["pruning"] or options["monotone"]) and options["costs"] is None:
        assert isinstance(final.shape, Tree)
        return PruningTrace(final.shape)
    tree = training.placed(grown_within_limits(training))
    if options["pruning"]:
        return _on_validation(training, tree, id_column)
    if not alpha:
        return PruningTrace(tree)
    return _cost_complexity(training, tree, alpha)._replace(validated=validated)


def _on_validation(training: MemoryTraining, tree: Tree, id_column: str | None) -> PruningTrace:
    """Pre-pruning never grows what lies below a split that it refuses, so that is not shown."""
    judged, whole = prune_on_validation(training, tree), finish(training, tree)
    options = training.settings.options
    is_pre, order = options["pruning"] == "pre", list(judged.losses)
    shown, old = cut(tree, judged.is_split) if is_pre else (tree, np.arange(tree.n_nodes))
    is_replayed = (
        tree.n_nodes <= _MOST_NODES_REPLAYED and not notation_for(training.settings).is_summed
    )
    ids = options["validation"].row_ids(training.schema, id_column) if is_replayed else []

    def verdict_at(node: int) -> Verdict | None:
        if (losses := judged.losses.get(old[node])) is None:
            return None
        kept, as_leaf = map(judged.score, losses)
        return Verdict("keep" if judged.is_split[old[node]] else "leaf", kept, as_leaf)

    def right_rows(node: int, splits: bool) -> list[Category]:
        is_split, earlier = np.full(tree.n_nodes, not is_pre), order[: order.index(node)]
        is_split[earlier], is_split[node] = judged.is_split[earlier], splits
        predictor = Predictor(finish(training, cut(tree, is_split)[0]))
        answers = predictor.answers(predictor.route(judged.rows.cells))
        return [ids[row] for row in np.flatnonzero(answers == judged.rows.target)]

    def trial_at(number: int) -> Trial | None:
        if (node := int(old[number])) not in judged.losses:
            return None
        answers = [answer_text(whole, child) for child in tree.children(node)]
        return Trial(
            whole.schema.columns[tree.column[node]].name,
            list(zip(branch_texts(whole, node), answers, strict=True)),
            judged.losses[node],
            [right_rows(node, True), right_rows(node, False)] if ids else None,
        )

    return PruningTrace(
        shown, verdict_at, judged=judged, trial_at=trial_at, unpruned=tree if is_pre else None
    )


def _c45(training: MemoryTraining) -> PruningTrace:
    presorted = training.presorted
    tree = c45.grown_tree(training)
    errors = tree.outcomes.errors
    below = sum_over_leaves(tree, errors)
    is_split = c45.survives_collapse(tree, training.settings.keeps_root)
    collapsed, old = cut(tree, is_split)
    compared = np.full((tree.n_nodes, 3), np.nan)
    if training.settings.options["prune"] and collapsed.n_nodes > 1:
        pruner = Pruner(training, presorted, collapsed, is_shown=True)
        pruner.pruned_tree()
        compared[old] = pruner.arrays.compared
    is_reached = np.zeros(tree.n_nodes, bool)
    is_reached[old] = True

    def verdict_at(node: int) -> Verdict | None:
        if tree.n_children[node] and is_reached[node] and not is_split[node]:
            return Verdict("collapse", float(below[node]), float(errors[node]))
        if np.isnan(compared[node, 0]):
            return None
        kept, as_leaf, raised = compared[node].tolist()
        return Verdict(_COURSES[best_action(kept, as_leaf, raised)], kept, as_leaf, raised)

    return PruningTrace(tree, verdict_at)


def _cost_complexity(training: MemoryTraining, tree: Tree, alpha: float) -> PruningTrace:
    costs = tree.outcomes.costs(criterion_for(training.settings))
    is_split = cart.splits_at(training, tree, np.array([alpha]))[:, 0]
    as_leaf = costs / tree.outcomes.weight[0] + alpha
    at_best = sum_over_leaves(tree, as_leaf, is_split)

    def verdict_at(node: int) -> Verdict | None:
        if not tree.n_children[node] or (node == 0 and training.settings.keeps_root):
            return None
        below = float(at_best[tree.children(node)].sum())
        return Verdict("keep" if is_split[node] else "leaf", below, float(as_leaf[node]))

    return PruningTrace(tree, verdict_at, alpha)
