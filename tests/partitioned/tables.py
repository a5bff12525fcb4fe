"""Tables for these tests, and ways to cut them up."""

from itertools import pairwise

import numpy as np
import pandas as pd

LIMIT = "400KB"
"""Some hundreds of rows fit, so several levels are grown from counts."""


def mixed(n_rows=6000, seed=0, n_classes=3):
    """Every kind of column, with missing values, and few enough values that no bin merges two."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "amount": random.normal(size=n_rows).round(2),
            "count": random.integers(0, 40, n_rows),
            "narrow": random.random(n_rows).round(1).astype(np.float32),
            "town": random.choice(["北京", "Lyon", "Oslo", "Pune", "Quito"], n_rows),
            "size": pd.Categorical(random.choice(list("SML"), n_rows), list("SMLX"), ordered=True),
            "member": random.random(n_rows) < 0.4,
            "day": np.datetime64("2024-01-01") + random.integers(0, 300, n_rows).astype("m8[D]"),
        }
    )
    score = (
        frame["amount"]
        + frame["count"] / 20
        + frame["town"].isin(["Lyon", "Pune"]) * frame["narrow"] * 2
        + frame["size"].cat.codes * frame["member"]
        + frame["day"].dt.month / 8
        + random.normal(size=n_rows) / 2
    )
    for name in ("amount", "town", "size"):
        frame[name] = frame[name].mask(random.random(n_rows) < 0.08)
    frame["y"] = (
        pd.qcut(score, n_classes, list("abcdefg")[:n_classes]).astype(str) if n_classes else score
    )
    return frame


def continuous(n_rows, seed=0):
    random = np.random.default_rng(seed)
    values = random.normal(size=(n_rows, 4))
    score = values[:, 0] + values[:, 1] * values[:, 2] + random.normal(size=n_rows) / 4
    return pd.DataFrame(values, columns=list("abcd")).assign(y=score > 0)


def as_folder(frame, folder, cuts=(0.1, 0.1, 0.55)):
    """By default, one of the files is empty."""
    folder.mkdir()
    bounds = [0, *(int(cut * len(frame)) for cut in cuts), len(frame)]
    for number, (start, stop) in enumerate(pairwise(bounds)):
        frame.iloc[start:stop].to_parquet(folder / f"part-{number}.parquet", index=False)
    return folder


def assert_same_model(found, expected):
    assert found.fitted.schema == expected.fitted.schema
    ours, theirs = found.fitted.shape, expected.fitted.shape
    for name, value in vars(theirs).items():
        if isinstance(value, np.ndarray):
            np.testing.assert_array_equal(getattr(ours, name), value, name)
    for name, value in vars(theirs.outcomes).items():
        if isinstance(value, np.ndarray):
            np.testing.assert_allclose(
                getattr(ours.outcomes, name), value, 1e-9, 1e-9, err_msg=name
            )
