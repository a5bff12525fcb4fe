"""Cells that can each be read, but whose meaning is in doubt beside the rest of their column."""

import re
from collections.abc import Set
from datetime import date

import numpy as np

from gaintree.errors import GaintreeError, notify
from gaintree.language import _
from gaintree.model.formatting import show_number
from gaintree.table.messages import listed, option, quoted
from gaintree.table.moments import moment_of, seconds_of
from gaintree.table.names import plain_form
from gaintree.table.parsing.columns import Parsed, Settled
from gaintree.table.raw import Numbers, Raw, Table

PERCENT_SIGN = "[%％‰]"
_MEANINGS = (
    {"$", "US$", "USD"},
    *({"$", country + "$"} for country in ("HK", "A", "C")),
    {"$", "NT$", "元"},
    {"¥", "元", "CNY", "RMB"},
    {"¥", "円", "JPY"},
    {"€", "EUR"},
    {"£", "GBP"},
    {"%", "‰"},
)
"""Signs that can stand for one and the same currency or scale."""
DOUBTFUL_YEARS = seconds_of(date(2040, 1, 1))
"""From here on, a two-digit year more likely means the 1900s, as a date of birth does."""


def checked_numbers(
    raw: Raw, values: np.ndarray, name: str, table: Table, reading: Settled, trained: Settled
) -> Settled:
    """Refuse numbers that are not on one scale, and return `reading` with what that scale is.

    `reading` says how these cells are written, and `trained` how training's were, if it is over.
    """
    signs, known = _signs(reading), _signs(trained)
    together = signs | known
    if signs - known and len(together) > 1 and not any(together <= each for each in _MEANINGS):
        message = (
            _(
                "Column {name} contains amounts in {signs}, but in training its amounts were in "
                "{known}. Convert them first."
            )
            if known
            else _(
                "Column {name} mixes amounts in {signs}, which cannot be compared. Convert them to "
                "one of these, or pass {ignore}."
            )
        )
        raise GaintreeError(
            message.format(
                name=quoted(name),
                signs=listed(sorted(signs - known)),
                known=listed(sorted(known)),
                ignore=option("ignore", [name]),
            )
        )
    if "%" in signs - known or "percent_limit" in trained:
        limit = _check_percentages(raw, values, name, table, trained)
        return {**reading, "percent_limit": limit}
    return reading


def _signs(reading: Settled) -> Set[str]:
    return set(plain_form(str(reading.get("signs", ""))).split()) - {"(", ")"}


def _check_percentages(
    raw: Raw, values: np.ndarray, name: str, table: Table, trained: Settled
) -> str:
    """A number without the sign is a fraction, unless that puts it beyond every percentage.

    Returns that limit, as a whole number of at least 1.
    """
    sizes = np.nan_to_num(np.abs(values), posinf=0)
    limit = float(trained.get("percent_limit", 1))
    rows = np.flatnonzero(sizes > limit)
    is_bare = np.ones(len(rows), bool)
    if len(rows) and not isinstance(raw, Numbers):
        coded = raw.take(rows).coded()
        lacks_sign = [not re.search(PERCENT_SIGN, str(cell)) for cell in coded.values]
        is_bare = coded.spread(lacks_sign, False, bool)
    if "percent_limit" not in trained:
        limit = float(np.ceil(sizes[rows[~is_bare]].max(initial=1)))
    if len(beyond := rows[is_bare & (sizes[rows] > limit)]):
        number = float(values[beyond[0]])
        raise GaintreeError(
            _(
                "Column {name} contains percentages, but {number} in {place} has no percent sign, "
                "so it would mean {hundredfold}%. Write it as {number}% or as {fraction}."
            ).format(
                name=quoted(name),
                number=show_number(number),
                place=table.where(int(beyond[0])),
                hundredfold=f"{100 * number:,g}",
                fraction=f"{number / 100:g}",
            )
        )
    return f"{limit:.0f}"


def check_centuries(parsed: Parsed, name: str, table: Table, is_settled: bool) -> None:
    """Refuse a two-digit year that is read as decades ahead.

    If the user or a model has settled that the column holds dates, only say how it was read.
    """
    for index in np.flatnonzero(parsed.numbers >= DOUBTFUL_YEARS).tolist():
        cell, year = parsed.coded.values[index], moment_of(parsed.numbers[index]).year
        if not isinstance(cell, str) or year > 2068 or str(year) in plain_form(cell):
            continue
        facts = {
            "name": quoted(name),
            "cell": quoted(cell),
            "place": table.where(int(parsed.coded.rows_holding([index])[0])),
            "early": year - 100,
            "late": year,
        }
        if not is_settled:
            raise GaintreeError(
                _(
                    "Column {name} is ambiguous: the two-digit year in {cell} ({place}) may be "
                    "{early} or {late}. Write the years with four digits, or pass {numeric} to "
                    "read them as 1969 to 2068."
                ).format(**facts, numeric=option("numeric", [name]))
            )
        notify(
            _(
                "In column {name}, the two-digit year in {cell} ({place}) was read as {late}. If "
                "it means {early}, write the years with four digits."
            ).format(**facts),
            column=name,
        )
        return
