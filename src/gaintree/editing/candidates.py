"""The splits that a person can look at before making one: each column's best, or any other."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from gaintree.document import Block, Document, Grid, ListDocument
from gaintree.editing.rows import EditedRows
from gaintree.editing.splits import MISSING_WORDS, Split, decided
from gaintree.explain.column_score import RARE_VALUES
from gaintree.explain.competing_splits import branch_count_text, gain_headings
from gaintree.language import _
from gaintree.learn.growth.params import Overrides
from gaintree.learn.growth.recounting import recounted_on
from gaintree.learn.node_search import each_best_split, gain_of
from gaintree.model.column import Column
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import aside, class_text, rows_text, show, show_amount, show_gain
from gaintree.model.text.labels import about_rate, branch_texts, rate_texts
from gaintree.model.text.wording import plain_quantity
from gaintree.model.tree import STOP, Tree

CATEGORIES_NAMED = 5


@dataclass(frozen=True)
class Candidate:
    """A column's best split of a node."""

    column: str
    gain: float
    """The drop in entropy (bits), Gini index or variance, as the editor's learner measures it."""
    gain_ratio: float | None
    """None unless gain is in bits."""
    at: Any
    """A threshold, or a list of categories per branch, as `Editor.split` takes."""
    missing: int | str | None
    """The branch of the missing values, or "own". None if the split was not chosen for any."""
    is_learners_choice: bool
    """The learner also weighs how many cuts or categories a column has to choose from."""
    is_mostly_rare: bool
    """Whether its values are, so that it gains by chance. It is then listed last."""


class Candidates(ListDocument[Candidate]):
    """A sequence of each column's best split of one node, the highest gain first."""

    def __init__(
        self, rows: EditedRows, tree: Tree, node: int, columns: list[int] | None = None
    ) -> None:
        self.node, self.n_rows, self.settings = node, tree.outcomes.rows[node], rows.settings
        self._schema, self.entries, self._places = rows.whole.schema, (), {}
        if not self.n_rows:
            return
        with rows.training_at(rows.reach(tree, node)) as training:
            held = found = each_best_split(training, columns, Overrides(category_prior=0.0))
            if (directions := training.presorted.directions).any():  # a person may break them
                training.sorted_already = replace(training.presorted, directions=0 * directions)
                found = each_best_split(training, columns, Overrides(category_prior=0.0))
        if held is None or found is None or not found.places:
            return
        is_alike = held.splits["gain"][held.selected] == found.splits["gain"][held.selected]
        self._stumps = replace(found.as_model(rows.whole), ranges=rows.flag_ranges)
        self._places = found.places
        is_real = found.splits["gain"] > found.node.tolerance
        gains = {at: found.per_row("gain", at) if is_real[at] else 0.0 for at in self._places}
        # Columns that tie, but for rounding, keep the table's order.
        rare = rows.near_identifiers
        ranked = sorted(gains, key=lambda at: (at in rare, -float(f"{gains[at]:.11g}")))
        entries, least = [], inf
        for index in ranked:
            column, split = self._schema.columns[index], self.split_on(index)
            assert split is not None
            gain = least = gains[index] if index in rare else min(least, gains[index])
            ratio = gain / (found.per_row("split_cost", index) or 1)
            entries.append(
                Candidate(
                    column.name,
                    gain,
                    ratio if self.settings.is_in_bits else None,
                    stated_at(split, column),
                    stated_missing(split),
                    bool(index == held.selected and is_alike),
                    index in rare,
                )
            )
        self.entries = tuple(entries)

    def split_on(self, column: int) -> Split | None:
        """The best, if the column has one, with the learner's fallbacks left open."""
        if column not in self._places:
            return None
        split = Split.at(self._stumps.tree, self._places[column])
        missing_to = split.missing_to if split.saw_missing else None
        return replace(split, missing_to=missing_to, absent_to=None, unseen_to=None)

    def to_dicts(self) -> list[dict[str, Any]]:
        return [dict(vars(candidate)) for candidate in self]

    def test_text(self, candidate: Candidate) -> str:
        """Its first branch in words, or the number of its branches if they are many."""
        if candidate.is_mostly_rare:
            return show(candidate.column) + aside(_(RARE_VALUES))
        place = self._places[self._schema.index_of[candidate.column]]
        if isinstance(candidate.at, list) and (count := self._stumps.tree.n_children[place]) > 2:
            return branch_count_text(candidate.column, count)
        return branch_texts(self._stumps, place, max_categories=CATEGORIES_NAMED)[0]

    def blocks(self) -> Iterator[Block]:
        facts = {"node": self.node, "rows": rows_text(self.n_rows)}
        if not self:
            yield _("No column can improve node {node} ({rows}).").format(**facts)
            return
        yield _("The best split of node {node} ({rows}) on each column:").format(**facts)
        headings = gain_headings(self.settings)
        lines = [
            [
                self.test_text(candidate),
                *(show_gain(getattr(candidate, name)) for name in headings),
                _("the learner's choice") * candidate.is_learners_choice,
            ]
            for candidate in self
        ]
        yield Grid([_("Split"), *headings.values(), ""], lines, (0, len(headings) + 1))


class Preview(Document):
    """One split of a node's training rows.

    Attributes
    ----------
    gain : float
        As for `Editor.candidates`.
    at, missing
        The split in full, as `Editor.split` takes it.
    """

    def __init__(self, rows: EditedRows, fitted: Fitted, node: int, split: Split) -> None:
        tree = fitted.tree
        reach = rows.reach(tree, node)
        weighed = reach.column_of(rows.whole.dataset, split.column)
        self.split, branches, _sizes = decided(split, weighed, rows.settings)
        branches[branches < 0] = self.split.n_branches
        self.gain = gain_of(branches, self.split.n_branches, weighed, rows.settings)
        self._gain_name = gain_headings(rows.settings)["gain"]
        own = reach.column_of(rows.own, split.column)
        self.at = stated_at(self.split, own.schema.columns[0])
        self.missing = stated_missing(self.split)
        stump = replace(self.split, column=0).below(tree, node)
        stump = recounted_on(stump, own)
        self._stump = Fitted(own.schema, stump, fitted.learner, named_positive=fitted.positive)
        if split.column in rows.flag_ranges:
            self._stump = replace(self._stump, ranges={0: rows.flag_ranges[split.column]})

    def grid(self) -> Grid:
        stump, lines = self._stump, []
        tests = branch_texts(stump, 0, with_name=False, max_categories=CATEGORIES_NAMED)
        for child, test in enumerate(tests, 1):
            rate = rate_texts(stump, child)[0] if stump.has_rows[child] else "–"
            if stump.has_rows[child] and not stump.has_one_rate:
                rate = f"{class_text(stump.labels[child])} {rate}"
            lines.append([test, show_amount(stump.outcomes.rows[child]), rate])
        return Grid([show(stump.schema.columns[0].name), _("Rows"), rate_heading(stump)], lines)

    def gain_text(self) -> str:
        return _("{name}: {gain}").format(name=self._gain_name, gain=show_gain(self.gain))

    def blocks(self) -> Iterator[Block]:
        yield from (self.grid(), self.gain_text())


def rate_heading(fitted: Fitted) -> str:
    if not fitted.has_one_rate:
        return _("Share of class")
    return about_rate(fitted, fitted.target_kind.words().rate_heading)


def stated_at(split: Split, column: Column) -> Any:
    """As `at` would give it."""
    if column.has_categories:
        return [[column.categories[code] for code in group] for group in split.groups]
    return "missing" if split.threshold == inf else plain_quantity(column, split.threshold)


def stated_missing(split: Split) -> int | str | None:
    """As `missing` would give it. None where such rows stop, or where that is still open."""
    words = {branch: word for word, branch in MISSING_WORDS.items()}
    branch = split.missing_to
    return None if branch is None or branch == STOP else words.get(branch, branch)
