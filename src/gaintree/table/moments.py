"""Dates and times as seconds since 1970, which is how a column holds them."""

from datetime import UTC, date, datetime, timedelta

from gaintree.model.formatting import EPOCH

# Only these years can be printed. Databases mark "never" with dates at or just past their ends.
FIRST = (datetime.min - EPOCH).total_seconds()
LAST = (datetime.max.replace(microsecond=0) - EPOCH).total_seconds()


def seconds_of(moment: date) -> float:
    """Seconds since 1970. A moment with a time zone is taken in UTC."""
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day)
    since = moment - (EPOCH.replace(tzinfo=UTC) if moment.tzinfo else EPOCH)
    return min(max(since.total_seconds(), FIRST), LAST)


def moment_of(seconds: float) -> datetime:
    return EPOCH + timedelta(seconds=seconds)
