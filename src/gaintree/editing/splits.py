"""One split, as a person states it and as a tree holds it."""

from dataclasses import dataclass, replace
from math import inf, isnan, nan
from numbers import Integral, Real
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, did_you_mean
from gaintree.language import _
from gaintree.learn.growth.assembly import with_fallbacks
from gaintree.learn.node_search import cost_saved
from gaintree.learn.settings import Settings
from gaintree.model.column import MISSING, UNSEEN, Column
from gaintree.model.dataset import Dataset
from gaintree.model.formatting import category_text, show_number
from gaintree.model.outcomes import MeanOutcomes, Outcomes
from gaintree.model.tree import BLEND, LEAF, STOP, Tree
from gaintree.options.checks import is_sequence
from gaintree.predict import Router
from gaintree.table.encoding.column import matcher_of
from gaintree.table.encoding.one_row import read_quantity
from gaintree.table.io.values import plain_value
from gaintree.table.messages import listed, quoted

OWN = -3
"""In place of a branch: missing values have the last one to themselves."""
_POLICIES = ("missing_to", "absent_to", "unseen_to")
MISSING_WORDS = {"own": OWN, "blend": BLEND}


@dataclass(frozen=True)
class Split:
    """As in `Tree`. What is None follows from the node's rows and the learner's habits."""

    column: int
    threshold: float = nan
    groups: tuple[tuple[int, ...], ...] = ()
    """The codes of each branch's categories."""
    missing_to: int | None = None
    absent_to: int | None = None
    unseen_to: int | None = None
    saw_missing: bool = False

    @classmethod
    def at(cls, tree: Tree, node: int) -> "Split":
        own = slice(*tree.category_start[node : node + 2])
        groups: dict[int, list[int]] = {}
        codes, branches = tree.categories[own].tolist(), tree.category_branch[own].tolist()
        for code, branch in zip(codes, branches, strict=True):
            groups.setdefault(branch, []).append(code)
        split = cls(
            int(tree.column[node]),
            float(tree.threshold[node]),
            tuple(tuple(groups[branch]) for branch in sorted(groups)),
            int(tree.missing_to[node]),
            int(tree.absent_to[node]),
            int(tree.unseen_to[node]),
            bool(tree.saw_missing[node]),
        )
        return replace(split, missing_to=OWN) if split.missing_to == split.n_known else split

    @property
    def n_known(self) -> int:
        """Its branches for values that are not missing."""
        return len(self.groups) if isnan(self.threshold) else 1 + (self.threshold < inf)

    @property
    def n_branches(self) -> int:
        return self.n_known + (self.missing_to == OWN)

    def sending_missing(self, missing: Any) -> "Split":
        """To the branch of this number, or as one of `MISSING_WORDS` says."""
        is_number = isinstance(missing, Integral) and not isinstance(missing, bool)
        branch = MISSING_WORDS.get(missing) if isinstance(missing, str) else None
        if is_number and 0 <= missing <= self.n_known:
            branch = OWN if missing == self.n_known else int(missing)
        if branch is None:
            raise GaintreeError(
                _(
                    'For missing values, give a branch number from 0 to {last}, "own" for a '
                    'separate branch, or "blend" to send them down every branch; got {given}.'
                ).format(last=self.n_known - 1, given=quoted(missing))
            )
        # Other values may have been sent to a branch of the missing ones that is now gone.
        lost = [name for name in _POLICIES if getattr(self, name) == self.n_known]
        changes: dict[str, Any] = dict.fromkeys(lost) | {"missing_to": branch}
        return replace(self, **changes, saw_missing=branch != BLEND)

    def naming(self, values: np.ndarray) -> "Split":
        """With these encoded values named where they go. One that would stop gets a new branch."""
        split, is_missing = self, values == MISSING if self.groups else np.isnan(values)
        if self.groups and (added := tuple(np.unique(values[~is_missing]).tolist())):
            groups = list(self.groups)
            if self.absent_to is not None and 0 <= self.absent_to < self.n_known:
                groups[self.absent_to] += added
            else:
                groups += [(code,) for code in added]
            moved = {n: len(groups) for n in _POLICIES if getattr(self, n) == self.n_known}
            changes: dict[str, Any] = {"groups": tuple(groups), **moved}  # with the missing values
            split = replace(self, **changes)
        if not is_missing.any():
            return split
        if self.missing_to == STOP:
            return split.sending_missing("own")
        return replace(split, saw_missing=True)

    def as_tree(self, outcomes: Outcomes) -> Tree:
        """Above a leaf for each branch. What is still None stops at the split."""
        n_nodes = 1 + self.n_branches
        missing_to = self.n_known if self.missing_to == OWN else self.missing_to
        ints = np.full((5, n_nodes), STOP, np.int32)
        ints[0], ints[1] = LEAF, 0
        facts = self.column, self.n_branches, missing_to, self.absent_to, self.unseen_to
        ints[:, 0] = [STOP if fact is None else fact for fact in facts]
        pairs = sorted((code, at) for at, group in enumerate(self.groups) for code in group)
        codes, branches = np.array(pairs, np.int32).reshape(-1, 2).T.copy()
        is_root = np.arange(n_nodes + 1) == 0
        threshold, start = np.where(is_root[:-1], self.threshold, nan), ~is_root * len(codes)
        saw_missing = is_root[:-1] & self.saw_missing
        tests = ints[0], ints[1], threshold, start, codes, branches
        return Tree(*tests, ints[2], ints[3], ints[4], saw_missing, outcomes)

    def below(self, tree: Tree, node: int) -> Tree:
        """`as_tree`, with that node's outcomes throughout until it is counted."""
        return self.as_tree(tree.outcomes.take(np.full(1 + self.n_branches, node)))

    def branches(self, values: np.ndarray) -> np.ndarray:
        """Each encoded value's branch; below 0 if it has none."""
        return Router(self.as_tree(_weighing(np.ones(1 + self.n_branches)))).branches_at(0, values)


def _weighing(weight: np.ndarray) -> Outcomes:
    return MeanOutcomes(weight, weight, weight, weight)


def stated_split(index: int, column: Column, at: Any, values: np.ndarray) -> Split:
    """The split that `at` describes. `values` are the column's at the node."""
    if not column.has_categories:
        if isinstance(at, str) and at == "missing":
            return Split(index, inf).sending_missing("own")
        return Split(index, _threshold(column, at, values))
    groups = [[_code(column, value) for value in group] for group in _groups(column, at)]
    named = [code for group in groups for code in group]
    if len(set(named)) < len(named):
        twice = next(code for code in named if named.count(code) > 1)
        label = None if twice == MISSING else column.categories[twice]
        raise GaintreeError(
            _("{value} is in two groups. Put each category in only one group.").format(
                value=quoted(label)
            )
        )
    is_left = np.bincount(values + 1, minlength=len(column.categories) + 1)[1:] > 0
    is_left |= column.ordered  # so that the absent keep their order
    is_left[[code for code in named if code >= 0]] = False
    known = [tuple(sorted(set(group) - {MISSING})) for group in groups]
    with_missing = next((known[at] for at, group in enumerate(groups) if MISSING in group), None)
    rest = tuple(is_left.nonzero()[0].tolist())
    split = Split(index, groups=tuple(filter(None, (*known, rest))))
    if rest:
        split = replace(split, absent_to=split.n_known - 1, unseen_to=split.n_known - 1)
    if with_missing is None:
        return split
    return split.sending_missing(split.groups.index(with_missing) if with_missing else "own")


def typed_quantity(given: Any, column: Column) -> float:
    """Read as a cell of the column would be. NaN if it is no such value."""
    try:
        return (
            nan if is_sequence(given) or isinstance(given, bool) else read_quantity(given, column)
        )
    except GaintreeError:  # which would speak of a table's row
        return nan


def _threshold(column: Column, at: Any, values: np.ndarray) -> float:
    threshold = typed_quantity(at, column)
    if not abs(threshold) < inf:
        example = {"date": "'2024-03-05'", "time": "'17:30'"}.get(column.kind, "35")
        raise GaintreeError(
            _("A split on {column} needs one threshold, such as {example}; got {given}.").format(
                column=quoted(column.name), example=example, given=quoted(at)
            )
        )
    if values.dtype == np.float32 and abs(threshold) < np.finfo(np.float32).max:
        narrow = np.float32(threshold)  # a row that prints as 0.1 must pass "<= 0.1"
        return (
            float(narrow) if float(narrow) > threshold and (values == narrow).any() else threshold
        )
    return threshold


def _groups(column: Column, at: Any) -> list[list[Any]]:
    """One category stands against the rest or, among ordered ones, with all before it."""
    if is_sequence(at):
        given = list(at)
        if any(map(is_sequence, given)):
            return [list(group) if is_sequence(group) else [group] for group in given]
        return [given]
    if isinstance(at, str) and at == "missing" and at not in column.categories:
        return [[None]]
    if column.kind == "binned" and isinstance(at, Real):
        if at not in column.bins:
            raise GaintreeError(
                _("{column} is binned, so it can be split only at its bin edges: {cuts}.").format(
                    column=quoted(column.name), cuts=", ".join(map(show_number, column.bins))
                )
            )
        return [list(column.categories[: column.bins.index(float(at)) + 1])]
    return [list(column.categories[: _code(column, at) + 1]) if column.ordered else [at]]


def _code(column: Column, value: Any) -> int:
    code = (
        UNSEEN if is_sequence(value) else matcher_of(column).code(plain_value(value, column.name))
    )
    if code == UNSEEN:
        hint = did_you_mean(value, map(category_text, column.categories))
        message = _("{column} has no category {value}.{hint} Its categories are {categories}.")
        raise GaintreeError(
            message.format(
                column=quoted(column.name),
                value=quoted(value),
                hint=hint,
                categories=listed(column.categories, 12),
            )
        )
    return code


def decided(
    split: Split, rows: Dataset, settings: Settings
) -> tuple[Split, np.ndarray, np.ndarray]:
    """The split with nothing left open, each row's branch, and each branch's weight.

    `rows` are the node's, with the tested column alone.
    """
    branches, n_known = split.branches(rows.cells.columns[0]), split.n_known
    is_open, policy = branches < 0, settings.learner.missing
    if split.missing_to is None and policy != "spread" and is_open.any():
        branch = n_known
        if policy == "either_side" and n_known > 1:
            table = rows.statistics(branches.clip(-1) + 1, n_known + 1)  # the open rows first
            ways = table[1:] + np.eye(n_known)[..., None] * table[0]
            branch = int(cost_saved(ways, rows, settings).argmax())
        split, branches[is_open] = split.sending_missing(branch), branch
    weight = np.bincount(branches + 2, rows.weights, split.n_branches + 2)[2:].astype(np.float64)
    stump = split.as_tree(_weighing(np.append(weight.sum(), weight)))
    habits = Split.at(with_fallbacks(stump, settings), 0)
    left_open = {name: getattr(habits, name) for name in _POLICIES if getattr(split, name) is None}
    return replace(split, **left_open), branches, weight
