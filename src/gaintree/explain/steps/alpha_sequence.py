"""Cost-complexity pruning as a sequence: the weakest link at each round, and its alpha."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

import numpy as np

from gaintree.document import Block, Grid
from gaintree.explain.steps.figures import Notation, count_in_formula, figure, significant
from gaintree.explain.steps.growth_trace import Step
from gaintree.language import _, pgettext
from gaintree.learn.growth.params import criterion_for
from gaintree.learn.pruning.cost_complexity import WeakestLinks, survivors, weakest_links
from gaintree.learn.settings import Settings
from gaintree.model.subtree_sums import sum_over_leaves
from gaintree.model.tree import Tree

_MAX_ROUNDS, _MAX_SPLITS_COMPARED = 40, 10


def alpha_sequence(
    tree: Tree, settings: Settings, alpha: float, steps: Sequence[Step]
) -> Iterator[Block]:
    number, weight = partial(figure, settings=settings), float(tree.outcomes.weight[0])
    costs = tree.outcomes.costs(criterion_for(settings))
    links, costs = weakest_links(tree, costs, settings.keeps_root), costs / weight
    rows = [
        [
            str(step.node),
            f"{number(step.impurity)} × {count_in_formula(step.weight)}/{count_in_formula(weight)}"
            f" = {number(costs[step.node])}",
        ]
        for step in sorted(steps, key=lambda step: step.node)
        if step.impurity
    ]
    yield Grid([_("node"), "C(t)"], rows, ())
    if len(links.nodes) == 1:
        return
    yield _(
        "Making a split t a leaf costs g(t) = (C(t) - its subtree's cost) / (its subtree's leaves "
        "- 1) for each leaf saved. The split with the least g(t) goes first, and that g(t) is the "
        "alpha from which the smaller tree is the best. This gives a sequence of trees:"
    )
    used = int(np.searchsorted(links.alphas, alpha * (1 + 1e-12), "right")) - 1 if alpha else -1
    rows = [["T0", "", "", "0", str(links.leaves[0]), number(links.impurities[0])]]
    first = max(len(links.nodes) - _MAX_ROUNDS, 1)
    rows += [["...", *[""] * 5]] * (first > 1)
    for place in range(first, len(links.nodes)):
        own, n_leaves = costs[links.nodes[place]], links.leaves[place - 1] - links.leaves[place] + 1
        below = own - (links.impurities[place] - links.impurities[place - 1])
        below = below if below > 1e-9 * own else 0.0
        rows.append(
            [
                f"T{place}",
                str(links.nodes[place]),
                f"({number(own)} - {number(below)}) / ({n_leaves} - 1)",
                number(links.alphas[place]),
                str(links.leaves[place]),
                number(links.impurities[place]),
            ]
        )
    chosen, leaves = pgettext("steps", "chosen"), pgettext("count of", "leaves")
    header = [pgettext("sequence", "tree"), _("node pruned"), "g(t)", _("alpha"), leaves]
    rows = [[*row, chosen * (row[0] == f"T{used}")] for row in rows]
    yield Grid([*header, pgettext("of a tree", "cost"), ""], rows, (0, 6))
    if 1 < np.count_nonzero(tree.n_children) <= _MAX_SPLITS_COMPARED:
        yield _("In each of those trees, the g(t) of every split:")
        yield _every_link(tree, costs, links, settings)


def _every_link(tree: Tree, costs: np.ndarray, links: WeakestLinks, settings: Settings) -> Grid:
    is_split, rows = tree.n_children > 0, []
    splits = is_split.nonzero()[0].tolist()
    for place, weakest in enumerate(links.nodes[1:]):
        saved = costs - sum_over_leaves(tree, costs, is_split)
        n_leaves = sum_over_leaves(tree, np.ones(tree.n_nodes), is_split)
        is_live = is_split & survivors(tree, is_split)
        prices = (
            figure(max(saved[node], 0) / (n_leaves[node] - 1), settings) if is_live[node] else ""
            for node in splits
        )
        rows.append([f"T{place}", *prices])
        is_split[weakest] = False
    return Grid([pgettext("sequence", "tree"), *(f"g({node})" for node in splits)], rows)


def alphas_tried(
    alphas: np.ndarray, errors: np.ndarray, chosen: float, notation: Notation
) -> Iterator[Block]:
    yield _(
        "Trees grown without some of the rows were pruned at each alpha, and tested on those rows. "
        "The highest alpha with the least error is taken, {alpha}:"
    ).format(alpha=chosen)
    rows = []
    for error, run in groupby(zip(errors, alphas, strict=True), lambda pair: significant(pair[0])):
        tried = [f"{alpha:.3g}" for _error, alpha in run]
        rows.append([tried[0], tried[-1], error])
    measure = _("sum of squares") if notation.is_summed else pgettext("held out", "errors")
    yield Grid([_("alpha from"), pgettext("range of alphas", "to"), measure], rows, ())
