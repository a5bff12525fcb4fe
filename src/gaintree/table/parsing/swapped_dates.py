"""Dates that a spreadsheet converted with day and month the wrong way round.

A spreadsheet that expects the month first turns the text 03/11/2021 into March 11, and leaves
19/09/2021 as text. The column then has date cells for days up to 12, and text for all later days.
"""

from collections.abc import Sequence
from datetime import date
from typing import Any

from gaintree.language import _
from gaintree.table.messages import quoted
from gaintree.table.parsing.dates import parse_date

_FEWEST_DATES = 3
"""Fewer date cells than this often have days up to 12 by chance."""


def swapped_dates_error(values: Sequence[Any], name: str) -> str | None:
    """The error for a column with these distinct values, or None if it shows no such damage."""
    dates = [value for value in values if isinstance(value, date)]
    swappable = [value for value in dates if value.day != value.month]
    if len(swappable) < _FEWEST_DATES or any(value.day > 12 for value in dates):
        return None
    texts = [value for value in values if isinstance(value, str) and value.strip()[:1].isdigit()]
    if not texts or any(
        (parse_date(text, "dmy") is None) == (parse_date(text, "mdy") is None) for text in texts
    ):
        return None
    return _(
        "In column {name}, Excel seems to have swapped day and month in some dates: every date "
        "cell, such as {date}, has a day up to 12, and the later days, such as {text}, are still "
        "text. Use the original file, import the column into Excel again as text, or name it in "
        "`ignore`."
    ).format(name=quoted(name), date=f"{swappable[0]:%Y-%m-%d}", text=quoted(texts[0]))
