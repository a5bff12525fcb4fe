"""Applying a decided `Column` to cells."""

from collections.abc import Sequence

import numpy as np

from gaintree.errors import notify
from gaintree.language import _, ngettext
from gaintree.model.column import MISSING, UNSEEN, Column
from gaintree.table.categories import as_category, bin_codes
from gaintree.table.encoding.category_matching import matcher_of
from gaintree.table.messages import counted, listed, quoted
from gaintree.table.missing import blanked
from gaintree.table.parsing.quantities import read_quantities
from gaintree.table.raw import Raw, Table
from gaintree.table.twofold import form_for


def encode_column(raw: Raw, column: Column, table: Table) -> tuple[np.ndarray, str]:
    """The cells encoded, and a phrase about any categories that training never met."""
    if column.kind != "category":
        values, __ = read_quantities(raw, column, table)
        return (bin_codes(values, column) if column.kind == "binned" else values), ""
    coded = blanked(form_for(raw, column), table.missing_values).coded()
    per_value = list(map(matcher_of(column).code, coded.values))
    unseen = ""
    if UNSEEN in per_value:
        counts = coded.counts() * (np.array(per_value) == UNSEEN)
        if counts.any():
            strangers = [
                as_category(coded.values[code]) for code in np.flatnonzero(counts).tolist()
            ]
            unseen = unseen_phrase(column, strangers, int(counts.sum()))
    return coded.spread(per_value, MISSING, np.int32), unseen


def unseen_phrase(column: Column, values: Sequence[object], n_rows: int) -> str:
    return _("column {name} has {values} in {rows}").format(
        name=quoted(column.name), values=listed(values), rows=counted(n_rows, "row")
    )


def notify_unseen(phrases: Sequence[str]) -> None:
    if phrases:
        more = (
            ngettext(
                "; and {count:,} more column", "; and {count:,} more columns", len(phrases) - 10
            ).format(count=len(phrases) - 10)
            if len(phrases) > 10
            else ""
        )
        notify(
            _("Unseen values, never met in training: {values}.").format(
                values=_("; ").join(phrases[:10]) + more
            )
        )
