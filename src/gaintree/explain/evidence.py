"""A column's bins with their weight of evidence, and its information value."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from typing import Any

import numpy as np

from gaintree.document import Block, Document, Grid
from gaintree.language import _, pgettext
from gaintree.learn.contingency import Contingency
from gaintree.learn.divergence import divergence
from gaintree.model.column import Category
from gaintree.model.condition import CategorySet, Interval
from gaintree.model.formatting import category_text, printable, show, show_amount, show_share
from gaintree.model.schema import Schema
from gaintree.model.text.wording import describe

_BINS_PRINTED = 30
_MISSING, _KNOWN = "missing", "not missing"


@dataclass(frozen=True)
class Bin:
    """A category, an interval, or the missing values of one column."""

    label: str
    rows: float
    """By weight."""
    rate: float
    """Of the class of interest."""
    woe: float
    """ln(the bin's share of the negative rows / its share of the positive rows)."""
    iv: float
    """Its part of the column's information value."""


def evidence(contingency: Contingency, positive: int, with_bins: bool) -> tuple[float, list[Bin]]:
    """The information value, and the bins that have rows, with the missing values last."""
    order = np.roll(np.arange(len(contingency.table)), -1)
    weights = contingency.table.sum(axis=1)
    order = order[weights[order] > 0]
    weights, found = weights[order], contingency.table[order, positive]
    others = np.delete(contingency.table[order], positive, axis=1).sum(axis=1)
    woe = terms = np.zeros(len(order))
    if found.any() and others.any():
        n_others, n_found = others.sum(), found.sum()
        woe, terms = divergence(others / n_others, found / n_found, n_others, n_found)
    if not with_bins:
        return float(terms.sum()), []
    labels = _labels(contingency)
    figures = (values.tolist() for values in (order, weights, found / weights, woe, terms))
    return float(terms.sum()), [
        Bin(labels[place], int(rows) if rows.is_integer() else rows, *rest)
        for place, rows, *rest in zip(*figures, strict=True)
    ]


def _labels(contingency: Contingency) -> list[str]:
    """For each row of the table. Programs read them too, so only `blocks` translates them."""
    column = contingency.column
    if column.kind == "category":
        texts = list(map(category_text, column.categories))
        return [_MISSING, *(f'"{text}"' if text in (_MISSING, _KNOWN) else text for text in texts)]
    conditions: list[Any] = [CategorySet(0, frozenset([n])) for n in range(len(column.categories))]
    if column.kind != "binned":
        conditions = [Interval(0, *ends) for ends in pairwise([-inf, *contingency.cuts, inf])]
    if len(conditions) == 1:
        return [_MISSING, _KNOWN]
    schema = Schema((column,), column, ())
    return [_MISSING, *(describe(each, schema, with_name=False) for each in conditions)]


class WeightsOfEvidence(Document):
    """Every column's bins as one table, in the order of the ranking."""

    def __init__(self, bins: Mapping[str, list[Bin]], target: str, positive: Category) -> None:
        self._bins, self._target, self._positive = bins, target, positive

    def to_dicts(self) -> list[dict[str, Any]]:
        """One record per bin."""
        return [{"column": name, **vars(one)} for name, bins in self._bins.items() for one in bins]

    def to_csv(self, raw: bool = False) -> str:
        """The records as CSV. Unless `raw`, text that a spreadsheet would run is marked as text."""
        from gaintree.table import csv_text

        return csv_text(self.to_dicts(), raw)

    def blocks(self) -> Iterator[Block]:
        phrase = _("Each bin's rate of {target} = {positive}, and its weight of evidence:")
        yield phrase.format(target=show(self._target), positive=show(self._positive))
        words = {_MISSING: pgettext("bin", "missing"), _KNOWN: pgettext("bin", "not missing")}
        lines = []
        for name, bins in self._bins.items():
            largest = sorted(range(len(bins)), key=lambda at: -bins[at].rows)[:_BINS_PRINTED]
            for number, one in enumerate(bins[at] for at in sorted(largest)):
                figures = show_amount(one.rows), show_share(one.rate), f"{one.woe:z.3f}"
                start = "" if number else show(name)
                label = words.get(one.label) or printable(one.label)
                lines.append([start, label, *figures, f"{one.iv:.4f}"])
            if more := len(bins) - len(largest):
                lines.append(["", _("... {count} more").format(count=f"{more:,}"), *[""] * 4])
        yield Grid([_("column"), _("bin"), _("rows"), _("rate"), "WoE", "IV"], lines, (0, 1))
