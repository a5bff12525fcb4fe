"""What each column could have done at a node, found by running the growing kernel on its rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from math import isclose
from typing import Any, NamedTuple

import numpy as np

from gaintree.errors import held_notices
from gaintree.kernels.records import NO_GAIN
from gaintree.language import _
from gaintree.learn.growth.params import criterion_for
from gaintree.learn.node_search import NodeSplits, gain_of, rows_at, search_node, training_branches
from gaintree.learn.settings import Settings
from gaintree.learn.training import MemoryTraining, training_on
from gaintree.model.cautions import Range
from gaintree.model.column import Category
from gaintree.model.condition import Interval
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import show
from gaintree.model.outcomes import Outcomes
from gaintree.model.ragged import distinct
from gaintree.model.schema import Schema
from gaintree.model.text.labels import branch_texts
from gaintree.model.text.wording import describe
from gaintree.predict import Router

CATEGORIES_NAMED = 12


class Member(NamedTuple):
    """One row of a small table."""

    id: Category
    weight: float
    target: float


class _Record:
    def to_dict(self) -> dict[str, Any]:
        return plain_fields(self)


def plain_fields(record: object) -> dict[str, Any]:
    """A dataclass's fields as new lists, dicts and scalars. A row is given by its id."""

    def plain(value: Any) -> Any:
        if isinstance(value, tuple | range):
            return value.id if isinstance(value, Member) else list(map(plain, value))
        if isinstance(value, _Record):
            return value.to_dict()
        return dict(value) if isinstance(value, dict) else value

    return {name: plain(value) for name, value in vars(record).items()}


@dataclass(frozen=True)
class Branch(_Record):
    """The rows that take one branch of a split."""

    condition: str
    weight: float
    counts: dict[Category, float]
    """Weight per class; empty for regression."""
    mean: float | None
    impurity: float
    members: tuple[Member, ...] = ()


@dataclass(frozen=True)
class Cut(_Record):
    """One way to divide a node's rows in two by a column."""

    threshold: float | None
    """None for a grouping of categories."""
    branches: tuple[Branch, ...]
    weighted_impurity: float
    gain: float
    is_best: bool = False
    barred_by: str | None = None
    """The option that rules it out, or "search" for a better one that the learner never tries."""


@dataclass(frozen=True)
class CompetingSplit(_Record):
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


def gain_headings(settings: Settings) -> dict[str, str]:
    """The headings of a candidate's figures, by field. The learner ranks by the last of them."""
    drops = {"gini": _("Gini decrease"), "squared_error": _("Variance decrease")}
    drops["poisson"] = _("Deviance decrease")
    headings = {"gain": drops.get(settings.options["criterion"], _("Gain"))}
    if settings.learner.needs_average_gain or settings.options["criterion"] == "gain_ratio":
        headings["gain_ratio"] = _("Gain ratio")
    return headings


def branch_count_text(column: str, count: int) -> str:
    """Names a candidate whose conditions are not to be shown."""
    return _("{column}: {count} branches").format(column=show(column), count=count)


def node_candidates(
    dataset: Dataset,
    settings: Settings,
    fitted: Fitted,
    nodes: Iterable[int],
    top: int | None = 5,
) -> dict[int, list[CompetingSplit]]:
    """For each of these splits of a tree, its `top` candidates, best first, and always its own."""
    found = {}
    with held_notices(), training_on(dataset, settings) as training:
        for node, rows in rows_at(Router(fitted.tree), training, nodes):
            splits = SplitsAtNode(training, rows, fitted, node, ranges=fitted.ranges)
            found[node] = splits.candidates(top)
            if not any(candidate.is_chosen for candidate in found[node]):
                own = splits.own()
                found[node] = [c for c in found[node] if not _is_mirror(c, own)] + [own]
    return found


def _is_mirror(one: CompetingSplit, other: CompetingSplit) -> bool:
    """Whether they are one split, with its branches in two orders."""
    return one.column == other.column and isclose(one.gain, other.gain, rel_tol=1e-9)


class _Division(NamedTuple):
    """How a node of some tree divides the rows."""

    fitted: Fitted
    node: int
    column: int
    branch_of: np.ndarray
    """Each row's branch. A number past the last branch means that C4.5 sets the row aside."""


@dataclass
class SplitsAtNode:
    """The competing splits of the training `rows` that reach a `node` of the `fitted` tree."""

    training: MemoryTraining
    rows: Dataset
    fitted: Fitted
    node: int
    members: Sequence[Member] = ()
    """The same rows by name, if the branches are to list them."""
    ranges: Mapping[int, Range] = field(default_factory=dict)
    """Given the tree's, a flag's split reads as it does in the tree, and not as a threshold."""

    def __post_init__(self) -> None:
        self.settings = self.training.settings
        self.searched = search_node(self.training, self.rows)
        is_split = self.fitted.tree.n_children[self.node]
        self._own = self._division(self.fitted, self.node) if is_split else None

    def candidates(self, top: int | None = None) -> list[CompetingSplit]:
        """Each column's best split, best first. Empty if the rows are too few or all alike."""
        if (found := self.searched) is None or not (places := found.places):
            return []
        stumps = found.as_model(self.training)
        return [self._scored(found, self._division(stumps, places[i])) for i in found.ranked[:top]]

    def own(self) -> CompetingSplit:
        """The tree's own split, measured on the rows.

        A search need not find it: it may open the way to a pair of columns, or have been raised by
        pruning.
        """
        assert self._own
        n_branches = self.fitted.tree.n_children[self.node]
        weights = np.bincount(self._own.branch_of, self.rows.weights)
        shares = weights[weights > 0] / weights.sum()
        gain = gain_of(self._own.branch_of, n_branches, self.rows, self.settings)
        return self._described(self._own, gain, float(-shares @ np.log2(shares)))

    def _division(self, fitted: Fitted, node: int) -> _Division:
        index = int(fitted.tree.column[node])
        values = self.rows.cells.columns[index]
        branch_of = training_branches(Router(fitted.tree), node, values, self.settings.learner)
        return _Division(fitted, node, index, branch_of)

    def _scored(self, found: NodeSplits, division: _Division) -> CompetingSplit:
        """A split that the search found, with the figures by which the learner compared it."""
        index, learner, own = division.column, self.settings.learner, self._own
        if own and own.column == index and (own.branch_of == division.branch_of).all():
            division = own  # so that it is worded as in the tree
        split, column = found.splits[index], found.columns[index]
        gain = found.per_row("gain", index) if split.gain > 1e-12 * abs(found.node.errors) else 0.0
        split_info, penalty = found.per_row("split_cost", index), found.per_row("penalty", index)
        by_gain = learner.selection == "best" and self.settings.options["criterion"] != "gain_ratio"
        return replace(
            self._described(division, gain, split_info, penalty),
            score=None if split.score == NO_GAIN else gain if by_gain else float(split.score),
            is_threshold=not column["is_categorical"],
            n_tried=0 if column["is_categorical"] else int(split.n_cuts),
            is_many_valued=learner.needs_average_gain and bool(column["is_many_valued"]),
        )

    def _described(
        self, division: _Division, gain: float, split_info: float, penalty: float = 0.0
    ) -> CompetingSplit:
        *branches, set_aside = self._branches(division)
        known = sum(branch.weight for branch in branches)
        net_gain = max(gain - penalty * self.settings.learner.needs_average_gain, 0.0)
        ratio = net_gain / split_info if split_info > 0 else 0.0
        column = self.rows.schema.columns[division.column]
        return CompetingSplit(
            column=column.name,
            gain=gain,
            penalty=penalty,
            split_info=split_info,
            gain_ratio=ratio if self.settings.is_in_bits else None,
            score=None,
            weighted_impurity=sum(branch.weight * branch.impurity for branch in branches) / known,
            branches=tuple(branches),
            set_aside=set_aside if set_aside.weight else None,
            is_threshold=not column.has_categories,
            n_tried=0,
            is_many_valued=False,
            is_chosen=division is self._own,
        )

    def _branches(self, division: _Division) -> list[Branch]:
        """The split's branches, and a last one for the rows that are set aside."""
        schema, kind, weights = self.rows.schema, self.fitted.target_kind, self.rows.row_weights
        divider = replace(division.fitted, ranges=self.ranges)
        texts = branch_texts(divider, division.node, max_categories=CATEGORIES_NAMED)
        texts.append(describe(Interval(division.column, np.inf, np.inf, True), schema))
        taken, places = distinct(division.branch_of)
        sums = kind.leaf_sums(places * kind.width, self.rows.target, weights, weights)
        outcomes, no_rows = kind.outcomes_of_sums(sums), dict.fromkeys(schema.classes, 0.0)
        filled = branches_from([texts[n] for n in taken], outcomes, schema, self.settings)
        branches = [Branch(text, 0.0, no_rows, None, 0.0) for text in texts]
        for number, branch in zip(taken.tolist(), filled, strict=True):
            if self.members:
                members = compress(self.members, division.branch_of == number)
                branch = replace(branch, members=tuple(members))
            branches[number] = branch
        return branches


def branches_from(
    texts: Sequence[str], outcomes: Outcomes, schema: Schema, settings: Settings
) -> list[Branch]:
    """A branch for each node of `outcomes`."""
    impurities = outcomes.costs(criterion_for(settings)) / outcomes.weight
    counts = [dict(zip(schema.classes, own, strict=True)) for own in outcomes.counts().tolist()]
    figures = outcomes.weight.tolist(), counts, outcomes.means(), impurities.tolist()
    return list(map(Branch, texts, *figures))
