"""Simulated campaigns over the columns of real tables, so that the true effect is known."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tests import shared_data

TABLES = ("adult", "bank-marketing", "telco-churn", "AER-CPS1988", "diamonds", "cal-housing")
SHAPES = ("one group", "two steps", "smooth", "with the base rate")


class Campaign(NamedTuple):
    columns: pl.DataFrame
    treated: np.ndarray
    outcome: np.ndarray
    effect: np.ndarray
    """Each row's chance of the outcome if it is treated, less its chance if it is not."""


def campaign(name: str, shape: str, n_rows: int, treated_share: float, seed: int) -> Campaign:
    """Rows drawn from a table. A `shape` that is not in SHAPES gives one effect for all."""
    random = np.random.default_rng(seed)
    columns = shared_data.table(name)[:, :-1]
    columns = columns.sample(min(n_rows, len(columns)), shuffle=True, seed=seed)
    scores = []  # each column as a score from -1 to 1; categories come in a random order
    for column in columns:
        values = column.to_physical().fill_null(0).to_numpy()
        if column.dtype == pl.Enum:
            values = random.permutation(values.max() + 1)[values]
        ranks = pl.Series(values).rank().to_numpy() / len(values) * 2 - 1
        if ranks.std() > 0.4:
            scores.append(ranks)
    a, b, c, d = (scores[at] for at in random.permutation(len(scores))[:4])
    odds = random.uniform(-2, -0.5) + c + 0.7 * d + 0.5 * a
    base = 1 / (1 + np.exp(-odds))
    effect = {
        "one group": 0.15 * (a > np.median(a) - 1e-9 * (np.median(a) == a.max())),
        "two steps": 0.2 * ((a > 0) & (b > 0)) - 0.08 * (a < -0.3),
        "smooth": 0.04 + 0.08 * a + 0.05 * b,
        "with the base rate": 1 / (1 + np.exp(-odds - 0.5 - 0.5 * b)) - base,
    }.get(shape, 0.05)
    effect = (base + effect).clip(0, 1) - base
    treated = random.random(len(columns)) < treated_share
    return Campaign(columns, treated, random.random(len(columns)) < base + treated * effect, effect)
