"""Which of two classes is the class of interest when the user names none."""

from collections.abc import Sequence

import numpy as np

from gaintree.model.column import Category

_AFFIRMATIVE = frozenset({"1", "1.0", "true", "t", "yes", "y", "是", "有"})
_NEGATIVE = frozenset({"0", "0.0", "false", "f", "no", "n", "否", "无"})


def as_flag(label: Category) -> bool | None:
    """True for 1, true or yes; False for 0, false or no; None for any other label."""
    word = str(label).strip().casefold()
    return word in _AFFIRMATIVE if word in _AFFIRMATIVE | _NEGATIVE else None


def default_positive(classes: Sequence[Category], totals: np.ndarray) -> int | None:
    """The affirmative one of the two classes that have rows, or else the rarer of them.

    `totals` holds the weight of each class. The result is None unless exactly two have any.
    """
    affirmative = affirmative_class(classes, totals)
    return rarer_class(totals) if affirmative is None else affirmative


def affirmative_class(classes: Sequence[Category], totals: np.ndarray) -> int | None:
    """The code of 1, true or yes, if the only other class with rows is 0, false or no."""
    present = totals.nonzero()[0].tolist()
    if len(present) != 2:
        return None
    flags = [as_flag(classes[code]) for code in present]
    return int(present[flags.index(True)]) if set(flags) == {False, True} else None


def rarer_class(totals: np.ndarray) -> int | None:
    """If just two classes have rows, the one with fewer; of equals, the later."""
    present = totals.nonzero()[0].tolist()
    if len(present) != 2:
        return None
    earlier, later = present
    return int(earlier if totals[earlier] < totals[later] * (1 - 1e-9) else later)
