"""Making a tree's predictions monotone in some columns, for every possible row.

Growth makes no split that runs the wrong way, but leaves under different splits may still be out of
order. Their estimates are therefore replaced by a weighted isotonic regression, which pools the
leaves that conflict at their mean. That step alone gives the guarantee.

An "end" is a node at which a row can stop: a leaf, or a split with no branch for some value.
`order.py` finds the pairs of ends that the constraints put in order.
"""

from dataclasses import replace
from itertools import count

import numpy as np

from gaintree.learn.growth.params import directions_of
from gaintree.learn.monotone.isotonic import isotonic
from gaintree.learn.monotone.order import Order
from gaintree.model.fitted import Fitted
from gaintree.model.subtree_sums import sum_over_leaves
from gaintree.model.tree import Tree

_SHOWN_PER_COLUMN = 3
_PAIRS_PER_LEAF = 8
_LOCAL_ROUNDS = 100
"""After this many rounds every pair is refitted, so that rounding cannot make the fit cycle."""
_STOP_WEIGHT = 1e-6
"""The factor on the weight of an end that is a split.

No training row stopped there, so its estimate should move rather than a leaf's.
"""
_LEAST_WEIGHT = 1e-10
"""An end weighs at least this share of the root, so an empty leaf is not lost in rounding."""
_STEPS_TOWARD = np.linspace(0, 1, 21)[1:, None, None]


def violations(fitted: Fitted) -> list[tuple[int, int, int]]:
    """The worst few violations of each constraint, as (column index, node, node).

    A row goes from the first node to the second as that column alone rises, and its prediction or
    probability then moves the wrong way. Rows that are blended over branches are not checked.
    """
    if (directions := _directions(fitted)) is None:
        return []
    assert isinstance(fitted.shape, Tree)
    measures, found = [_constrained_values(fitted)], []
    if fitted.positive is not None:
        measures.append((fitted.answers == fitted.positive).astype(float))
    whole = Order(fitted.shape, fitted.schema, directions)
    for column in directions.nonzero()[0].tolist():
        order, nodes = whole.only(column), []
        for measure in measures:
            pairs = order.ends[order.broken_pairs(measure[order.ends], _PAIRS_PER_LEAF)[:, 1:]]
            worst = (measure[pairs[:, 1]] - measure[pairs[:, 0]]).argsort(kind="stable")
            nodes += pairs[worst[:_SHOWN_PER_COLUMN], :: directions[column]].tolist()
        found += list(dict.fromkeys((column, a, b) for a, b in nodes))[:_SHOWN_PER_COLUMN]
    return found


def made_monotone(fitted: Fitted) -> Fitted:
    """The same splits, with the nearest estimates that respect the constraints.

    Predictions that the user set by hand are left alone, so they may still break a constraint.
    """
    if (directions := _directions(fitted)) is None:
        return fitted
    if answers := fitted.set_answers:
        return replace(made_monotone(replace(fitted, set_answers={})), set_answers=answers)
    tree = fitted.tree
    order, before = Order(tree, fitted.schema, directions), _constrained_values(fitted)
    ends, weight = order.ends, tree.outcomes.weight
    weights = weight[ends] * np.where(tree.n_children[ends], _STOP_WEIGHT, 1)
    at_ends = _isotonic_fit(order, before[ends], weights.clip(_LEAST_WEIGHT * weight[0]))
    if (at_ends != before[ends]).any():
        moved = np.zeros(tree.n_nodes)
        moved[ends] = (at_ends - before[ends]) * weight[ends]
        after = before + sum_over_leaves(tree, moved) / weight
        after[ends] = at_ends
        fitted = _with_estimates(fitted, _estimates_for(fitted, after))
    if tree.outcomes.n_classes > 2:
        return _with_ordered_answers(fitted, order)
    return fitted


def _directions(fitted: Fitted) -> np.ndarray | None:
    """Each column's direction, 1, -1 or 0; None if nothing that the model tests is constrained."""
    if not fitted.options.get("monotone") or not isinstance(fitted.shape, Tree):
        return None
    directions = directions_of(fitted.schema, fitted.options)
    return directions if fitted.has_one_rate and directions[fitted.used_columns].any() else None


def _constrained_values(fitted: Fitted) -> np.ndarray:
    """Per node, the probability of the positive class, or the number that it predicts."""
    return (
        fitted.answers
        if fitted.positive is None
        else fitted.outcomes.rates(fitted.positive).expected
    )


def _isotonic_fit(order: Order, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted isotonic regression of `values` under `order`. Arrays have shape (n_ends,).

    Listing every ordered pair would be slow. Each round instead finds some pairs that the current
    fit breaks, adds them, and fits again, until none is broken. A pool of equal fitted values
    depends only on the pairs within it, so a round refits just the pools that have a broken pair.
    """
    fit, pairs = values, np.empty((0, 2), np.int64)
    for turn in count():
        if not len(broken := order.broken_pairs(fit, _PAIRS_PER_LEAF, turn)[:, 1:]):
            break
        pairs = np.concatenate([pairs, broken])
        is_open = np.isin(fit, fit[broken]) | (turn >= _LOCAL_ROUNDS)
        lower, higher = pairs[is_open[pairs].all(axis=1)].T
        is_tight = (fit[lower] >= fit[higher]) | (turn >= _LOCAL_ROUNDS)
        fit = np.where(is_open, isotonic(values, weights, lower[is_tight], higher[is_tight]), fit)
    return fit


def _estimates_for(fitted: Fitted, held: np.ndarray) -> np.ndarray:
    """Every node's estimates, given `held`, its new constrained value, of shape (n_nodes,).

    The other classes share the probability that the positive class leaves, in their old proportions
    or, if they had none, in the parent's.
    """
    tree, positive = fitted.tree, fitted.positive
    if positive is None:
        return held
    estimates, held = tree.outcomes.probabilities().copy(), held.clip(0, 1)
    estimates[:, positive] = 0
    for nodes in tree.generations[1:]:
        has_others = estimates[nodes].any(axis=1, keepdims=True)
        estimates[nodes] = np.where(has_others, estimates[nodes], estimates[tree.parent[nodes]])
    estimates /= estimates.sum(axis=1, keepdims=True)
    estimates *= 1 - held[:, None]
    estimates[:, positive] = held
    return estimates


def _with_estimates(fitted: Fitted, estimates: np.ndarray) -> Fitted:
    tree = fitted.tree
    outcomes = replace(tree.outcomes, estimates=estimates)
    return replace(fitted, shape=replace(tree, outcomes=outcomes))


def _with_ordered_answers(fitted: Fitted, order: Order) -> Fitted:
    """Make "the predicted class is the positive one" monotone too, among three or more classes.

    The positive class's probability can rise and yet be overtaken by another that rises more. In
    such a leaf, the other classes' proportions move toward those of the lower leaf, just until the
    positive class is predicted again.
    """
    positive, outcomes, ends = fitted.positive, fitted.outcomes, order.ends
    estimates, is_won = outcomes.probabilities().copy(), fitted.answers[ends] == positive
    if not len(pairs := order.broken_pairs(is_won.astype(float), 1)):
        return fitted
    while len(pairs):
        lower, own = estimates[ends[pairs[:, 1]]], estimates[ends[pairs[:, 2]]]
        goal = lower * ((1 - own) / np.maximum(1 - lower, 1e-300))[:, positive, None]
        choices = own + _STEPS_TOWARD * (goal - own)
        choices[..., positive] = own[:, positive]
        wins = fitted.choose(choices) == positive
        estimates[ends[pairs[:, 2]]] = choices[wins.argmax(axis=0), np.arange(len(pairs))]
        is_won[pairs[:, 2]] = True
        pairs = order.broken_pairs(is_won.astype(float), 1)
    return _with_estimates(fitted, estimates)
