"""A model as one SELECT that returns a table's columns and then its predictions."""

import re
from functools import partial

from gaintree.errors import GaintreeError, notify
from gaintree.exports.predicates import rates_at
from gaintree.exports.sql.array_walk import array_query
from gaintree.exports.sql.case import case_lines, filled, unanimous
from gaintree.exports.sql.cell_text import UNREADABLE
from gaintree.exports.sql.cleaning import SOURCE
from gaintree.exports.sql.dialects import Dialect, dialect_named, finished, indented
from gaintree.exports.sql.join_walk import Walk
from gaintree.exports.sql.values import Definition, SqlValues
from gaintree.exports.text import heading
from gaintree.language import _
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import category_text
from gaintree.model.tree import Tree

_MAX_COPIED_NODES = 50_000


def as_sql(fitted: Fitted, dialect: str, table: str, proba: bool, node: bool, column: str) -> str:
    """A query without a closing semicolon, so that it can stand in a view or a subquery."""
    engine, shape = dialect_named(dialect), fitted.shape
    if proba:
        fitted.target_kind.require_classes(
            _("Only a model that predicts classes has probabilities. Leave out proba.")
        )
    values, table = SqlValues(fitted, engine), _table_name(table, engine)
    outputs = _output_names(fitted, engine, column, proba, node)
    if not isinstance(shape, Tree) or not _needs_walk(shape, engine, len(outputs)):
        query = _case_query(values, table, outputs, with_node=node)
    elif engine.walk == "arrays":
        query = array_query(values, shape, table, outputs, with_node=node)
    else:
        query = Walk(values, shape, with_node=node).query(table, outputs)
    # The comment is inside, since some tools look at a query's first word.
    first, rest = query.split("\n", 1)
    if any(map(values.can_be_unreadable, values.readers)):
        remark = f"{UNREADABLE} stands for text that cannot be read. A row that needs it gets NULL."
        rest = f"  {engine.comment(remark)}\n{rest}"
    query = finished(f"{first} {engine.comment(heading(fitted))}\n{rest}\n")
    if (size := len(query.encode(errors="replace"))) > engine.max_length:
        message = _(
            "This query has {size:,} bytes, and {dialect} takes at most {most:,}. Fit a smaller "
            "model, with max_leaves or max_depth; or leave out proba and node."
        )
        raise GaintreeError(message.format(size=size, dialect=engine.name, most=engine.max_length))
    return query


def _needs_walk(tree: Tree, dialect: Dialect, n_outputs: int) -> bool:
    """Each output needs its own copy of a CASE, while one walk gives them all."""
    copied = n_outputs * tree.n_nodes
    is_too_long = dialect.max_case_nodes is not None and copied > dialect.max_case_nodes
    return tree.blends or is_too_long or (n_outputs > 3 and copied > _MAX_COPIED_NODES)


def _table_name(table: str, dialect: Dialect) -> str:
    """Dots part a schema from its table. Snowflake keeps plain names in capitals."""
    parts = table.split(".")
    if not all(parts):
        message = _("table must be a name such as orders or sales.orders; got {table!r}.")
        raise GaintreeError(message.format(table=table))
    if dialect.name == "snowflake":
        parts = [p.upper() if re.fullmatch(r"\w+", p, re.ASCII) else p for p in parts]
    return ".".join(map(dialect.quoted, parts))


def _output_names(
    fitted: Fitted, dialect: Dialect, column: str, proba: bool, node: bool
) -> list[str]:
    """Names that differ, in any case, from each other and from the training table's."""
    wanted = [column] + [f"probability_{category_text(c)}" for c in fitted.schema.classes if proba]
    taken, names = {name.casefold() for name in fitted.schema.source_names}, []
    for name in map(dialect.fitting, wanted + ["node"] * node):
        free, number = name, 1
        while free.casefold() in taken:
            number += 1
            free = f"{name}_{number}"
        if free != name:
            message = _("The name {name!r} is taken, so the query calls that column {free!r}.")
            notify(message.format(name=name, free=free))
        taken.add(free.casefold())
        names.append(free)
    # Unquoted, these follow each engine's own rule on case.
    return [name if name in ("prediction", "node") else dialect.quoted(name) for name in names]


def _expressions(values: SqlValues, n_probabilities: int, with_node: bool) -> list[str]:
    """The prediction, then any probabilities, then the node."""
    fitted, dialect = values.fitted, values.dialect
    settled = unanimous(fitted)
    as_double = partial("CAST({0} AS {double})".format, double=dialect.double)
    lines = case_lines(values, settled)
    expressions = [values.typed(filled(lines, values.prediction_at))]
    if settled and (n_probabilities or with_node):
        lines = case_lines(values)
    if n_probabilities:
        ends = [node for _text, node in lines if node is not None]
        rates = dict(zip(ends, rates_at(fitted, ends), strict=True))

        def rate(code: int, node: int) -> str:
            return dialect.real(rates[node].get(code, 0.0))

        expressions += [as_double(filled(lines, partial(rate, k))) for k in range(n_probabilities)]
    return expressions + ([filled(lines, str)] if with_node else [])


def _json_row(named: list[Definition]) -> str:
    """MariaDB has no LATERAL. The patch drops nulls, which MySQL 8.0.20 would read as "null"."""
    cells = ",\n".join(f"'v{place}', {each.value}" for place, each in enumerate(named))
    paths = ",\n".join(f"{name} {type} PATH '$.v{at}'" for at, (name, _v, type) in enumerate(named))
    return (
        f"JSON_TABLE(JSON_MERGE_PATCH('{{}}', JSON_OBJECT(\n{indented(cells)}\n)), "
        f"'$' COLUMNS (\n{indented(paths)}\n))"
    )


def _case_query(values: SqlValues, table: str, outputs: list[str], with_node: bool) -> str:
    expressions = _expressions(values, len(outputs) - 1 - with_node, with_node)
    values.drop_untested()  # splits whose branches all predict the same class are left out
    scope = values.dialect.scope
    star, source = f"{SOURCE}.*", f"{table} AS {SOURCE}"
    if named := values.definitions():
        cleaning = indented(",\n".join(f"{each.value} AS {each.name}" for each in named))
        if scope == "subquery":
            expressions = [
                f"(SELECT {expression}\nFROM (SELECT\n{cleaning}\n))" for expression in expressions
            ]
        elif scope == "lateral":
            # Without OFFSET, PostgreSQL would clean a value again at every test of it.
            once = "OFFSET 0" * (values.dialect.name == "postgres")
            source += f"\nCROSS JOIN LATERAL (SELECT\n{cleaning}\n{once}) AS cleaned"
        elif scope == "json":
            source += f"\nCROSS JOIN {_json_row(named)} AS cleaned"
        else:
            star = f"* {scope} ({', '.join(each.name for each in named)})"
            source = f"(SELECT\n  *,\n{cleaning}\nFROM {source}) AS cleaned"
    added = [f"{e} AS {name}" for e, name in zip(expressions, outputs, strict=True)]
    return "SELECT\n" + indented(",\n".join([star, *added])) + f"\nFROM {source}"
