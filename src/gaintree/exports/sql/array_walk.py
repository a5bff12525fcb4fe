"""A walk for Spark, where each row carries the array of the nodes that it has reached.

Spark 3 has no recursive queries, and its planner needs time and memory exponential in the length of
a chain of joins. This needs no join at all. The tables are JSON, which it parses much faster than
SQL.
"""

from collections import defaultdict
from collections.abc import Iterable
from math import isinf

from gaintree.exports.sql.cleaning import SOURCE
from gaintree.exports.sql.dialects import indented
from gaintree.exports.sql.values import SqlValues
from gaintree.exports.sql.walk_tables import (
    HEAVINESS,
    LEAST_SHARE,
    REFUSED,
    WalkTables,
    step_factor,
)
from gaintree.model.outcomes import CLASS_TIE
from gaintree.model.tree import Tree

_STEP = (
    "NAMED_STRUCT('input', {inputs}[INT(line[0])], 'low', line[1], 'high', line[2],\n"
    "    'next_node', INT(line[3]), 'if_within', line[4], 'if_missing', line[5])"
)


def array_query(
    values: SqlValues, tree: Tree, table: str, outputs: list[str], with_node: bool
) -> str:
    """`outputs` names the prediction, then any probabilities, then the node if asked."""
    fitted, tables = values.fitted, WalkTables(values, tree)
    inputs, reached, parts, totals, best = (
        values.prefix + name for name in ("inputs", "reached", "parts", "totals", "best")
    )
    coded = indented(",\n".join(f"DOUBLE({reader.coded()})" for reader in values.readers.values()))
    ends = _by_node((end.node, repr([*end[1:]]), "") for end in tables.ends())
    views = [
        "-- Every input as a number. Each category has a code, and an unseen category is -2.",
        _named(inputs, f"ARRAY(\n{coded}\n)"),
        "-- The row's share of each node where it ends. Each node has a list of steps:",
        "-- [input, low, high, next_node, if_within, if_missing]. The row moves on with its",
        "-- share times if_within, if low < input <= high; or times if_missing. null is no bound.",
        _named(reached, _walk(values, tables, inputs)),
        "-- Each node's prediction, as a list of [class, rate, merit]. A regression uses rate.",
        _named(
            parts,
            f"FLATTEN(TRANSFORM({reached}, here -> TRANSFORM({ends}[here.node],\n"
            "  line -> NAMED_STRUCT('class', line[0], 'rate', here.share * line[1],\n"
            "    'merit', here.share * line[2]))))",
        ),
    ]

    def total(field: str, code: object) -> str:
        added = f"IF(part.class = {code}, part.{field}, 0D)"
        return f"AGGREGATE({parts}, 0D, (total, part) -> total + {added})"

    choice = ""
    if values.has_classes:
        codes = f"SEQUENCE(0, {len(values.classes) - 1})"
        views.append(_named(totals, f"TRANSFORM({codes}, code -> {total('merit', 'code')})"))
        views.append(_named(best, f"ARRAY_MAX({totals}) - {CLASS_TIE}"))
        choice = f"ARRAY_POSITION(TRANSFORM({totals}, total -> total >= {best}), TRUE) - 1"
        if (positive := fitted.named_positive) is not None:  # it wins ties
            choice = f"IF({totals}[{positive}] >= {best}, {positive}, {choice})"
    results = [values.walked_prediction(choice, total("rate", 0))]
    results += [total("rate", code) for code in range(len(outputs) - 1 - with_node)]
    if with_node:
        nodes = _by_node((node.node, repr([*node[1:]]), "") for node in tables.nodes())
        heaviest = f"{values.prefix}heaviest"
        views += [
            "-- The end node with the row's largest share. The highest precedence breaks ties.",
            "-- Each has [precedence, id].",
            _named(
                heaviest,
                f"ARRAY_MAX(TRANSFORM({reached}, here -> NAMED_STRUCT(\n"
                f"  'share', {HEAVINESS.format('here.share')}, 'line', {nodes}[here.node][0])))",
            ),
        ]
        results.append(f"INT({heaviest}.line[1])")
    is_refused = f"EXISTS({parts}, part -> part.class = {REFUSED})"
    results = [f"IF({is_refused}, NULL, {result})" for result in results]
    added = "".join(f",\n  {r} AS {name}" for r, name in zip(results, outputs, strict=True))
    return "\n".join(["SELECT", f"  {SOURCE}.*{added}", f"FROM {table} AS {SOURCE}", *views])


def _named(name: str, value: str) -> str:
    """Unlike an alias, this keeps the planner from copying the value to each use of it."""
    return f"LATERAL VIEW EXPLODE(ARRAY({value})) {name}_view AS {name}"


def _walk(values: SqlValues, tables: WalkTables, inputs: str) -> str:
    steps = _by_node(
        (
            step.node,
            f"[{step.tested}, {_bound(step.low, -1)}, {_bound(step.high, 1)}, {step.next_node}, "
            f"{step.if_within}, {step.if_missing}]",
            step.note and f" {values.dialect.comment(step.note)}",
        )
        for step in tables.steps
    )
    return (
        f"AGGREGATE(SEQUENCE(1, {tables.tree.depth}),\n"
        "ARRAY(NAMED_STRUCT('node', 0, 'share', 1D)),\n"
        "(earlier, depth) -> FLATTEN(TRANSFORM(earlier, here -> COALESCE(FILTER(TRANSFORM(\n"
        f"  TRANSFORM(GET({steps}, here.node),\n  line -> {_STEP.format(inputs=inputs)}),\n"
        "  step -> NAMED_STRUCT('node', step.next_node, 'share', here.share * "
        f"{step_factor('step.input', 'step.')})\n"
        f"), next -> next.share > {LEAST_SHARE}), ARRAY(here)))))"
    )


def _bound(number: float, side: int) -> str:
    if not isinf(number):
        return repr(number)
    return "null" if number * side > 0 else f'"{"-" * (number < 0)}Infinity"'


def _by_node(items: Iterable[tuple[int, str, str]]) -> str:
    """An array with each node's items, or null. An item is a node, its JSON and a comment."""
    found = defaultdict(list)
    for node, item, comment in items:
        found[node].append((item, comment))
    lines, start, last = [], "[", max(found)
    for node in range(last + 1):
        start += "[" if node in found else "null, "
        for number, (item, comment) in enumerate(found.get(node, ()), 1):
            end = ", " if number < len(found[node]) else "], " if node < last else "]]"
            lines.append(f"    '{start}{item}{end}'{comment}\n")
            start = ""
    return f"FROM_JSON(\n{''.join(lines)}  , 'ARRAY<ARRAY<ARRAY<DOUBLE>>>')"
