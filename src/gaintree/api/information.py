"""Entropy and gain of plain sequences, in bits. A missing value counts as a value."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.kernels.criteria import ENTROPY, criterion_of
from gaintree.kernels.impurity import table_costs
from gaintree.table import type_values
from gaintree.table.io.arrays import check_row_order, row_labels_of

_ROUNDING = 1e-13


def _codes(values: Any) -> np.ndarray:
    codes = type_values(values)[0].astype(np.int64) + 1
    if len(codes) == 0:
        raise GaintreeError("Entropy needs at least one value.")
    return codes


def _bits(counts: np.ndarray) -> float:
    return float(table_costs(criterion_of(ENTROPY), counts[None, :])[0] / counts.sum())


def entropy(
    labels: Iterable[Any] | None = None,
    *,
    counts: Iterable[float] | Mapping[Any, float] | None = None,
) -> float:
    """The entropy of some labels, or of class counts.

    >>> round(entropy(counts=[9, 5]), 6)
    0.940286
    """
    if (labels is None) == (counts is None):
        raise GaintreeError("Give either labels, or counts=[9, 5].")
    if counts is None:
        return _bits(np.bincount(_codes(labels)))
    try:
        sizes = np.array(list(counts.values() if isinstance(counts, Mapping) else counts), float)
    except (TypeError, ValueError) as error:
        raise GaintreeError("counts must be a list of numbers, such as [9, 5].") from error
    if sizes.ndim != 1 or not np.isfinite(sizes).all() or (sizes < 0).any() or not sizes.any():
        raise GaintreeError("counts must be a list of numbers, none negative and not all zero.")
    return _bits(sizes)


def split_information(values: Iterable[Any]) -> float:
    """The entropy of the values themselves: how finely they divide the rows."""
    return entropy(values)


def conditional_entropy(values: Iterable[Any], labels: Iterable[Any]) -> float:
    """The entropy left in the labels once the value is known."""
    check_row_order({"`values`": row_labels_of(values), "`labels`": row_labels_of(labels)})
    value_codes, label_codes = _codes(values), _codes(labels)
    if len(value_codes) != len(label_codes):
        raise GaintreeError(f"There are {len(value_codes)} values but {len(label_codes)} labels.")
    pairs = np.unique(value_codes * (label_codes.max() + 1) + label_codes, return_counts=True)[1]
    left = _bits(pairs) - _bits(np.bincount(value_codes))
    return left if left > _ROUNDING else 0.0


def information_gain(values: Iterable[Any], labels: Iterable[Any]) -> float:
    """How far knowing the value lowers the entropy of the labels.

    >>> information_gain(["p", "p", "q", "q"], ["a", "a", "b", "b"])
    1.0
    """
    gain = entropy(labels) - conditional_entropy(values, labels)
    return gain if gain > _ROUNDING else 0.0


def gain_ratio(values: Iterable[Any], labels: Iterable[Any]) -> float:
    """Information gain over split information; 0 for a constant column."""
    gain = information_gain(values, labels)
    return gain / split_information(values) if gain else 0.0
