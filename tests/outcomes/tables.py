"""Simulated tables for rates, survival and uplift, in which x and plan carry the signal."""

import numpy as np
import polars as pl

OPTIONS = {
    "rate": {"exposure": "years"},
    "survival": {"event": "left"},
    "uplift": {"treatment": "mailed"},
}


def table_for(task, n_rows=3000, seed=0):
    rng = np.random.default_rng(seed)
    x, plan = rng.normal(size=n_rows).round(2), rng.choice(["basic", "家庭", "o'pro"], n_rows)
    table = pl.DataFrame({"x": x, "plan": plan, "noise": rng.integers(0, 50, n_rows)})
    level = np.exp(1.2 * (x > 0) - 0.9 * (plan == "basic"))
    if task == "rate":
        years = rng.uniform(0.1, 3, n_rows).round(2)
        return table.with_columns(years=years, y=rng.poisson(0.3 * years * level))
    if task == "survival":
        life, end = rng.exponential(20 / level), rng.uniform(0, 60, n_rows)
        return table.with_columns(left=life < end, y=np.ceil(np.minimum(life, end)))
    mailed = rng.random(n_rows) < 0.4
    bought = rng.random(n_rows) < 0.15 + 0.2 * (plan == "basic") + 0.4 * mailed * (x > 0)
    return table.with_columns(mailed=np.where(mailed, "yes", "no"), y=np.where(bought, "yes", "no"))
