"""Text that holds amounts or dates in a form that is not read, as 12w+6 and 10-15K do."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from gaintree.table.names import plain_form
from gaintree.table.parsing.units import digit_pattern

_SAMPLE = 200
_MOST_PATTERNS, _SHARE_COVERED = 4, 0.8
_MOST_LETTERS = 10  # any more make a sentence
_DATE = r"\D{0,10}(?:19|20)\d\d[-/.年][01]?\d[-/.月][0-3]?\d(?![-\d])"


def holds_numbers_in_text(values: Sequence[Any]) -> bool:
    """Whether these distinct values are annotated dates, or short patterns around measurements.

    A unit or a decimal point follows a measurement's digits. In a code, such as C1041 or
    555-0142, nothing does.
    """
    sample = [plain_form(str(value)) for value in values[:: len(values) // _SAMPLE + 1]]
    n_dates = sum(re.match(_DATE, text) is not None for text in sample)
    if n_dates > _SHARE_COVERED * len(sample):
        return True
    patterns = Counter(map(digit_pattern, sample))
    n_covered = sum(
        count
        for pattern, count in patterns.most_common(_MOST_PATTERNS)
        if re.search(r"0 ?(?:[^\W\d_]|[%°'\"])|0[.:/]0", pattern)
        and sum(map(str.isalpha, pattern)) <= _MOST_LETTERS
    )
    is_patterned = 2 * len(patterns) <= len(sample)
    return bool(sample) and is_patterned and n_covered >= _SHARE_COVERED * len(sample)
