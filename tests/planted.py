"""Seeded tables with a known structure, for the tests and the benchmark of the default learner.

Each function takes a random generator and a number of rows, and returns a frame whose target is
the last column, `y`.
"""

import numpy as np
import polars as pl


def _uniform(random, n_rows, n_columns):
    return dict(zip("abcdefgh", random.random((n_columns, n_rows)), strict=False))


def _flag(random, n_rows, share):
    return random.permutation(n_rows) < round(share * n_rows)


def rare_threshold(random, n_rows):
    """One threshold separates a class of 0.3% of the rows."""
    columns = _uniform(random, n_rows, 6)
    return pl.DataFrame(columns | {"y": columns["a"] < 0.003})


def pure_group(random, n_rows):
    """A flag on 0.5% of the rows is always positive, beside one strong effect."""
    columns, flag = _uniform(random, n_rows, 6), _flag(random, n_rows, 0.005)
    labels = random.random(n_rows) < np.where(columns["a"] > 0.5, 0.7, 0.2)
    return pl.DataFrame(columns | {"flag": flag, "y": labels | flag})


def pure_third_class(random, n_rows):
    """A corner with 1% of the rows is a class of its own, beside a noisy split."""
    columns = _uniform(random, n_rows, 6)
    usual = np.where(random.random(n_rows) < np.where(columns["c"] > 0.5, 0.75, 0.25), "p", "q")
    is_rare = (columns["a"] > 0.9) & (columns["b"] < 0.1)
    return pl.DataFrame(columns | {"y": np.where(is_rare, "rare", usual)})


def xor_of_numbers(random, n_rows):
    """XOR of two columns, with 5% of the labels flipped and six columns of noise."""
    columns = _uniform(random, n_rows, 8)
    truth = (columns["c"] > 0.5) ^ (columns["f"] > 0.5)
    return pl.DataFrame(columns | {"y": truth ^ (random.random(n_rows) < 0.05)})


def xor_of_flags(random, n_rows):
    """The same, where the two columns are flags."""
    return xor_of_numbers(random, n_rows).with_columns(pl.col("c", "f") > 0.5)


def noise(random, n_rows):
    """The labels have nothing to do with the columns."""
    return pl.DataFrame(_uniform(random, n_rows, 8) | {"y": random.random(n_rows) < 0.3})


def noise_and_flag(random, n_rows):
    """A flag on 1% of the rows is always positive, and all else is noise."""
    columns, flag = _uniform(random, n_rows, 8), _flag(random, n_rows, 0.01)
    return pl.DataFrame(columns | {"flag": flag, "y": (random.random(n_rows) < 0.2) | flag})


def weak_effects(random, n_rows):
    """Three columns add up under much noise, so a larger table supports a larger tree."""
    columns = _uniform(random, n_rows, 6)
    rate = 0.1 + 0.3 * columns["a"] + 0.2 * columns["b"] + 0.1 * columns["c"]
    return pl.DataFrame(columns | {"y": random.random(n_rows) < rate})


TABLES = {
    table.__name__: table
    for table in (
        rare_threshold,
        pure_group,
        pure_third_class,
        xor_of_numbers,
        xor_of_flags,
        noise,
        noise_and_flag,
        weak_effects,
    )
}
