"""Isotonic regression over any order, by recursive partitioning (Maxwell and Muckstadt, 1985).

A group's best constant is its mean. A minimum cut parts those that belong above that mean from
the rest, and no pair between the two parts matters again. A group that cannot be parted is pooled.
"""

import numpy as np

from gaintree.kernels.monotone import CUT_OFF, Network, send_excess
from gaintree.model.ragged import starts_of

_FLOW_UNITS = 2.0**44  # in a group's whole excess; whole numbers make the flow exact
_UNBOUNDED = 1 << 60
_NOISE = 1e-12


def isotonic(
    values: np.ndarray, weights: np.ndarray, lower: np.ndarray, higher: np.ndarray
) -> np.ndarray:
    """The nearest values by weighted squares with `fit[lower] <= fit[higher]`, to the last bit."""
    fit, members = values.copy(), np.arange(len(values))
    group = np.zeros(len(values), np.int64)
    floor, ceiling = np.full(len(values), -np.inf), np.full(len(values), np.inf)
    while True:
        is_paired = np.zeros(len(members), bool)
        is_paired[lower] = is_paired[higher] = True
        alone = members[~is_paired]
        fit[alone] = values[alone].clip(floor[alone], ceiling[alone])
        if not len(lower):
            return fit
        place = is_paired.cumsum() - 1
        members, lower, higher = members[is_paired], place[lower], place[higher]
        _, first, group = np.unique(group[is_paired], return_index=True, return_inverse=True)
        own, weight = values[members], weights[members]
        offsets = own - own[first][group]  # from one of their own, which keeps equals exact
        shift = (np.bincount(group, weight * offsets) / np.bincount(group, weight))[group]
        mean = (own[first][group] + shift).clip(floor[members], ceiling[members])
        excess = weight * (offsets - shift)
        whole = np.bincount(group, np.abs(excess))
        shares = excess / np.where(whole > 0, whole, 1)[group]
        is_above = _heaviest_upper_set(np.rint(shares * _FLOW_UNITS), lower, higher)
        is_parted = np.bincount(group, shares * is_above) > _NOISE
        is_parted = (is_parted & (np.bincount(group, ~is_above) > 0))[group]
        floor[members] = np.where(is_above | ~is_parted, mean, floor[members])
        ceiling[members] = np.where(~is_above | ~is_parted, mean, ceiling[members])
        group = 2 * group + is_above
        is_open = is_parted[lower] & (group[lower] == group[higher])
        lower, higher = lower[is_open], higher[is_open]


def _heaviest_upper_set(excess: np.ndarray, lower: np.ndarray, higher: np.ndarray) -> np.ndarray:
    """Mark the set of greatest excess that has, with each vertex, all that must be higher."""
    n_vertices, n_pairs = len(excess), len(lower)
    tails = np.concatenate([lower, higher])
    order = tails.argsort(kind="stable")
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    network = Network(
        starts_of(np.bincount(tails, minlength=n_vertices)),
        np.concatenate([higher, lower])[order],
        np.roll(place, n_pairs)[order],
        np.where(order < n_pairs, _UNBOUNDED, 0),
        excess.astype(np.int64),
        *np.empty((2, n_vertices), np.int64),
    )
    while send_excess.for_work(4 * len(tails))(network):
        pass
    return np.asarray(network.height == CUT_OFF)
