"""Building a `Fitted` from the parsed JSON of a saved model, and checking it on the way.

The compiled kernels do not check array bounds, so a damaged file must be stopped here. This checks
the type and range of each value, that every index points at something, and that the nodes form a
tree. A failed check raises `Damaged`. A missing key or a value of the wrong type may simply raise
KeyError, TypeError or the like, which `loading.py` also reports as damage.

`saved` is the JSON of the part being decoded, and `entries` is the list of nodes or rules.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from math import inf
from typing import Any, get_args

import numpy as np

from gaintree.language import N_, _
from gaintree.model.cautions import Caution, CautionKind, Range
from gaintree.model.column import Column, Kind
from gaintree.model.condition import CategorySet, Condition, Interval
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.learners import LEARNERS
from gaintree.model.notes import Note, note_from_english
from gaintree.model.outcomes import ClassOutcomes, MeanOutcomes, Outcomes
from gaintree.model.ragged import owners, starts_of
from gaintree.model.schema import Appearance, Schema
from gaintree.model.storage.saving import POLICY_WORDS
from gaintree.model.tree import BLEND, LEAF, STOP, Tree
from gaintree.options.reading import Task

_POLICIES = {word: policy for policy, word in POLICY_WORDS.items()}
_LARGEST, LARGEST_FLOAT = 1e141, np.finfo(np.float64).max  # the first can still be squared
_LEAST_POSITIVE = 5e-324
_SECONDS = {"date": (-62_135_596_800, 253_402_300_799), "time": (0, 86_400)}  # years 1 to 9999


class Damaged(Exception):
    """The file is not a valid model. The message says why, and `loading.py` translates it."""


def _require(is_valid: Any, problem: str) -> None:
    if not is_valid:
        raise Damaged(problem)


def _list_of(items: Any, *types: type) -> Any:
    """Return `items`, which must be a list of exactly these types. So a bool is not an int."""
    _require(
        type(items) is list and set(map(type, items)) <= set(types),
        N_("a list contains an item of the wrong type"),
    )
    return items


def numbers_in(items: Any, least: float = -inf, most: float = _LARGEST) -> np.ndarray:
    """A list of numbers as a float64 array. Each must have x >= `least` and |x| <= `most`."""
    numbers = np.array(_list_of(items, int, float), np.float64)
    _require(
        (np.abs(numbers) <= most).all() and (numbers >= least).all(), N_("a number is out of range")
    )
    return numbers


def _indices(items: Any, limit: np.ndarray | int, problem: str) -> np.ndarray:
    """A list of integers as an int32 array. Each must have 0 <= i < `limit`.

    `limit` is one number, or one per item. `problem` is the message if an item is out of range.
    """
    indices = np.array(_list_of(items, int), np.int64)
    _require(((indices >= 0) & (indices < limit)).all(), problem)
    return indices.astype(np.int32)


def _ragged(lists: list[Any]) -> tuple[np.ndarray, list[Any]]:
    """Flatten a list of lists. Returns where each starts, as in `ragged.py`, and all the items."""
    lengths = np.fromiter(map(len, _list_of(lists, list)), np.int64, len(lists))
    return starts_of(lengths), list(chain.from_iterable(lists))


def _each_increases(start: np.ndarray, items: np.ndarray) -> bool:
    """Whether the items strictly increase within each of the lists that `start` marks out."""
    return bool(((np.diff(items) > 0) | (np.diff(owners(start)) > 0)).all())


def decoded(saved: dict[str, Any]) -> Fitted:
    """The model that a whole file describes."""
    columns, target = (
        tuple(map(_column, _list_of(saved["columns"], dict))),
        _column(saved["target"]),
    )
    names = tuple(_list_of(saved["source_names"], str))
    extras = tuple((role, _column(each)) for role, each in saved.get("extras", {}).items())
    schema = Schema(columns, target, names, _appearance(saved.get("appearance", {})), extras)
    _require(len(schema.index_of) == len(columns), N_("two columns share a name"))
    _require(
        set(schema.index_of) <= set(schema.source_names), N_("a column is not in source_names")
    )
    _require(
        target.kind == "number" or (target.kind == "category" and target.categories),
        N_("it has no classes"),
    )
    _require(
        schema.task in get_args(Task) and schema.target_kind.has_classes == target.has_categories,
        N_("the task is unknown"),
    )
    kind = schema.target_kind
    if kind.n_details or kind.has_exposure:
        _require(schema.companion_role, N_("a column's description is invalid"))
    algorithm, costs = saved["algorithm"], saved["costs"]
    _require(
        algorithm in tuple(LEARNERS) and type(saved["options"]) is dict,
        N_("the learner is unknown"),
    )
    learner = LEARNERS[algorithm].with_options(saved["options"])
    _require(
        schema.classes or not saved["options"].get("class_weight"),
        N_("the class weight factors are invalid"),
    )
    entries = _list_of(saved["rules" if learner.is_rule_list else "nodes"], dict)
    _require(
        entries and [e["id"] for e in entries] == list(range(len(entries))),
        N_("the node or rule ids are missing or out of order"),
    )
    outcomes = _outcomes(schema, entries)
    if costs is not None:
        costs = _matrix(costs, len(schema.classes), len(schema.classes))
    shape = (_rule_list if learner.is_rule_list else _tree)(schema, entries, outcomes)
    notes = tuple(_note(schema, each) for each in _list_of(saved["notes"], str, dict))
    positive, factors = saved.get("positive"), saved.get("class_factors")
    kept_positive = saved.get("kept_positive")
    for code in (positive, kept_positive):
        if code is not None:
            _indices([code], len(schema.classes), N_("a class is out of range"))
    if factors is not None:
        factors = numbers_in(factors, 0)
        _require(len(factors) == len(schema.classes), N_("the class weight factors are invalid"))
    fitted = Fitted(schema, shape, learner, saved["options"], costs, notes, positive, factors)
    _require(np.isfinite(fitted.observed.weight).all(), N_("the class weight factors are invalid"))
    cautions = tuple(_caution(schema, each) for each in _list_of(saved.get("cautions", []), dict))
    ranges = _ranges(schema, saved.get("ranges", {}))
    _require(
        ranges.keys() <= set(fitted.used_columns),
        N_("a range is stored for a column that the model does not use"),
    )
    for name, direction in (fitted.options.get("monotone") or {}).items():
        is_valid = name in schema.index_of and direction in (-1, 1)
        _require(is_valid, N_("a monotone constraint is invalid"))
    if fitted.min_rate is not None:
        numbers_in([fitted.min_rate], 0, 1)
    if (cutoff := saved.get("cutoff")) is not None:
        numbers_in([cutoff], 0, 2)
        _require(
            positive is not None and costs is None,
            N_("a cut-off has no positive class, or is combined with costs"),
        )
    (rows_per_observation,) = numbers_in([saved.get("rows_per_observation", 1)], 1).tolist()
    (weight_unit,) = numbers_in([saved.get("weight_unit", 1)], _LEAST_POSITIVE).tolist()
    has_counts, is_edited = _list_of([saved.get(k, False) for k in ("has_counts", "edited")], bool)
    return replace(
        fitted,
        kept_positive=kept_positive,
        cautions=cautions,
        has_counts=has_counts,
        cutoff=cutoff,
        rows_per_observation=rows_per_observation,
        weight_unit=weight_unit,
        ranges=ranges,
        is_edited=is_edited,
        set_answers=_set_answers(fitted, saved.get("answers", {})),
    )


def _note(schema: Schema, saved: Any) -> Note:
    """A note from its code and values or, in formats 1 and 2, from its English sentence."""
    if isinstance(saved, str):
        return note_from_english(saved)
    values = dict(zip(saved, _list_of([*saved.values()], str), strict=True))
    note = Note(values.pop("code"), values)
    note.text(schema.target_kind)  # which fails if the code is unknown, or a value is missing
    return note


def _set_answers(fitted: Fitted, saved: dict[str, Any]) -> dict[int, float]:
    """The predictions that a person set, by leaf."""
    tree, schema, given = fitted.shape, fitted.schema, list(saved.values())
    if not given:
        return {}
    if not isinstance(tree, Tree) or tree.blends:
        raise Damaged(N_("predictions were set by hand in a model that does not support that"))
    nodes = _indices(list(map(int, saved)), tree.n_nodes, N_("a node is out of range"))
    _require(
        not tree.n_children[nodes].any(),
        N_("a node that is not a leaf has a prediction set by hand"),
    )
    n_classes = len(schema.classes)
    answers = numbers_in(given)
    if n_classes:
        answers = _indices(given, n_classes, N_("a class is out of range"))
    return dict(zip(nodes.tolist(), answers.tolist(), strict=True))


def _caution(schema: Schema, saved: dict[str, Any]) -> Caution:
    _require(saved["kind"] in get_args(CautionKind), N_("a caution's kind is unknown"))
    if saved["kind"] == "subjects":  # its column need not be a predictor
        return Caution("subjects", dict(schema.extras)["subjects"].name)
    keys = ("column", "partner") if saved["kind"] == "pair" else ("column",)
    return Caution(saved["kind"], *(schema.columns[schema.index_of[saved[k]]].name for k in keys))


def _ranges(schema: Schema, saved: dict[str, Any]) -> dict[int, Range]:
    ranges = {}
    for name, entry in saved.items():
        column = schema.columns[schema.index_of[name]]
        low, high = _threshold(column, entry["low"]), _threshold(column, entry["high"])
        (step,) = numbers_in([entry["step"]], 0, 86_400).tolist()
        _require(low <= high and not column.has_categories, N_("a range does not fit its column"))
        (precision,) = _list_of([entry.get("precision", "")], str)
        ranges[schema.index_of[name]] = Range(low, high, step, precision)
    return ranges


def _appearance(saved: dict[str, Any]) -> Appearance:
    has_header, separator = saved.get("has_header"), saved.get("separator")
    # Format 2 holds the rows themselves, of which only the number is kept.
    n_subheaders = saved.get("n_subheaders", len(_list_of(saved.get("subheaders", []), list)))
    _require(
        type(has_header) in (bool, type(None))
        and type(n_subheaders) is int
        and (separator is None or (type(separator) is str and len(separator) == 1)),
        N_("the description of the training file's layout is invalid"),
    )
    return Appearance(has_header, separator, n_subheaders, saved.get("is_literal") is True)


def _matrix(rows: Any, height: int, width: int, least: float = 0) -> np.ndarray:
    """A list of lists of numbers, none below `least`, as an array of shape (height, width)."""
    start, items = _ragged(rows)
    _require(
        len(rows) == height > 0 and (np.diff(start) == width).all(),
        N_("a matrix has the wrong shape"),
    )
    return numbers_in(items, least).reshape(height, width)


def _column(saved: dict[str, Any]) -> Column:
    categories = _list_of(saved.get("levels", []), str, int, float, bool, dict)
    categories = tuple(
        float(category["float"]) if type(category) is dict else category for category in categories
    )
    bins, reading = numbers_in(saved.get("bins", []), most=LARGEST_FLOAT), saved.get("reading", {})
    name, kind, ordered = saved["name"], saved["kind"], saved.get("ordered", False)
    task = saved.get("task", "")
    _require(kind in get_args(Kind), N_("a column's kind is unknown"))
    _require(
        type(name) is type(task) is str and type(ordered) is bool,
        N_("a column's description is invalid"),
    )
    _list_of(list(reading.values()), str, bool)
    texts = {
        key: tuple(_list_of(saved.get(key, []), str)) for key in ("missing_values", "spellings")
    }
    times = numbers_in(saved.get("curve_times", []), 0)
    _require(
        (np.diff(times) > 0).all() and bool(len(times)) == (task == "survival"),
        N_("a column's description is invalid"),
    )
    column = Column(name, kind, categories, ordered, tuple(bins.tolist()), reading, **texts)  # type: ignore[arg-type]
    column = replace(column, task=task, curve_times=tuple(times.tolist()))
    distinct = {(type(category), category) for category in categories if category == category}
    _require(
        len(distinct) == len(categories) * column.has_categories,
        _("the categories of {name!r} are invalid").format(name=name),
    )
    n_bins = len(categories) - 1 if kind == "binned" else 0
    _require(
        len(bins) == n_bins and (np.diff(bins) > 0).all(),
        _("the bins of {name!r} are invalid").format(name=name),
    )
    return column


def _outcomes(schema: Schema, entries: Sequence[dict[str, Any]]) -> Outcomes:
    """The training statistics of every node or rule."""

    def field(name: str) -> list[Any]:
        return [entry[name] for entry in entries]

    rows, n_classes = numbers_in(field("rows"), 0), len(schema.classes)
    is_shrunk = any("estimate" in entry for entry in entries)
    if not n_classes:
        weight = numbers_in(field("weight"), _LEAST_POSITIVE)
        errors = numbers_in(field("errors"), 0, LARGEST_FLOAT)
        estimates = numbers_in(field("estimate")) if is_shrunk else None
        width = schema.target_kind.n_details
        details = _matrix(field("details"), len(entries), width, -inf) if width else None
        return MeanOutcomes(rows, weight, numbers_in(field("mean")), errors, estimates, details)
    start, classes = _ragged(field("classes"))
    weights_start, amounts = _ragged(field("weights"))
    _require(
        np.diff(start).all() and (start == weights_start).all(),
        N_("a node's classes and weights do not match"),
    )
    codes = _indices(classes, n_classes, N_("a class is out of range"))
    _require(_each_increases(start, codes), N_("a node's classes are out of order"))
    estimates = _matrix(field("estimate"), len(entries), n_classes) if is_shrunk else None
    _require(
        estimates is None or np.allclose(estimates.sum(axis=1), 1),
        N_("a node's probabilities do not sum to 1"),
    )
    return ClassOutcomes(
        n_classes, rows, start, codes, numbers_in(amounts, _LEAST_POSITIVE), estimates
    )


def _threshold(column: Column, saved: Any) -> float:
    """A finite number to compare with a column. For a date or a time, it must be a valid one."""
    least, most = _SECONDS.get(column.kind, (-inf, inf))
    is_number = type(saved) in (int, float) and -inf < saved < inf
    _require(is_number and least <= saved <= most, N_("a threshold is out of range"))
    return float(saved)


def _policy(saved: Any, n_children: int) -> int:
    """Where a missing, absent or unseen value goes: a branch's number, STOP or BLEND."""
    if type(saved) is str:
        return _POLICIES[saved]
    _require(type(saved) is int and 0 <= saved < n_children, N_("a branch is out of range"))
    return int(saved)


def _tree(schema: Schema, entries: Sequence[dict[str, Any]], outcomes: Outcomes) -> Tree:
    """The tree's arrays. The nodes must be breadth first, and some value must reach each branch."""
    start, children = _ragged([entry.get("children", []) for entry in entries])
    n_children = np.diff(start).astype(np.int32)
    children_ids = _indices(children, len(entries), N_("a child is out of range"))
    _require(
        np.array_equal(children_ids, np.arange(1, len(entries)))
        and (children_ids > owners(start)).all(),
        N_("its nodes do not form a tree: there is a cycle, or a node is shared or unreachable"),
    )
    # The three rows of `policies` become `missing_to`, `absent_to` and `unseen_to`.
    column, threshold = np.full(len(entries), LEAF, np.int32), np.full(len(entries), np.nan)
    policies, saw_missing = np.full((3, len(entries)), STOP, np.int32), np.zeros(len(entries), bool)
    for node, (entry, count) in enumerate(zip(entries, n_children.tolist(), strict=True)):
        _require(
            ("column" in entry) == (count > 0) and count != 1, N_("a split lacks its branches")
        )
        if count:
            column[node] = index = schema.index_of[entry["column"]]
            tested, saw_missing[node] = schema.columns[index], entry["saw_missing"] is True
            policies[0, node] = missing_to = _policy(entry["missing"], count)
            _require(
                bool(entry.get("levels")) == tested.has_categories,
                N_("a split does not match the type of its column"),
            )
            if tested.has_categories:
                policies[1:, node] = [_policy(entry[key], count) for key in ("absent", "unseen")]
                unreached = set(range(count)).difference(entry["branches"], [missing_to])
            else:
                tests_only_missing = entry["threshold"] is None
                threshold[node] = (
                    inf if tests_only_missing else _threshold(tested, entry["threshold"])
                )
                unreached = set(range(count)).difference(
                    [0, missing_to], [] if tests_only_missing else [1]
                )
            _require(not unreached, N_("no value leads to one of the branches"))
    category_start, categories = _ragged([entry.get("levels", []) for entry in entries])
    branch_start, branches = _ragged([entry.get("branches", []) for entry in entries])
    _require(
        (category_start == branch_start).all(), N_("a split's categories and branches do not match")
    )
    node_of = owners(category_start)
    n_categories = np.array([*(len(column.categories) for column in schema.columns), 0])
    codes = _indices(categories, n_categories[column[node_of]], N_("a category is out of range"))
    _require(_each_increases(category_start, codes), N_("a split's categories are out of order"))
    category_branch = _indices(branches, n_children[node_of], N_("a branch is out of range"))
    missing, absent, unseen = policies
    splits = column, n_children, threshold, category_start, codes, category_branch
    tree = Tree(*splits, missing, absent, unseen, saw_missing, outcomes)
    _require(
        BLEND not in absent and (schema.classes or not tree.blends),
        N_("a split sends rows down every branch where that is not allowed"),
    )
    # A split weighs what its children do together, or more if some rows can stop at it.
    below = np.bincount(tree.parent[1:], outcomes.weight[1:], tree.n_nodes)
    adds_up = np.isclose(below, outcomes.weight, rtol=1e-3, atol=0) | (n_children == 0)
    may_stop = (missing == STOP) | (np.isnan(threshold) & (np.minimum(absent, unseen) == STOP))
    adds_up |= may_stop & (policies != BLEND).all(axis=0) & (below < outcomes.weight)
    _require(adds_up.all(), N_("a node's weight is not the sum of its branches' weights"))
    return tree


def _rule_list(schema: Schema, entries: Sequence[dict[str, Any]], outcomes: Outcomes) -> RuleList:
    if not isinstance(outcomes, ClassOutcomes):
        raise Damaged(N_("a rule list needs classes"))
    rules = tuple(
        tuple(_condition(schema, saved) for saved in _list_of(entry["conditions"], dict))
        for entry in entries
    )
    _require(all(rules[:-1]) and not rules[-1], N_("only the last rule may be without conditions"))
    return RuleList(rules, outcomes)


def _condition(schema: Schema, saved: dict[str, Any]) -> Condition:
    index = schema.index_of[saved["column"]]
    column = schema.columns[index]
    if column.has_categories:
        categories = _indices(
            saved["levels"], len(column.categories), N_("a category is out of range")
        )
        _require(len(categories), N_("a condition has no categories"))
        return CategorySet(index, frozenset(categories.tolist()))
    low = _threshold(column, saved["above"]) if "above" in saved else -inf
    high = _threshold(column, saved["at_most"]) if "at_most" in saved else inf
    _require(low < high, N_("a condition's interval is empty"))
    return Interval(index, low, high)
