"""Dates and times as seconds since 1970, which is how a column holds them."""

from datetime import UTC, date, datetime, timedelta

_EPOCH = datetime(1970, 1, 1)
# Only these years can be printed. Databases mark "never" with dates at or just past their ends.
FIRST = (datetime.min - _EPOCH).total_seconds()
LAST = (datetime.max.replace(microsecond=0) - _EPOCH).total_seconds()


def seconds_of(moment: date) -> float:
    """Seconds since 1970. A moment with a time zone is taken in UTC."""
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day)
    since = moment - (_EPOCH.replace(tzinfo=UTC) if moment.tzinfo else _EPOCH)
    return min(max(since.total_seconds(), FIRST), LAST)


def moment_of(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=seconds)
