"""Each column's best split of a node, for a person to choose from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Any

import numpy as np

from gaintree.document import Block, Grid, ListDocument
from gaintree.editing.rows import EditedRows
from gaintree.editing.splits import MISSING_WORDS, Split
from gaintree.explain.column_score import RARE_VALUES
from gaintree.explain.gain_headings import gain_headings
from gaintree.language import _
from gaintree.learn.growth.params import Overrides
from gaintree.learn.node_search import each_best_split
from gaintree.model.column import Column
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import aside, rows_text, show, show_gain
from gaintree.model.text.labels import branch_texts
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
    """A threshold, or a list of categories per branch: what `Editor.split` takes."""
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
        if held is None or found is None or not found.able:
            return
        is_alike = held.splits["gain"][held.selected] == found.splits["gain"][held.selected]
        self._stumps = rows.whole.placed(found.stumps)
        self._places = {index: place for place, index in enumerate(found.able, 1)}
        weight, tolerance = float(found.node.weight), float(found.node.tolerance)
        drops = found.splits["gain"]
        gains = np.where(drops > tolerance, drops / weight, 0.0).tolist()
        split_infos = (found.splits["split_cost"] / weight).tolist()
        # Columns that tie, but for rounding, keep the table's order.
        rare = rows.near_identifiers
        ranked = sorted(found.able, key=lambda at: (at in rare, -float(f"{gains[at]:.11g}")))
        entries, least = [], inf
        for index in ranked:
            column, split = self._schema.columns[index], self.split_on(index)
            assert split is not None
            gain = least = gains[index] if index in rare else min(least, gains[index])
            entries.append(
                Candidate(
                    column.name,
                    gain,
                    gain / (split_infos[index] or 1) if self.settings.is_in_bits else None,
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
        split = Split.at(self._stumps, self._places[column])
        missing_to = split.missing_to if split.saw_missing else None
        return replace(split, missing_to=missing_to, absent_to=None, unseen_to=None)

    def to_dicts(self) -> list[dict[str, Any]]:
        return [dict(vars(candidate)) for candidate in self]

    @cached_property
    def _fitted(self) -> Fitted:
        return Fitted(self._schema, self._stumps, self.settings.learner)

    def test_text(self, candidate: Candidate) -> str:
        """Its first branch in words, or the number of its branches if they are many."""
        if candidate.is_mostly_rare:
            return show(candidate.column) + aside(_(RARE_VALUES))
        place = self._places[self._schema.index_of[candidate.column]]
        if isinstance(candidate.at, list) and (count := self._stumps.n_children[place]) > 2:
            return _("{column}: {count} branches").format(
                column=show(candidate.column), count=count
            )
        return branch_texts(self._fitted, place, max_categories=CATEGORIES_NAMED)[0]

    def blocks(self) -> Iterator[Block]:
        facts = {"node": self.node, "rows": rows_text(self.n_rows)}
        if not self:
            yield _("No column can improve node {node} ({rows}).").format(**facts)
            return
        yield _("Each column's best split of node {node} ({rows}):").format(**facts)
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
