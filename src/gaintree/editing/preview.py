"""What a split of a node would give, before it is made."""

from collections.abc import Iterator
from dataclasses import replace

from gaintree.document import Block, Document, Grid
from gaintree.editing.candidates import CATEGORIES_NAMED, stated_at, stated_missing
from gaintree.editing.rows import EditedRows
from gaintree.editing.splits import Split, decided, gain_of
from gaintree.explain.gain_headings import gain_headings
from gaintree.language import _
from gaintree.learn.growth.recounting import recounted_on
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import class_text, show, show_amount, show_gain
from gaintree.model.text.labels import about_rate, branch_texts, rate_texts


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
        self.gain = gain_of(branches, self.split.n_branches, weighed, rows.settings)
        self._gain_name = gain_headings(rows.settings)["gain"]
        own = reach.column_of(rows.own, split.column)
        self.at = stated_at(self.split, own.schema.columns[0])
        self.missing = stated_missing(self.split)
        stump = replace(self.split, column=0).below(tree, node)
        stump = recounted_on(stump, own)
        self._stump = Fitted(own.schema, stump, fitted.learner, named_positive=fitted.positive)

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
