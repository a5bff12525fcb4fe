"""Entropy and gain, in bits, and the Gini index of plain sequences.

By default a missing value counts as a value.
"""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.kernels.criteria import ENTROPY, GINI, criterion_of
from gaintree.kernels.impurity import table_costs
from gaintree.language import _
from gaintree.options.checks import one_of
from gaintree.table import type_values
from gaintree.table.io.arrays import check_row_order, row_labels_of

_ROUNDING = 1e-13
_Missing = Literal["value", "known"]


def _codes(values: Any) -> np.ndarray:
    codes = type_values(values)[0].astype(np.int64) + 1
    if len(codes) == 0:
        raise GaintreeError(_("Give at least one value."))
    return codes


def _bits(counts: np.ndarray) -> float:
    return float(table_costs(criterion_of(ENTROPY), counts[None, :])[0] / counts.sum())


def entropy(
    labels: Iterable[Any] | None = None,
    *,
    counts: Iterable[float] | Mapping[Any, float] | None = None,
) -> float:
    """Return the entropy, in bits, of a sequence of labels or of class `counts`.

    Examples
    --------
    >>> round(entropy(counts=[9, 5]), 6)
    0.940286
    """
    return _bits(_class_sizes(labels, counts))


def gini(
    labels: Iterable[Any] | None = None,
    *,
    counts: Iterable[float] | Mapping[Any, float] | None = None,
) -> float:
    """Return the Gini index of a sequence of labels or of class `counts`.

    Examples
    --------
    >>> round(gini(counts=[9, 6]), 6)
    0.48
    """
    sizes = _class_sizes(labels, counts)
    shares = sizes / sizes.max()  # so that no square overflows
    return float(table_costs(criterion_of(GINI), shares[None, :])[0] / shares.sum())


def _class_sizes(labels: Iterable[Any] | None, counts: Any) -> np.ndarray:
    if (labels is None) == (counts is None):
        raise GaintreeError(_("Give either labels or class counts, such as counts=[9, 5]."))
    if counts is None:
        return np.bincount(_codes(labels))
    try:
        sizes = np.array(list(counts.values() if isinstance(counts, Mapping) else counts), float)
    except (TypeError, ValueError) as error:
        raise GaintreeError(_("counts must be a list of numbers, such as [9, 5].")) from error
    if sizes.ndim != 1 or not np.isfinite(sizes).all() or (sizes < 0).any() or not sizes.any():
        raise GaintreeError(_("counts must be a list of numbers, none negative and not all zero."))
    return sizes


def split_information(values: Iterable[Any]) -> float:
    """Return the entropy of a column's own values, in bits: the denominator of the gain ratio."""
    return entropy(values)


def _paired(values: Iterable[Any], labels: Iterable[Any]) -> tuple[np.ndarray, np.ndarray]:
    check_row_order({"`values`": row_labels_of(values), "`labels`": row_labels_of(labels)})
    value_codes, label_codes = _codes(values), _codes(labels)
    if len(value_codes) != len(label_codes):
        raise GaintreeError(
            _(
                "There are {values} values but {labels} labels. Give one label for each value."
            ).format(values=len(value_codes), labels=len(label_codes))
        )
    return value_codes, label_codes


def _bits_left(value_codes: np.ndarray, label_codes: np.ndarray) -> float:
    pairs = np.unique(value_codes * (label_codes.max() + 1) + label_codes, return_counts=True)[1]
    left = _bits(pairs) - _bits(np.bincount(value_codes))
    return left if left > _ROUNDING else 0.0


def conditional_entropy(values: Iterable[Any], labels: Iterable[Any]) -> float:
    """Return the entropy of the labels given a column's values, in bits."""
    return _bits_left(*_paired(values, labels))


def information_gain(
    values: Iterable[Any], labels: Iterable[Any], *, missing: _Missing = "value"
) -> float:
    """Return how much knowing a column's values lowers the entropy of the labels, in bits.

    By default a missing value counts as one more category. With `missing="known"`, the result is
    the gain on the rows that have a value, times their fraction, as in textbooks and C4.5.

    Examples
    --------
    >>> information_gain(["p", "p", "q", "q"], ["a", "a", "b", "b"])
    1.0
    >>> information_gain(["p", None, "q", None], ["a", "a", "b", "b"], missing="known")
    0.5
    """
    one_of("missing", missing, get_args(_Missing))
    value_codes, label_codes = _paired(values, labels)
    counted = (value_codes > 0) | (missing == "value")
    if not counted.any():
        return 0.0
    value_codes, label_codes = value_codes[counted], label_codes[counted]
    gain = _bits(np.bincount(label_codes)) - _bits_left(value_codes, label_codes)
    return gain * float(counted.mean()) if gain > _ROUNDING else 0.0


def gain_ratio(
    values: Iterable[Any], labels: Iterable[Any], *, missing: _Missing = "value"
) -> float:
    """Return the information gain divided by the split information; 0 for a constant column.

    `missing` is as for `information_gain`. As in C4.5, the split information always counts missing
    values as one more branch.
    """
    gain = information_gain(values, labels, missing=missing)
    return gain / split_information(values) if gain else 0.0
