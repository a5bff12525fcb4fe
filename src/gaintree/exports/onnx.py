"""A model as an ONNX graph: it finds the node that answers, then looks that node's answer up."""

import json
from functools import reduce
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np

from gaintree.errors import GaintreeError, import_extra
from gaintree.exports.predicates import Way, fork_at, passing_codes
from gaintree.exports.spellings import all_spellings
from gaintree.exports.text import heading
from gaintree.language import _
from gaintree.model.column import MISSING, UNSEEN, Column
from gaintree.model.condition import Condition, Interval
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.formatting import category_text
from gaintree.model.tree import Tree
from gaintree.version import __version__

_ML = "ai.onnx.ml"
_OPSETS, _IR_VERSION = {"": 21, _ML: 5}, 10
_AT_MOST, _MEMBER = 0, 6  # TreeEnsemble's BRANCH_LEQ and BRANCH_MEMBER
# Added to every code, so that the lowest is 1: ONNX's reference evaluator ends a set at a 0.
_CODE_SHIFT = 1 - UNSEEN
_MAX_CELLS = 200_000_000  # of probabilities; a file can hold 2 GB


class _Graph:
    """Operations in order. Its own values get names that no column has."""

    def __init__(self, taken: list[str]) -> None:
        self.onnx = import_extra("onnx", "onnx", _("Exporting to ONNX"))
        self.taken = set(taken)
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def _free(self, name: str) -> str:
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        return name

    def tensor(self, values: Any, name: str | None = None) -> Any:
        return self.onnx.numpy_helper.from_array(np.asarray(values), name)

    def add(self, op: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """An input is a value's name, or else a constant."""
        names = []
        for given in inputs:
            if not isinstance(given, str):
                self.constants.append(self.tensor(given, self._free(f"c{len(self.constants)}")))
            names.append(given if isinstance(given, str) else self.constants[-1].name)
        output = self._free(output or f"{op}{len(self.nodes)}")
        self.nodes.append(self.onnx.helper.make_node(op, names, [output], **attributes))
        return output

    def cast(self, value: str, dtype: type) -> str:
        return self.add("Cast", value, to=self._code(dtype))

    def declared(self, name: str, dtype: Any, *width: int) -> Any:
        return self.onnx.helper.make_tensor_value_info(name, self._code(dtype), ["rows", *width])

    def _code(self, dtype: Any) -> int:
        return self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def as_onnx(fitted: Fitted) -> bytes:
    """Inputs are rows by 1: text for a category, and a double for anything else."""
    shape, schema, outcomes = fitted.shape, fitted.schema, fitted.outcomes
    if isinstance(shape, Tree) and shape.blends:
        raise GaintreeError(
            _(
                "This tree blends a row with missing values over several branches, which ONNX "
                'cannot do. Fit with missing="largest" (--missing largest), or export the tree as '
                "code, SQL or PMML."
            )
        )
    if len(outcomes.rows) * len(schema.classes) > _MAX_CELLS:
        raise GaintreeError(
            _("This model is too large for an ONNX file. Fit with max_leaves (--max-leaves).")
        )
    # A model that tests nothing still needs an input, to tell how many rows there are.
    columns = {index: schema.columns[index] for index in fitted.used_columns}
    columns = columns or dict(enumerate(schema.columns[:1])) or {0: Column("rows", "number")}
    graph = _Graph([column.name for column in columns.values()])
    values = {index: _encoded(graph, column) for index, column in columns.items()}
    if not fitted.used_columns:
        rows = graph.add("Shape", values[0])
        nodes = graph.add("ConstantOfShape", rows, value=graph.tensor([0]))
    elif isinstance(shape, RuleList):
        nodes = _first_match(graph, fitted, shape, values)
    else:
        matrix = graph.add("Concat", *values.values(), axis=1)
        nodes = graph.cast(_ensemble(graph, fitted, shape, matrix), np.int64)
    nodes = graph.add("Reshape", nodes, [-1], output="node")
    answers = fitted.target_kind.decode(fitted.answers, _classes(fitted))
    outputs = [
        graph.declared(graph.add("Gather", answers, nodes, output="prediction"), answers.dtype)
    ]
    if fitted.target_kind.has_classes:
        name = graph.add("Gather", outcomes.probabilities(), nodes, output="probabilities")
        outputs.append(graph.declared(name, np.float64, outcomes.n_classes))
    inputs = [
        graph.declared(column.name, object if column.kind == "category" else np.float64, 1)
        for column in columns.values()
    ]
    helper = graph.onnx.helper
    model = helper.make_model(
        helper.make_graph(graph.nodes, "gaintree", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="gaintree",
        producer_version=__version__,
        doc_string=heading(fitted),
    )
    helper.set_model_props(model, {"classes": json.dumps(schema.classes, ensure_ascii=False)})
    return model.SerializeToString()


def _classes(fitted: Fitted) -> np.ndarray:
    """In their own type; mixed types become text."""
    classes = fitted.schema.class_array
    if classes.dtype != object:
        return classes
    return np.array(list(map(category_text, fitted.schema.classes)), object)


def _encoded(graph: _Graph, column: Column) -> str:
    """An input as the doubles that conditions test: itself, or its category's shifted code."""
    if column.kind == "category":
        known = all_spellings(column)
        codes = graph.add(
            "LabelEncoder",
            column.name,
            domain=_ML,
            keys_strings=list(known),
            values_int64s=[code + _CODE_SHIFT for code in known.values()],
            default_int64=UNSEEN + _CODE_SHIFT,
        )
        return graph.cast(codes, np.float64)
    value = column.name
    for number in column.missing_numbers:
        value = graph.add("Where", graph.add("Equal", value, number), nan, value)
    if column.kind == "binned":
        passed = graph.add("GreaterOrEqual", value, np.array(column.bins, np.float64))
        codes = graph.add("ReduceSum", graph.cast(passed, np.float64), [1])
        codes = graph.add("Where", graph.add("IsNaN", value), float(MISSING), codes)
        return graph.add("Add", codes, float(_CODE_SHIFT))
    return value


def _first_match(graph: _Graph, fitted: Fitted, rules: RuleList, values: dict[int, str]) -> str:
    def holds(condition: Condition) -> str:
        value = values[condition.column]
        if not isinstance(condition, Interval):
            codes = np.arange(UNSEEN, len(fitted.schema.columns[condition.column].categories))
            passes = np.append(False, condition.holds(codes))  # no shifted code is 0
            return graph.add("Gather", passes, graph.cast(value, np.int64))
        test = graph.add("LessOrEqual", value, condition.high)
        if condition.low > -inf:
            test = graph.add("And", test, graph.add("Greater", value, condition.low))
        return graph.add("Or", test, graph.add("IsNaN", value)) if condition.missing else test

    match: Any = len(rules.rules) - 1
    for number, rule in reversed(list(enumerate(rules.rules[:-1]))):
        test = reduce(lambda a, b: graph.add("And", a, b), map(holds, rule))
        match = graph.add("Where", test, number, match)
    return match


class _Test(NamedTuple):
    """One of TreeEnsemble's two-way tests."""

    column: int
    mode: int
    threshold: float = 0.0
    passes_nan: bool = False
    members: tuple[float, ...] = ()


def _next_test(fitted: Fitted, ways: list[Way]) -> tuple[_Test, list[Way], list[Way]]:
    """A test that parts a split's ways, with those that pass and those that fail."""
    if isinstance(low := ways[0].condition, Interval):
        if len(ways) == 3:  # missing values go their own way
            return _Test(low.column, _AT_MOST, inf), ways[:2], ways[2:]
        return _Test(low.column, _AT_MOST, low.high, low.missing), ways[:1], ways[1:]
    way = ways.pop()
    assert not isinstance(way.condition, Interval)
    runs = passing_codes(way.condition, fitted.schema.columns[low.column])
    members = [code + _CODE_SHIFT for first, last in runs for code in range(first, last + 1)]
    return _Test(low.column, _MEMBER, members=(*members, nan)), [way], ways


def _ways(fitted: Fitted, node: int) -> list[Way]:
    """The way that takes every other category comes first: it is left to last, with no list."""
    ways = fork_at(fitted, node).ways
    return sorted(ways, key=lambda way: getattr(way.condition, "barred", None) is None)


def _ensemble(graph: _Graph, fitted: Fitted, tree: Tree, matrix: str) -> str:
    """The tree as a TreeEnsemble, in which each leaf's weight is the id of a node.

    Tests are numbered depth first, the order in which ONNX's reference evaluator reads their sets.
    """
    tests: list[_Test] = []
    leaves: list[float] = []
    # By side and test: the number of the test or leaf that comes next, and whether it is a leaf.
    exits: dict[str, dict[int, tuple[int, int]]] = {"root": {}, "true": {}, "false": {}}
    waiting = [(0, _ways(fitted, 0), "root", 0)]
    while waiting:
        node, ways, side, above = waiting.pop()
        while len(ways) == 1 and ways[0].node != node and tree.n_children[ways[0].node]:
            node, ways = ways[0].node, _ways(fitted, ways[0].node)
        if len(ways) == 1:
            exits[side][above] = len(leaves), 1
            leaves.append(float(ways[0].node))
            continue
        test, passing, failing = _next_test(fitted, ways)
        exits[side][above] = len(tests), 0
        waiting += [(node, failing, "false", len(tests)), (node, passing, "true", len(tests))]
        tests.append(test)
    attributes: dict[str, Any] = {}
    for side in ("true", "false"):
        ids, are_leaves = zip(*map(exits[side].get, range(len(tests))), strict=True)
        attributes |= {f"nodes_{side}nodeids": ids, f"nodes_{side}leafs": are_leaves}
    if members := [member for test in tests for member in test.members]:
        attributes["membership_values"] = graph.tensor(np.array(members, np.float64))
    places = {index: place for place, index in enumerate(fitted.used_columns)}
    return graph.add(
        "TreeEnsemble",
        matrix,
        domain=_ML,
        n_targets=1,
        tree_roots=[0],
        nodes_featureids=[places[test.column] for test in tests],
        nodes_modes=graph.tensor(np.array([test.mode for test in tests], np.uint8)),
        nodes_splits=graph.tensor([test.threshold for test in tests]),
        nodes_missing_value_tracks_true=[int(test.passes_nan) for test in tests],
        leaf_targetids=[0] * len(leaves),
        leaf_weights=graph.tensor(leaves),
        **attributes,
    )
