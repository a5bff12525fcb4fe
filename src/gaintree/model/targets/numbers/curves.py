"""Kaplan-Meier curves for the nodes of a tree, kept at a few round times.

    S(t) = product over the event times u <= t of (1 - events at u / rows still at risk at u)
    variance of log S(t) = sum over the same times of events / (at risk * (at risk - events))

A full curve steps at each row's own time, which a saved model must not reveal. So a curve is kept
only at the `curve_times`, where it is exact, and is taken as straight between them.
"""

from collections.abc import Callable

import numpy as np

from gaintree.model.targets.intervals import Z95

MOST_TIMES, EVENTS_PER_STEP = 50, 5
_MOST_STEPS, _MOST_CELLS = 4096, 1 << 22
"""Beyond so many event times, or so many nodes × times, neighbouring times count as tied."""


def curve_times(time: np.ndarray, event: np.ndarray) -> tuple[float, ...]:
    """0, some quantiles of the event times, and the end of follow-up, each of two digits."""
    at_events = time[event > 0]
    n_steps = min(len(at_events) // EVENTS_PER_STEP, MOST_TIMES - 2)
    inner = np.quantile(at_events, np.arange(1, n_steps + 1) / n_steps) if n_steps else []
    ends = np.append(inner, time.max()).clip(1e-200)
    units = 10 ** (np.floor(np.log10(ends)) - 1)
    rounded_up = np.ceil(ends / units - 1e-9) * units
    return tuple(sorted({0.0, *(float(f"{end:.2g}") for end in rounded_up if end > 1e-199)}))


def kaplan_meier(
    times: np.ndarray,
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    nodes: np.ndarray,
    n_nodes: int,
    sum_up: Callable[[np.ndarray], np.ndarray],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The full curves: their steps, and then S and the variance of log S after each step.

    The steps rise from 0, and the other two arrays have the shape (n_nodes, n_steps).
    `rows` holds each row's time, event and weight, and `nodes` the node at which it ends.
    """
    time, event, weights = rows
    steps, most = np.unique(time[event > 0]), min(_MOST_STEPS, _MOST_CELLS // n_nodes + 1)
    steps = steps[:: len(steps) // most + 1]
    edges = np.union1d(steps, np.nextafter(times, np.inf))
    width = len(edges) + 1
    keys = nodes * np.int64(width) + edges.searchsorted(time, side="right")
    events, leaving = (
        sum_up(np.bincount(keys, each, n_nodes * width).reshape(n_nodes, width))
        for each in (weights * event, weights)
    )
    at_risk = leaving[:, ::-1].cumsum(axis=1)[:, ::-1].clip(1e-300)
    left = (at_risk - events).clip(0)
    variances = events / at_risk / np.where(left > 1e-9 * at_risk, left, np.inf)
    return np.append(0, edges), (left / at_risk).cumprod(axis=1), variances.cumsum(axis=1)


def band(curves: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A pointwise 95% band, by Greenwood's variance on the scale of log(-log S)."""
    hazards = -np.log(curves.clip(1e-12, 1 - 1e-12))
    factors = np.exp((Z95 * np.sqrt(variances.clip(0)) / hazards).clip(max=50))
    return curves**factors, curves ** (1 / factors)


def medians(steps: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """When each full curve falls to one half, to three digits; -1 if it never does."""
    is_reached = curves <= 0.5 + 1e-9
    rounded = [float(f"{time:.3g}") for time in steps[is_reached.argmax(axis=1)].tolist()]
    return np.where(is_reached[:, -1], rounded, -1)
