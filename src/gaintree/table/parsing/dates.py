"""Dates and times as people write them: one cell at a time, given the order of day and month."""

import re
from datetime import datetime, timedelta
from functools import cache
from math import nan

from gaintree.table.moments import seconds_of
from gaintree.table.names import plain_form
from gaintree.table.parsing.numbers import MARKERS

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 9)
} | {"sept": 9}
_YEAR, _DAY = r"(?P<y>\d{4}|\d\d)", r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
_SPELLINGS = (
    r"(?P<y>\d{4})(?P<mark>[-/.]) ?(?P<m>\d\d?)(?P=mark) ?(?P<d>\d\d?)\.?",
    rf"(?P<a>\d\d?)/(?P<b>\d\d?)/{_YEAR}",
    r"(?P<a>\d\d?)(?:-|\. ?)(?P<b>\d\d?)(?:-|\. ?)(?P<y>\d{4})",
    r"(?P<a>\d\d)[-.](?P<b>\d\d)[-.](?P<y>\d\d)",
    rf"{_YEAR} ?[年년] ?(?P<m>\d\d?) ?[月월](?: ?(?P<d>\d\d?) ?[日号일]?)?",
    rf"{_DAY}\.?[-/ ]?(?:of )?(?P<m>[a-z]{{3,9}})[.,]?[-/ ]?{_YEAR}",
    rf"(?P<m>[a-z]{{3,9}})\.?[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}",
    r"(?P<y>\d{4})[-/ ](?P<m>[a-z]{3,9})[-/ ](?P<d>\d\d?)",
    r"(?P<y>(?:19|20)\d\d)[-/](?P<m>\d\d)",
    r"(?P<m>[a-z]{3,9})[- ](?P<y>\d{4})",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
_TIME = (
    r"(?:(?:t|,? +|(?<=日))(?P<half>上午|下午)? ?(?P<hour>\d\d?)[:时](?P<minute>\d\d?)分?"
    r"(?::?(?P<second>\d\d(?:[.,]\d+)?)秒?)? ?(?P<meridiem>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<zone_h>\d\d):?(?P<zone_m>\d\d)?)?)?"
)
_COMPACT = r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[T _]?(\d\d):?(\d\d)(?::?(\d\d))?)?(?:\.0)?"

_TIME_OF_DAY = r"([01]?[0-9]|2[0-3]|24(?=:00(?::00)?$)):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?"


@cache
def _patterns() -> list[re.Pattern[str]]:
    return [re.compile(_WEEKDAY + spelling + _TIME, re.ASCII) for spelling in _SPELLINGS]


def parse_date(text: str, order: str = "dmy") -> float | None:
    """Seconds since 1970, NaN for a missing marker, or None for anything else."""
    text = plain_form(text).lower()
    if text in MARKERS:
        return nan
    if not 6 <= len(text) <= 60 or not (text[0].isdigit() or any(map(str.isdigit, text[-12:]))):
        return None
    for pattern in _patterns():
        if match := pattern.fullmatch(text):
            try:
                return _seconds(match.groupdict(), order)
            except (ValueError, KeyError, OverflowError):
                return None
    return None


def parse_compact_date(text: str) -> float | None:
    """Seconds since 1970 from digits alone, as in 20240315 or 20240315173000, or else None."""
    match = re.fullmatch(_COMPACT, plain_form(text))
    if match is None:
        return None
    year, month, day, hour, minute, second = map(int, match.groups("0"))
    try:
        return seconds_of(datetime(year, month, day, hour, minute, second))
    except ValueError:
        return None


def parse_time(text: str) -> float | None:
    """Seconds since midnight, NaN for a missing marker, or None for anything else."""
    text = plain_form(text).lower()
    if text in MARKERS:
        return nan
    match = re.fullmatch(_TIME_OF_DAY + " ?([ap]m)?", text) if ":" in text[1:3] else None
    if match is None or (match[4] and int(match[1]) > 12):
        return None
    hour = int(match[1]) % 12 + 12 * (match[4] == "pm") if match[4] else int(match[1])
    return hour * 3600 + int(match[2]) * 60 + float(match[3] or 0)


def _seconds(parts: dict[str, str], order: str) -> float:
    year, month, day = parts["y"], parts.get("m", ""), parts.get("d")
    if "a" in parts:
        if order == "ymd":
            year, month, day = parts["a"], parts["b"], year
        else:
            day, month = (parts["a"], parts["b"]) if order == "dmy" else (parts["b"], parts["a"])
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    hour = int(parts["hour"] or 0)
    if (half := parts["meridiem"] or parts["half"]) and hour <= 12:
        hour = hour % 12 + 12 * (half in ("pm", "下午"))
    month_number = int(month) if month.isdigit() else MONTHS[month]
    moment = datetime(
        century + int(year), month_number, int(day or 1), hour, int(parts["minute"] or 0)
    )
    moment += timedelta(seconds=float((parts["second"] or "0").replace(",", ".")))
    if parts["sign"]:
        offset = timedelta(hours=int(parts["zone_h"]), minutes=int(parts["zone_m"] or 0))
        moment += -offset if parts["sign"] == "+" else offset
    return seconds_of(moment)
