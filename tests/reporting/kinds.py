"""A table for each kind of target that has a companion, and slow twins of their figures."""

from importlib.resources import files

import numpy as np
import polars as pl


def campaign(n_rows=3000):
    """Mail helps the young, and puts off the loyal."""
    random = np.random.default_rng(0)
    age, mailed = random.integers(18, 80, n_rows), random.integers(2, size=n_rows)
    segment = random.choice(["new", "loyal", "lapsed"], n_rows)
    chance = 0.25 + mailed * (0.3 * (age < 40) - 0.15 * (segment == "loyal"))
    bought = np.where(random.random(n_rows) < chance, "yes", "no")
    return pl.DataFrame({"age": age, "segment": segment, "mailed": mailed, "bought": bought})


def example(name):
    return pl.read_csv((files("gaintree") / "examples" / f"{name}.csv").read_bytes())


KINDS = {
    "rate": (example("insurance"), {"exposure": "holders"}),
    "survival": (
        example("relapse").with_columns(pl.col("relapsed") == "yes"),
        {"event": "relapsed"},
    ),
    "uplift": (campaign(), {"treatment": "mailed"}),
}


def kaplan_meier(rows, times):
    """The curve of some rows of `relapse`, and the two edges of its log-log band, at the times."""
    days, relapsed = rows["days"].to_numpy(), rows["relapsed"].to_numpy()
    found = []
    for time in times:
        share, variance = 1.0, 0.0
        for day in np.unique(days[(relapsed == 1) & (days <= time)]):
            at_risk, events = (days >= day).sum(), relapsed[days == day].sum()
            share *= 1 - events / at_risk
            variance += events / at_risk / (at_risk - events) if events < at_risk else 0
        power = np.exp(1.96 * variance**0.5 / -np.log(share)) if 0 < share < 1 else 1
        found.append((share, share**power, share ** (1 / power)))
    return np.transpose(found)


def assert_draws_curve(line, band, rows, times):
    """`line` and `band` are in any units. The line starts at time 0 with 100%, and `band` is an
    outline that runs along the upper edge and back along the lower."""
    share, low, high = kaplan_meier(rows, times)
    assert share[-1] < 1
    (left, top), (right, bottom) = line[0], line[-1]
    height = (top - bottom) / (1 - share[-1])
    for points, expected in ((line, share), (band[: len(times)], high), (band[::-1], low)):
        x, y = np.transpose(points[: len(times)])
        np.testing.assert_allclose((x - left) / (right - left), times / times[-1], atol=0.004)
        np.testing.assert_allclose(1 - (top - y) / height, expected, atol=0.006)
    return abs(height)
