"""Isotonic regression on a partial order, by recursive partitioning (Maxwell and Muckstadt, 1985).

scikit-learn's `IsotonicRegression` orders values along one line. Here the order is any set of
pairs, each of which says that one fitted value must not exceed another.

All the values start in one group, whose best constant fit is its weighted mean. A minimum cut
divides the group into the values whose fit lies above that mean and the rest. No pair between the
two parts can be broken after that, so each part is solved alone. A group that cannot be divided is
pooled: all its values get the mean. Each round handles every group at once.
"""

import numpy as np

from gaintree.kernels.monotone import CUT_OFF, Network, send_excess
from gaintree.model.ragged import starts_of

_FLOW_UNITS = 2.0**44
"""A group's total absolute excess is scaled to this, and rounded: integers make the flow exact."""
_UNBOUNDED = 1 << 60
_ROUNDING = 1e-12


def isotonic(
    values: np.ndarray, weights: np.ndarray, lower: np.ndarray, higher: np.ndarray
) -> np.ndarray:
    """Minimise sum(weights × (fit - values)²), subject to `fit[lower] <= fit[higher]`.

    `values`, `weights` and the returned fit have shape (n,). `lower` and `higher` are indices into
    them, of shape (n_pairs,). The constraints hold exactly, with no rounding error.
    """
    fit, members = values.copy(), np.arange(len(values))
    group = np.zeros(len(values), np.int64)
    # Each division bounds the fit of one part from below, and that of the other from above.
    low, high = np.full(len(values), -np.inf), np.full(len(values), np.inf)
    while True:
        # A value in no remaining pair is finished. `members` keeps the indices of the others.
        is_paired = np.zeros(len(members), bool)
        is_paired[lower] = is_paired[higher] = True
        alone = members[~is_paired]
        fit[alone] = values[alone].clip(low[alone], high[alone])
        if not len(lower):
            return fit
        place = is_paired.cumsum() - 1
        members, lower, higher = members[is_paired], place[lower], place[higher]
        _, first, group = np.unique(group[is_paired], return_index=True, return_inverse=True)
        own, weight = values[members], weights[members]
        # Measuring from one of the group's own values keeps the mean of equal values exact.
        offsets = own - own[first][group]
        shift = (np.bincount(group, weight * offsets) / np.bincount(group, weight))[group]
        mean = (own[first][group] + shift).clip(low[members], high[members])
        excess = weight * (offsets - shift)
        total = np.bincount(group, np.abs(excess))
        shares = excess / np.where(total > 0, total, 1)[group]
        is_above = _heaviest_upper_set(np.rint(shares * _FLOW_UNITS), lower, higher)
        is_divided = np.bincount(group, shares * is_above) > _ROUNDING
        is_divided = (is_divided & (np.bincount(group, ~is_above) > 0))[group]
        # A group that is not divided gets its mean as both bounds, which pools it.
        low[members] = np.where(is_above | ~is_divided, mean, low[members])
        high[members] = np.where(~is_above | ~is_divided, mean, high[members])
        group = 2 * group + is_above
        is_open = is_divided[lower] & (group[lower] == group[higher])
        lower, higher = lower[is_open], higher[is_open]


def _heaviest_upper_set(excess: np.ndarray, lower: np.ndarray, higher: np.ndarray) -> np.ndarray:
    """Mark the upper set whose total excess is greatest.

    An upper set that contains `lower[i]` also contains `higher[i]`. A value's excess is its weight
    × (value - group mean), scaled to an integer. This is the maximum closure problem: let positive
    excess flow along the pairs to negative excess, and take the vertices that can then reach no
    negative excess.
    """
    n_vertices, n_pairs = len(excess), len(lower)
    tails = np.concatenate([lower, higher])
    order = tails.argsort(kind="stable")
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    # Each pair is an arc of unbounded capacity from lower to higher, with an empty reverse arc.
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
