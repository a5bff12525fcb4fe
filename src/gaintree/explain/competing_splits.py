"""What each column could have done at a node, found by running the growing kernel on its rows."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from gaintree.errors import held_notices
from gaintree.explain.contingency import statistics
from gaintree.kernels.growing import FOCUS, SEARCH
from gaintree.kernels.impurity import table_costs
from gaintree.kernels.records import NO_GAIN
from gaintree.kernels.split_selection import choose
from gaintree.learn.context import Training, training_on
from gaintree.learn.growth.grower import criterion_for, growth_params
from gaintree.learn.growth.presort import column_kinds
from gaintree.learn.growth.thresholds import at_midpoints, at_shortest_decimals, at_training_values
from gaintree.learn.growth.worker import Workshop
from gaintree.learn.learners.compact import growth_rule
from gaintree.learn.mdl import one_column
from gaintree.learn.settings import Settings
from gaintree.model.condition import Interval, branch_conditions
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.labels import branch_texts
from gaintree.model.outcomes import MeanOutcomes
from gaintree.model.schema import MISSING, Category
from gaintree.model.tree import Tree
from gaintree.model.wording import Language, describe

_CATEGORIES_NAMED = 12


@dataclass(frozen=True)
class Branch:
    condition: str
    weight: float
    counts: dict[Category, float]
    """Weight per class; empty for regression."""
    mean: float | None
    impurity: float


@dataclass(frozen=True)
class Candidate:
    """A column's best split of a node's rows."""

    column: str
    gain: float
    """The drop in entropy (bits), Gini index or variance, before any penalty."""
    penalty: float
    """Bits per row that C4.5 and compact charge for choosing among cuts or subsets."""
    split_info: float
    gain_ratio: float | None
    """Gain, less C4.5's penalty, over split information. None unless gain is in bits."""
    score: float | None
    """What the learner compares. None if C4.5 rules the candidate out."""
    weighted_impurity: float
    branches: tuple[Branch, ...]
    set_aside: Branch | None
    """The rows with a missing value, which C4.5 scores apart."""
    is_threshold: bool
    n_tried: int
    """The thresholds tried."""
    is_many_valued: bool
    is_chosen: bool
    """Whether this is the split that the tree has at the node."""

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "branches": [asdict(branch) for branch in self.branches]}


def node_candidates(
    dataset: Dataset,
    settings: Settings,
    fitted: Fitted,
    nodes: Iterable[int],
    top: int | None = 5,
    lang: Language = "en",
) -> dict[int, list[Candidate]]:
    """Each node's best candidates, best first. A rule list has none.

    Where pruning or refinement has changed a node, its own split need not be among them.
    """
    if not isinstance(fitted.shape, Tree):
        return {}
    with held_notices(), training_on(dataset, settings) as training:
        return {
            node: candidates_at(training, rows, fitted, node, top, lang)
            for node, rows in rows_at(fitted.shape, training, nodes)
        }


def rows_at(tree: Tree, training: Training, nodes: Iterable[int]) -> Iterator[tuple[int, Dataset]]:
    """The training rows at these nodes, in reading order, with C4.5's fractions as weights."""
    dataset, wanted = training.dataset, set(map(int, nodes))
    on_the_way: set[int] = set()
    for node in wanted:
        while node >= 0 and node not in on_the_way:
            on_the_way.add(node)
            node = int(tree.parent[node])
    weights = np.ones(dataset.n_rows) if dataset.weights is None else dataset.weights
    waiting = [(0, np.arange(dataset.n_rows), weights)] if wanted else []
    while waiting:
        node, rows, weights = waiting.pop()
        if node in wanted:
            here = dataset.take(rows) if node else dataset
            yield node, replace(here, weights=None if (weights == 1).all() else weights)
        children = tree.children(node)
        if on_the_way.isdisjoint(children):
            continue
        values = dataset.cells.columns[tree.column[node]][rows]
        branches = _branches_of(tree, node, values, training.settings)
        is_spread = branches == len(children)
        for branch, child in reversed(list(enumerate(children))):
            if child in on_the_way:
                is_own = branches == branch
                share = weights[is_own].sum() / weights[~is_spread].sum()
                kept = is_own | is_spread
                shared = np.where(is_spread, weights * share, weights)
                waiting.append((child, rows[kept], shared[kept]))


def _branches_of(tree: Tree, node: int, values: np.ndarray, settings: Settings) -> np.ndarray:
    """Each training row's branch. One past the last stands for C4.5's "all of them"."""
    conditions = branch_conditions(tree, node)
    branches = np.full(len(values), len(conditions))
    if len(conditions) > 3:  # one pass, however many categories there are
        listed = slice(tree.category_start[node], tree.category_start[node + 1])
        branch_of = np.full(max(values.max(), tree.categories[listed].max()) + 2, len(conditions))
        branch_of[tree.categories[listed]] = tree.category_branch[listed]
        branch_of[MISSING] = (
            tree.missing_to[node] if tree.missing_to[node] >= 0 else len(conditions)
        )
        branches = branch_of[values]
    else:
        for branch, condition in enumerate(conditions):
            branches[condition.holds(values)] = branch
    if settings.learner.missing == "spread":  # whatever prediction does with missing values
        branches[np.isnan(values) if values.dtype.kind == "f" else values < 0] = len(conditions)
    return branches


def candidates_at(
    training: Training, rows: Dataset, fitted: Fitted, node: int, top: int | None, lang: Language
) -> list[Candidate]:
    """The candidates on a node's rows, best first. Empty if the rows are too few or all alike."""
    settings = training.settings.changed(max_depth=1, max_leaves=None, first_split=None)
    local, whole = replace(training, dataset=rows, settings=settings), training.dataset
    own_rule = (
        growth_rule(rows.schema.is_regression) if settings.learner.selection == "penalised" else {}
    )
    presorted, criterion = local.presort(), criterion_for(settings)
    columns, rule = presorted.predictors.columns, growth_params(rows.schema, settings, **own_rule)
    total = whole.n_rows if whole.weights is None else whole.weights.sum()
    columns["is_many_valued"] = [m for _, m in column_kinds(rows.schema.columns, settings, total)]
    shop = Workshop(presorted, criterion, rule, 4 * rows.n_rows * len(columns))
    shop.plant(shop.whole_table())
    if not shop.n_tasks:
        return []
    while not shop.run(FOCUS):
        pass
    for index in range(len(columns)):  # one at a time, so that none is cut short by another
        shop.run(SEARCH, range(index, index + 1))
    focus, found = shop.bench.focus[0], shop.bench.candidates
    winner = choose(criterion, rule[0], focus, columns, found)
    possible = np.flatnonzero(found["gain"] > NO_GAIN).tolist()
    possible.sort(key=lambda i: (i != winner, -found["score"][i], -found["gain"][i]))
    weight, candidates = float(focus.weight), []
    is_c45, in_bits = (
        settings.learner.selection == "c45",
        settings.options["criterion"] not in ("gini", "squared_error"),
    )
    for index in possible[:top]:
        record = found[index]
        gain = float(record.gain) / weight if record.gain > 1e-12 * abs(focus.errors) else 0.0
        penalty, split_info = float(record.penalty) / weight, float(record.split_cost) / weight
        ratio = max(gain - penalty * is_c45, 0.0) / split_info if split_info > 0 else 0.0
        is_gain = not is_c45 and not own_rule and settings.options["criterion"] != "gain_ratio"
        branches, set_aside, is_chosen = _divide(local, whole, index, fitted, node, lang)
        known = sum(branch.weight for branch in branches)
        is_threshold = not columns["is_categorical"][index]
        candidates.append(
            Candidate(
                rows.schema.columns[index].name,
                gain,
                penalty,
                split_info,
                ratio if in_bits else None,
                None if record.score == NO_GAIN else gain if is_gain else float(record.score),
                sum(branch.weight * branch.impurity for branch in branches) / known,
                branches,
                set_aside,
                is_threshold,
                int(record.tried) if is_threshold else 0,
                is_c45 and bool(columns["is_many_valued"][index]),
                is_chosen,
            )
        )
    return candidates


def _stump(local: Training, whole: Dataset, index: int) -> Fitted:
    """The split that the learner makes of these rows when it must use this column."""
    rows = one_column(local.dataset, index)
    schema, learner = rows.schema, local.settings.learner
    settings = local.settings.changed(first_split=schema.columns[0].name)
    forced = replace(local, dataset=rows, settings=settings)
    if learner.thresholds == "shortest_decimal":
        is_narrow = rows.cells.columns[0].dtype == np.float32
        tree = at_shortest_decimals(
            forced.grow(None, **growth_rule(schema.is_regression)), schema, [is_narrow]
        )
    elif learner.thresholds == "training_value":
        tree = at_training_values(forced.grow(), one_column(whole, index))
    else:
        tree = at_midpoints(forced.grow(), schema)
    return Fitted(schema, tree, learner)


def _divide(
    local: Training, whole: Dataset, index: int, fitted: Fitted, node: int, lang: Language
) -> tuple[tuple[Branch, ...], Branch | None, bool]:
    """A column's branches, the rows set aside, and whether the tree divides the rows likewise."""
    rows, settings, stump = local.dataset, local.settings, _stump(local, whole, index)
    tree, values = fitted.shape, rows.cells.columns[index]
    assert isinstance(stump.shape, Tree) and isinstance(tree, Tree)
    branch_of = _branches_of(stump.shape, 0, values, settings)
    is_chosen = bool(
        tree.column[node] == index
        and (_branches_of(tree, node, values, settings) == branch_of).all()
    )
    source, at = (fitted, node) if is_chosen else (stump, 0)
    texts = branch_texts(source, at, lang, max_categories=_CATEGORIES_NAMED)
    outcomes = stump.outcomes
    if isinstance(outcomes, MeanOutcomes):
        facts = zip(outcomes.weight.tolist(), outcomes.mean.tolist(), outcomes.errors, strict=True)
        return (
            tuple(
                Branch(text, weight, {}, mean, float(errors) / weight)
                for text, (weight, mean, errors) in zip(texts, list(facts)[1:], strict=True)
            ),
            None,
            is_chosen,
        )
    texts.append(describe(Interval(0, np.inf, np.inf, True), stump.schema, lang))
    table = statistics(rows, branch_of, len(texts))
    costs, branches = table_costs(criterion_for(settings), table).tolist(), []
    for text, counts, cost in zip(texts, table.tolist(), costs, strict=True):
        named = dict(zip(rows.schema.classes, counts, strict=True))
        branches.append(Branch(text, sum(counts), named, None, cost / (sum(counts) or 1)))
    return tuple(branches[:-1]), branches[-1] if branches[-1].weight else None, is_chosen
