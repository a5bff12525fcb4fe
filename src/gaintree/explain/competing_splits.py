"""What each column could have done at a node, found by running the growing kernel on its rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from math import isclose
from typing import Any, NamedTuple

import numpy as np

from gaintree.errors import held_notices
from gaintree.kernels.records import NO_GAIN, SplitInfo
from gaintree.learn.growth.params import criterion_for
from gaintree.learn.node_search import rows_at, search_node, training_branches
from gaintree.learn.settings import Settings
from gaintree.learn.training import MemoryTraining, training_on
from gaintree.model.column import Category
from gaintree.model.condition import Interval
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.outcomes import Outcomes
from gaintree.model.ragged import distinct
from gaintree.model.schema import Schema
from gaintree.model.text.labels import branch_texts
from gaintree.model.text.wording import describe
from gaintree.model.tree import Tree
from gaintree.predict import Router

CATEGORIES_NAMED = 12


class Member(NamedTuple):
    """One row of a small table."""

    id: Category
    weight: float
    target: float


def ids_of(members: Iterable[Member]) -> list[Category]:
    return [row.id for row in members]


@dataclass(frozen=True)
class Branch:
    condition: str
    weight: float
    counts: dict[Category, float]
    """Weight per class; empty for regression."""
    mean: float | None
    impurity: float
    members: tuple[Member, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "counts": dict(self.counts), "members": ids_of(self.members)}


@dataclass(frozen=True)
class Cut:
    """One way to divide a node's rows in two by a column."""

    threshold: float | None
    """None for a grouping of categories."""
    branches: tuple[Branch, ...]
    weighted_impurity: float
    gain: float
    is_best: bool = False
    barred_by: str | None = None
    """The option that rules it out, or "search" for a better one that the learner never tries."""

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "branches": [branch.to_dict() for branch in self.branches]}


@dataclass(frozen=True)
class CompetingSplit:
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
    """What the learner compares. None if C4.5 rules the candidate out, or no search found it."""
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
    cuts: tuple[Cut, ...] = ()
    """In a worked solution, every cut or grouping of the column, unless they are too many."""
    lists_every_grouping: bool = False
    """Otherwise any groupings in `cuts` are those that the learner tries."""
    least_rows: float = 0.0
    """On each side of those cuts. C4.5 asks more of a large node."""

    def to_dict(self) -> dict[str, Any]:
        return {
            **vars(self),
            "branches": [branch.to_dict() for branch in self.branches],
            "set_aside": self.set_aside and self.set_aside.to_dict(),
            "cuts": [cut.to_dict() for cut in self.cuts],
        }


def node_candidates(
    dataset: Dataset,
    settings: Settings,
    fitted: Fitted,
    nodes: Iterable[int],
    top: int | None = 5,
) -> dict[int, list[CompetingSplit]]:
    """Each split's best candidates, best first, and always its own. A rule list has none."""
    if not isinstance(fitted.shape, Tree):
        return {}
    router, found = Router(fitted.shape), {}
    with held_notices(), training_on(dataset, settings) as training:
        for node, rows in rows_at(router, training, nodes):
            found[node] = candidates_at(training, rows, fitted, node, top)
            if not any(candidate.is_chosen for candidate in found[node]):
                own = _own_split(training, rows, fitted, router, node)
                found[node] = [c for c in found[node] if not _is_mirror(c, own)] + [own]
    return found


def _own_split(
    training: MemoryTraining, rows: Dataset, fitted: Fitted, router: Router, node: int
) -> CompetingSplit:
    """The tree's split, measured on the node's rows.

    A search need not find it: it may open the way to a pair of columns, or be raised by pruning.
    """
    index, settings = router.tree.column[node], training.settings
    branch_of = training_branches(router, node, rows.cells.columns[index], settings.learner)
    texts = branch_texts(fitted, node, max_categories=CATEGORIES_NAMED)
    branches, set_aside = _branches(settings, rows, index, branch_of, texts)
    (whole,), _ = _branches(settings, rows, index, (branch_of == len(texts)).astype(int), [""])
    left = sum(branch.weight * branch.impurity for branch in branches) / whole.weight
    weights = np.array([b.weight for b in (*branches, set_aside) if b and b.weight])
    shares = weights / weights.sum()
    gain = max(whole.impurity - left, 0.0) * whole.weight / float(weights.sum())
    split_info = float(-shares @ np.log2(shares))
    return CompetingSplit(
        column=rows.schema.columns[index].name,
        gain=gain,
        penalty=0.0,
        split_info=split_info,
        gain_ratio=gain / (split_info or 1) if settings.is_in_bits else None,
        score=None,
        weighted_impurity=left,
        branches=branches,
        set_aside=set_aside,
        is_threshold=not rows.schema.columns[index].has_categories,
        n_tried=0,
        is_many_valued=False,
        is_chosen=True,
    )


def _is_mirror(one: CompetingSplit, other: CompetingSplit) -> bool:
    """Whether they are one split, with its branches in two orders."""
    return one.column == other.column and isclose(one.gain, other.gain, rel_tol=1e-9)


def candidates_at(
    training: MemoryTraining,
    rows: Dataset,
    fitted: Fitted,
    node: int,
    top: int | None,
    members: Sequence[Member] = (),
) -> list[CompetingSplit]:
    """The candidates on a node's rows, best first. Empty if the rows are too few or all alike."""
    searched = search_node(training, rows)
    if searched is None or not searched.able:
        return []
    stumps = Fitted(rows.schema, training.placed(searched.stumps), training.settings.learner)
    places = {index: place for place, index in enumerate(searched.able, 1)}
    selection, criterion = (
        training.settings.learner.selection,
        training.settings.options["criterion"],
    )
    has_average, in_bits = (
        training.settings.learner.needs_average_gain,
        training.settings.is_in_bits,
    )
    score_is_gain = selection == "best" and criterion != "gain_ratio"
    weight, rounding, candidates = (
        float(searched.node.weight),
        1e-12 * abs(searched.node.errors),
        [],
    )
    for index in searched.ranked[:top]:
        split: SplitInfo = searched.splits[index]
        gain = float(split.gain) / weight if split.gain > rounding else 0.0
        penalty, split_info = float(split.penalty) / weight, float(split.split_cost) / weight
        ratio = max(gain - penalty * has_average, 0.0) / split_info if split_info > 0 else 0.0
        branches, set_aside, is_chosen = _divide(
            training.settings, rows, (stumps, places[index]), (fitted, node), members
        )
        known = sum(branch.weight for branch in branches)
        is_threshold = not searched.columns["is_categorical"][index]
        candidates.append(
            CompetingSplit(
                rows.schema.columns[index].name,
                gain,
                penalty,
                split_info,
                ratio if in_bits else None,
                None if split.score == NO_GAIN else gain if score_is_gain else float(split.score),
                sum(branch.weight * branch.impurity for branch in branches) / known,
                branches,
                set_aside,
                is_threshold,
                int(split.n_cuts) if is_threshold else 0,
                has_average and bool(searched.columns["is_many_valued"][index]),
                is_chosen,
            )
        )
    return candidates


def _divide(
    settings: Settings,
    rows: Dataset,
    found: tuple[Fitted, int],
    own: tuple[Fitted, int],
    members: Sequence[Member],
) -> tuple[tuple[Branch, ...], Branch | None, bool]:
    """A split's branches, the rows set aside, and whether the tree's own divides them likewise."""

    def division(fitted: Fitted, node: int) -> tuple[int, np.ndarray]:
        router, index = Router(fitted.tree), int(fitted.tree.column[node])
        return index, training_branches(router, node, rows.cells.columns[index], settings.learner)

    (index, branch_of), tree = division(*found), own[0].tree
    is_chosen = bool(tree.column[own[1]] == index and (division(*own)[1] == branch_of).all())
    source, at = own if is_chosen else found
    texts = branch_texts(source, at, max_categories=CATEGORIES_NAMED)
    return (*_branches(settings, rows, index, branch_of, texts, members), is_chosen)


def branches_from(
    texts: Sequence[str], outcomes: Outcomes, schema: Schema, settings: Settings
) -> list[Branch]:
    """A branch for each node of `outcomes`."""
    impurities = outcomes.costs(criterion_for(settings)) / outcomes.weight
    counts = [dict(zip(schema.classes, own, strict=True)) for own in outcomes.counts().tolist()]
    figures = outcomes.weight.tolist(), counts, outcomes.means(), impurities.tolist()
    return list(map(Branch, texts, *figures))


def _branches(
    settings: Settings,
    rows: Dataset,
    index: int,
    branch_of: np.ndarray,
    texts: list[str],
    members: Sequence[Member] = (),
) -> tuple[tuple[Branch, ...], Branch | None]:
    """A branch for each text, and one for the rows that are numbered past them, if any are."""
    texts = [*texts, describe(Interval(index, np.inf, np.inf, True), rows.schema)]
    kind, weights = rows.schema.target_kind, rows.row_weights
    taken, places = distinct(branch_of)
    sums = kind.leaf_sums(places * kind.width, rows.target, weights, weights)
    filled = branches_from(
        [texts[n] for n in taken], kind.outcomes_of_sums(sums), rows.schema, settings
    )
    no_rows = dict.fromkeys(rows.schema.classes, 0.0)
    branches = [Branch(text, 0.0, no_rows, None, 0.0) for text in texts]
    for number, branch in zip(taken.tolist(), filled, strict=True):
        branches[number] = branch
    if members:
        branches = [
            replace(branch, members=tuple(compress(members, branch_of == number)))
            for number, branch in enumerate(branches)
        ]
    return tuple(branches[:-1]), branches[-1] if branches[-1].weight else None
