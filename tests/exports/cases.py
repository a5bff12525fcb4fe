"""Models and the rows to score with them, each built once for all the exports."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import cache, partial

import numpy as np
import polars as pl

import gaintree as gt
from gaintree.model import learners
from gaintree.model.condition import entry_conditions, merge
from gaintree.model.fitted import RuleList
from gaintree.model.tree import BLEND

AWKWARD = [
    "a, b", "kid's", 'say "hi"', "back\\slash\\", "${x}", "*/ /* ??/", "</script><!--", "晴 😀",
    "two\nlines", "%s ? :a $1", "-- ;", "`tick`", "{{ x }} {0}", "\u202e\u2028\x1b[1m", "Aa", "AA",
]  # fmt: skip
NAMES = [
    'R&D <"k">',
    "select",
    "__proto__",
    "天气 */",
    "it's\\",
    "1st\nline",
    "source",
    "prediction",
]


def random_table(seed, n_rows, is_new=False):
    """Every kind of column, with gaps. New rows also hold levels that training never met."""
    rng = np.random.default_rng([seed, is_new])

    def column(name, choices, strangers=()):
        choices = [*choices, *strangers] if is_new else choices
        picks, gaps = rng.integers(len(choices), size=n_rows), rng.random(n_rows) < 0.12
        return pl.Series(
            name, [None if g else choices[p] for p, g in zip(picks, gaps, strict=True)]
        )

    shared = np.random.default_rng(seed)
    columns = [
        column("tenths", [i / 10 for i in range(-9, 9)], [float("nan"), float("inf"), -1e300]),
        column("fine", (shared.normal(size=40) * 10.0 ** shared.integers(-9, 12)).tolist()),
        column("whole", list(range(12))),
        column("colour", ["red", "green", "blue"], ["mauve", ""]),
        column("town", [f"t{i}" for i in range(40)], ["elsewhere"]),
        column("flag", [True, False]),
        column("grade", [1, 2, 5, 10], [7]),
        column("day", [date(2020, 1, 1) + timedelta(17 * i) for i in range(30)]),
        column("when", [datetime(1969, 12, 31, 23) + timedelta(0, 600.125 * i) for i in range(30)]),
        column("age", [0.7, 5.0, 18.0, 30.5, 65.0, 80.0]),
    ]
    # Half of the columns each add one to the label in their upper half, so every learner splits.
    ranks = [series.rank("dense").fill_null(0).to_numpy() for series in columns[seed % 2 :: 2]]
    signal = sum(rank > rank.max() / 2 for rank in ranks) + (rng.random(n_rows) < 0.25)
    return pl.DataFrame(columns).with_columns(y=np.clip(signal - 1, 0, 2))


def on_thresholds(model, table):
    """The table, with some numbers moved on to a threshold or to the double on either side."""
    shape, rng = model.fitted.shape, np.random.default_rng(0)
    for index, column in enumerate(model.fitted.schema.columns):
        if hasattr(shape, "rules"):
            tests = [c for rule in shape.rules for c in rule if c.column == index]
            cuts = np.array([getattr(c, end, np.nan) for c in tests for end in ("low", "high")])
        else:
            cuts = shape.threshold[shape.column == index]
        cuts = np.array([*cuts[np.isfinite(cuts)], *column.bins])
        cuts = cuts[cuts != 0]  # engines differ on the subnormal doubles beside zero
        if column.kind in ("number", "binned") and len(cuts):
            near = np.concatenate([cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf)])
            moved = pl.Series(rng.choice(near, table.height))
            is_moved = pl.Series(rng.random(table.height) < 0.4)
            cells = moved.zip_with(is_moved, table[column.name].cast(pl.Float64))
            table = table.with_columns(cells.alias(column.name))
    return table


LEARNERS = {
    "compact": {},
    "id3": {"algorithm": "id3", "ignore": ["town"]},
    "id3-towns": {"algorithm": "id3", "first_split": "flag"},
    "c45": {"algorithm": "c45", "prune": False, "ignore": ["town"]},
    "c45-towns": {"algorithm": "c45", "prune": False, "first_split": "age"},
    "c45-costs": {"algorithm": "c45", "costs": {(0, 1): 4, (2, 0): 2.5}, "confidence": 0.9},
    "c45-largest": {"algorithm": "c45", "prune": False, "missing": "largest", "first_split": "age"},
    "cart": {"algorithm": "cart"},
    "cart-costs": {"algorithm": "cart", "max_depth": 5, "costs": {(0, 1): 4}},
    "cart-regression": {"algorithm": "cart", "task": "regression", "min_samples_leaf": 3},
    "compact-regression": {"task": "regression"},
    "rules": {"algorithm": "rules"},
}


@cache
def random_case(name):
    seed = list(LEARNERS).index(name)
    options = {"categorical": ["grade"], "bins": {"age": [0.7, 18, 65]}, **LEARNERS[name]}
    model = gt.fit(random_table(seed, 250), "y", **options)
    return model, on_thresholds(model, random_table(seed, 300, is_new=True))


def _small(x, labels, new=None, **options):
    table = pl.DataFrame({"x": x, "y": list(labels)})
    model = gt.fit(table, "y", **{"algorithm": "cart", **options})
    return model, table if new is None else pl.DataFrame({"x": new})


def _awkward(algorithm):
    rng = np.random.default_rng(1)
    cells = {name: rng.choice(AWKWARD[2 * i : 2 * i + 3], 200) for i, name in enumerate(NAMES)}
    table = pl.DataFrame({**cells, "coding: */ y\\": rng.choice(AWKWARD[:10], 200)})
    model = gt.fit(table, algorithm=algorithm, categorical=table.columns, min_samples_leaf=1)
    assert model.used_columns == NAMES
    return model, table.with_columns(
        pl.col(NAMES[0]).shift(), pl.col(NAMES[-1]).str.replace("AA", "aA")
    )


def blending(model):
    """The same splits with C4.5's way with gaps. C4.5 itself would not grow such trees."""
    tree = model.fitted.shape
    fate = np.where(tree.n_children > 0, BLEND, tree.missing_to).astype(tree.missing_to.dtype)
    return gt.Model(replace(model.fitted, shape=replace(tree, missing_to=fate, unseen_to=fate)))


@cache
def chain(depth, blends=False):
    """Each leaf holds two rows, and hangs from one long chain."""
    x = np.arange(2 * depth + 4, dtype=float)
    model, table = _small(x, "aabb" * (len(x) // 4), [*x[:: depth // 10], x[-1], x[-3], None])
    assert model.depth >= depth
    return blending(model) if blends else model, table


def _rule_list():
    """Every kind of condition, in rules that overlap: the last two tests of a tree's paths."""
    model, table = random_case("cart-costs")
    tree = model.fitted.shape
    leaves, entries = np.flatnonzero(tree.n_children == 0), entry_conditions(tree)
    paths = [merge(entries[node] for node in tree.path_to(leaf)[1:][-2:]) for leaf in leaves[1:]]
    rules = [tuple(condition._replace(missing=False) for condition in path) for path in paths]
    shape = RuleList((*rules, ()), tree.outcomes.take(leaves))
    return gt.Model(replace(model.fitted, shape=shape, learner=learners.LEARNERS["rules"])), table


def _absent_level(**options):
    """`r` is declared, and absent under g = u: there it stops, while an unseen level blends."""
    g, x, y = "uuuuuuuvvvvvvvv", "ppppqqqpqrrrrpq", "aaaabbbcccccccc"
    table = pl.DataFrame({"g": list(g), "x": list(x), "z": [0] * 15, "y": list(y)})
    model = gt.fit(table, algorithm="c45", first_split="g", **options)
    new = pl.DataFrame({"g": ["u", "v", "w", None]})
    return model, new.join(pl.DataFrame({"x": ["p", "q", "r", "s", None]}), how="cross")


_GAPS = [1, 1, 1, 9, 9, 9, None, None]
_DAYS = [f"2024-0{month}-01" for month in range(1, 7)]
_NARROW = pl.Series([0.1, 0.1, 0.1, 0.7, 0.7, 0.7], dtype=pl.Float32)
_TRUTHS = ["true", "false", "TRUE", "False", "", None]
_HOURS = [
    "0:10",
    "0:20",
    "8:08",
    "9:09",
    "12:05",
    "12:40",
    "17:00:00.5",
    "17:00:00.75",
    "23:00",
    "23:59",
]
_CLOCKS = [*_HOURS, "12:15 AM", "12:15 pm", "5:00:00.6 PM", "04:00", "24:00", "11:59am", "", None]
_MONTHS = ["1 month", "2 months", "9 months", "12 months", "36 months", "60 months"]
_CODES = [1.0, 2.0, 8.0, 9.0, 9.5, 999.0, 999.0, 999.0]
_SPECIAL = {
    **{
        f"times of day, {algorithm}": partial(
            _small, _HOURS * 3, "aabbaababb" * 3, _CLOCKS, algorithm=algorithm
        )
        for algorithm in ("cart", "c45", "rules")
    },
    "a named class wins ties": lambda: _small(
        [1, 1, 1, 5, 5, 9, 9, 9], "aaaabbbb", [1, 5, 9], max_depth=0, positive="b"
    ),
    "a named class wins blended ties": lambda: _small(
        [1, 1, 1, 9, 9, 9], "aaabbb", [1, 9, None], algorithm="c45", positive="b"
    ),
    "times as times": lambda: _small([time(h, 30, 0, 250 * h) for h in range(6, 12)], "aaabbb"),
    "units": lambda: _small(_MONTHS, "aabbcc", [*_MONTHS, "10.5 Months", " 30month", "7", None]),
    "units, blended": lambda: _small(_MONTHS, "aaabbb", [*_MONTHS, None], algorithm="c45"),
    "units left off": lambda: _small(
        ["5万元", "6万元", "70万元", "80万元"], "aabb", [6.0, 70.0, None]
    ),
    "units in bins": lambda: _small(["1K", "2K", "8K", "9K"], "aabb", bins={"x": [5]}),
    "a missing number": lambda: _small(_CODES, "aabbbaaa", missing_values=[999]),
    "a missing number in bins": lambda: _small(
        _CODES, "aabbbaaa", missing_values=999, bins={"x": [5]}
    ),
    "a missing numeric category": lambda: _small(
        _CODES, "abbbbaaa", missing_values=999, categorical="x"
    ),
    "a missing word": lambda: _small(
        ["1", "2", "8", "9", "9", "tbd"], "aabbba", missing_values="tbd"
    ),
    "question marks": lambda: _small(list("ppqqq???"), "aabbbaaa", list("pq?r")),
    "on the threshold": lambda: _small([1, 1, 1, 3, 3, 3], "aaabbb", [1, 2, 3]),
    "gaps": lambda: _small(_GAPS, "aaabbbbb"),
    "gaps in a branch": lambda: _small(_GAPS, "aaabbbcc", algorithm="id3"),
    "a blend that ties": lambda: _small(_GAPS[:6], "bbbaaa", _GAPS, algorithm="c45"),
    "missing is the signal": lambda: _small([1, 2, 3, 4, None, None], "aaaabb"),
    "infinities": lambda: _small([-np.inf, -np.inf, 0, 0, np.inf, np.inf], "aabbcc"),
    "large numbers": lambda: _small(range(1700000001, 1700000007), "aaabbb", numeric=["x"]),
    "small numbers": lambda: _small([i * 1e-7 for i in range(1, 7)], "aaabbb", algorithm="c45"),
    "float32": lambda: _small([0.1] * 3 + [0.7] * 3, "aaabbb", _NARROW, algorithm="c45"),
    "numbers as text": lambda: _small([1, 2, 3, 10, 20, 30], "aaabbb", ["2", "10", "9.5", None]),
    "dates as text": lambda: _small(_DAYS, "aaabbb", algorithm="c45", missing="largest"),
    "booleans as text": lambda: _small([True, True, False], "aab", _TRUTHS, algorithm="id3"),
    "text as booleans": lambda: _small(
        pl.Series(["TRUE", "FALSE"] * 2, dtype=pl.Enum(["TRUE", "FALSE"])), "abab", [True, False]
    ),
    "type drift": lambda: _small(["1", "2"] * 3, "ababab", [1.0, 2.0, 3.0], categorical=["x"]),
    "fractional levels": lambda: _small([1e-7, 1e-5, 2.5] * 2, "abcabc", categorical=["x"]),
    "boolean labels": lambda: _small([1, 2, 3, 4], [True, True, False, False]),
    "fractional labels": lambda: _small([1, 2, 3, 4], [0.1, 0.1, 2.0, 2.0], task="classification"),
    "one row": lambda: _small([1], "a", [1, 2, None]),
    "one class": lambda: _small([1, 2, 3], "aaa", algorithm="c45"),
    "one number": lambda: _small([1, 2, 3], [2.0] * 3, task="regression"),
    "no rules": lambda: _small([1, 2, 3], "aaa", algorithm="rules"),
    "overlapping conditions": _rule_list,
    "absent level": _absent_level,
    "absent level, no blend": lambda: _absent_level(missing="largest"),
    "awkward text": lambda: _awkward("cart"),
    "awkward text, blended": lambda: _awkward("c45"),
    "depth 200": lambda: chain(200),
    "depth 200, blended": lambda: chain(200, blends=True),
}
SPECIAL = list(_SPECIAL)


@cache
def special_case(name):
    return _SPECIAL[name]()
