"""How large a model should be, given its loss on held-out rows at each price per leaf.

The usual rule, the smallest tree within a standard error of the best, prunes small tables too
hard and large ones hardly at all. Here size is charged by its logarithm: each doubling must buy a
set share of the loss, whatever the number of rows.
"""

import math

import numpy as np

from gaintree.learn.settings import Settings

ERROR_RATE_CHARGE = 0.037
"""Times the root of the best error rate: the charge for a model e times as large."""
RELATIVE_CHARGE = 0.03
"""The same for squared error or log loss, as a share of a lone leaf's."""

_LOWEST_PRICE = 0.125
_USUAL_PRICE = 0.5
_PULL_TO_USUAL = 0.1


def thrift(settings: Settings) -> float:
    """A user who sets a limit has said what size is worth, so size is then nearly free."""
    return 1.0 if settings.max_leaves is None else 0.1


def prices_up_to(highest: float) -> np.ndarray:
    """Zero, then steps of a factor √2 until `highest` is passed."""
    n_steps = math.ceil(2 * math.log2(max(highest, 1.0) / _LOWEST_PRICE)) + 2
    return np.concatenate([[0.0], _LOWEST_PRICE * np.sqrt(2) ** np.arange(n_steps)])


def _smoothed(losses: np.ndarray) -> np.ndarray:
    """Validation is noisy, so each price borrows from its neighbours."""
    return np.convolve(np.pad(losses, 1, mode="edge"), [0.25, 0.5, 0.25], mode="valid")


def _last_least(scores: np.ndarray) -> int:
    return int((scores <= scores.min() + 1e-12).nonzero()[0][-1])


def best_by_error_rate(
    prices: np.ndarray, rates: np.ndarray, sizes: np.ndarray, n_rows: int, charge: float
) -> int:
    """The place of the best price. Where few rows leave the rates unsure, a usual price wins."""
    rates = _smoothed(rates)
    least = min(rates.min() + 1 / n_rows, 0.5)
    distance = np.log(np.maximum(prices, _LOWEST_PRICE * 0.7) / _USUAL_PRICE)
    doubt = _PULL_TO_USUAL * math.sqrt(least * (1 - least) / n_rows) * np.minimum(distance**2, 9)
    return _last_least(rates + charge * math.sqrt(least) * np.log(sizes) + doubt)


def best_by_relative_loss(losses: np.ndarray, sizes: np.ndarray, charge: float) -> int:
    """The place of the best price, where the last price leaves a lone leaf."""
    shares = _smoothed(losses) / (losses[-1] or 1.0)
    return _last_least(shares + charge * math.sqrt(max(shares.min(), 0.0)) * np.log(sizes))
