"""A query that walks a tree by joining the rows to its tables, recursively where it can."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from math import inf

from gaintree.errors import GaintreeError
from gaintree.exports.sql.cleaning import SOURCE
from gaintree.exports.sql.dialects import indented
from gaintree.exports.sql.values import SqlValues
from gaintree.exports.sql.walk_tables import (
    HEAVINESS,
    LEAST_SHARE,
    REFUSED,
    BranchRow,
    End,
    EndNode,
    WalkTables,
    step_factor,
)
from gaintree.language import _
from gaintree.model.outcomes import CLASS_TIE
from gaintree.model.tree import Tree

_MAX_COLUMNS = 900  # engines allow about 1,600 in a SELECT, and 1,000 terms in a row of ANDs
_SQLITE_LIST = 2000  # it misjudges the size of a much longer VALUES, and then builds no index
_SNOWFLAKE_LIST = 200_000  # the most that it allows
_POSITION, _KEY = "gt_position", "gt_key"
_WHOLE_COLUMNS = {"tested", "next_node", "class_code", *EndNode._fields}

Row = tuple[list[str], str]
"""A table's literals, and a note on them."""

_FIRST_RATE = "gt_answers.p0"


class Walk:
    def __init__(self, values: SqlValues, tree: Tree, with_node: bool) -> None:
        self.values, self.tree, self.with_node = values, tree, with_node
        self.fitted, self.dialect = values.fitted, values.dialect
        self.coded = {
            f"input_{place}": reader.coded() for place, reader in enumerate(values.readers.values())
        }
        # Rows have no key. Where numbering them can be hidden from the result, that is done, and
        # keeps their order. Elsewhere each distinct set of inputs is scored, and joined back.
        self.is_numbered = self.dialect.name in ("duckdb", "postgres")
        self.keys = self._keys()
        """What tells rows apart, by name."""
        self.carried = self.keys | self.coded

    def _keys(self) -> dict[str, str]:
        if self.is_numbered:
            return {_POSITION: _POSITION}
        inputs = indented(",\n".join(self.coded.values()))
        if self.dialect.name == "bigquery":  # it cannot partition by doubles
            return {_KEY: f"TO_JSON_STRING(STRUCT(\n{inputs}\n))"}
        if self.dialect.name == "mysql":  # an index has at most 16 columns
            return {_KEY: f"CAST(UNHEX(SHA2(JSON_ARRAY(\n{inputs}\n), 256)) AS BINARY(32))"}
        return self.coded

    def query(self, table: str, outputs: list[str]) -> str:
        """`outputs` names the prediction, then any probabilities, then the node if asked."""
        self._check(len(outputs))
        dialect = self.dialect
        source, star = self._source(table)
        n_probabilities = len(outputs) - 1 - self.with_node
        tables, real = WalkTables(self.values, self.tree), cache(dialect.real)
        ends = [([str(n), str(code), real(p), real(m)], "") for n, code, p, m in tables.ends()]
        nodes = [([*map(str, node)], "") for node in tables.nodes()] if self.with_node else []
        # So far above any precedence that ROUND parts the two. Not every engine has FLOOR.
        score_step = 4 * len(nodes)
        inputs = [f"{value} AS {name}" for name, value in self.carried.items()]
        parts = [
            *([f"gt_numbered AS MATERIALIZED ({self._numbering(table)})"] * self.is_numbered),
            "-- Every input as a number. Each category has a code, and an unseen category is -2.\n"
            f"gt_inputs AS (\n  SELECT{'' if self.is_numbered else ' DISTINCT'}\n"
            + indented(",\n".join(inputs), "    ")
            + f"\n  FROM {source}\n)",
            "-- A row at `node` moves to `next_node` with its share times `if_within`, if\n"
            "-- low < input <= high; or times `if_missing`. NULL is no bound. A branch that\n"
            "-- takes a share of unseen categories has a second line for them.\n"
            + ",\n".join(self._walks(tables.steps)),
            "-- The prediction of each node where a row can end: class probabilities or a number.\n"
            + self._table("gt_ends", End._fields, ends),
        ]
        if self.with_node:
            parts.append(
                "-- A row's node is the end node with its largest share; ties go to the highest\n"
                "-- precedence. `heaviest` packs both in one number, so that MAX finds it.\n"
                + self._table("gt_nodes", EndNode._fields, nodes)
            )
        prediction = self.values.walked_prediction("gt_answers.choice", _FIRST_RATE)
        parts += self._totals(max(n_probabilities, int(prediction == _FIRST_RATE)), score_step)
        results = [prediction]
        results += [f"gt_answers.p{code}" for code in range(n_probabilities)]
        results += ["gt_nodes.node_id"] * self.with_node
        added = "".join(f",\n  {r} AS {name}" for r, name in zip(results, outputs, strict=True))
        if self.is_numbered:
            joint = f"USING ({_POSITION})"
        else:
            same = "{0} = {1}" if _KEY in self.keys else dialect.same
            matches = [same.format(f"gt_answers.{n}", f"({v})") for n, v in self.keys.items()]
            joint = "ON\n" + indented("\nAND ".join(matches), "  ")
        if self.with_node:
            heaviest = "gt_answers.heaviest"
            joint += "\nLEFT JOIN gt_nodes ON gt_nodes.precedence = "
            joint += f"{heaviest} - ROUND({heaviest} / {score_step}) * {score_step}"
        if self.is_numbered:
            joint += f"\nORDER BY {_POSITION}"
        return (
            f"WITH{' RECURSIVE' * (dialect.walk == 'recursion')}\n" + ",\n".join(parts) + "\n"
            f"SELECT\n  {star}{added}\nFROM {source}\nLEFT JOIN gt_answers {joint}"
        )

    def _check(self, n_outputs: int) -> None:
        most, depth = self.dialect.max_steps, self.tree.depth
        advice = _('Fit with a smaller max_depth, or with missing="largest"; or leave out proba.')
        if most is not None and depth > most:
            message = _(
                "This query follows the tree one level at a time, which {dialect} can do only to "
                "depth {most}, but this tree's depth is {depth:,}. {advice}"
            )
            raise GaintreeError(
                message.format(dialect=self.dialect.name, most=most, depth=depth, advice=advice)
            )
        if len(self.coded) + n_outputs > _MAX_COLUMNS:
            message = _(
                "This query would need more than {most} columns: {count:,} that the tree uses, "
                "plus the results. {advice}"
            )
            raise GaintreeError(
                message.format(most=_MAX_COLUMNS, count=len(self.coded), advice=advice)
            )

    def _numbering(self, table: str) -> str:
        row = "*" if self.dialect.name == "duckdb" else "gt_table AS gt_row"
        return f"SELECT {row}, ROW_NUMBER() OVER () AS {_POSITION} FROM {table} AS gt_table"

    def _source(self, table: str) -> tuple[str, str]:
        """A FROM clause for the user's rows, and how to select their own columns."""
        if not self.is_numbered:
            return f"{table} AS {SOURCE}", f"{SOURCE}.*"
        if self.dialect.name == "duckdb":
            return f"gt_numbered AS {SOURCE}", f"{SOURCE}.* EXCLUDE ({_POSITION})"
        return f"gt_numbered CROSS JOIN LATERAL (SELECT (gt_row).*) AS {SOURCE}", f"{SOURCE}.*"

    def _steps(self, name: str, steps: Iterable[BranchRow]) -> str:
        real, rows = cache(self.dialect.real), []
        for node, tested, low, high, next_node, if_within, if_missing, note in steps:
            cells = [str(node), str(tested), "NULL" if low == -inf else real(low)]
            cells += ["NULL" if high == inf else real(high), str(next_node)]
            rows.append(([*cells, real(if_within), real(if_missing)], note))
        return self._table(name, BranchRow._fields[:-1], rows)

    def _table(self, name: str, columns: tuple[str, ...], rows: list[Row]) -> str:
        dialect, first = self.dialect, rows[0][0]
        for place, column in enumerate(columns):  # the first row settles the types
            if column not in _WHOLE_COLUMNS:
                first[place] = f"CAST({first[place]} AS {dialect.double})"
        size = {
            "sqlite": max(_SQLITE_LIST, len(rows) // 400),  # a UNION may have 500 parts
            "snowflake": _SNOWFLAKE_LIST,
        }.get(dialect.name, len(rows))
        if len(rows) > size:
            lists = (
                self._listed(rows[start : start + size]) for start in range(0, len(rows), size)
            )
            union = "\nUNION ALL ".join(f"SELECT * FROM (VALUES\n{text}\n)" for text in lists)
            stored = "MATERIALIZED " * (dialect.name == "sqlite")
            return f"{name} ({', '.join(columns)}) AS {stored}({union})"
        whole = "INT64" if dialect.name == "bigquery" else "INTEGER"
        types = [f"{c} {whole if c in _WHOLE_COLUMNS else dialect.double}" for c in columns]
        return dialect.values.format(
            name=name,
            columns=", ".join(columns),
            typed=", ".join(types),
            paths=",\n".join(f"  {typed} PATH '$[{place}]'" for place, typed in enumerate(types)),
            rows=self._listed(rows),
            count=len(rows),
        )

    def _listed(self, rows: list[Row]) -> str:
        return "\n".join(
            f"  {self.dialect.row.format(', '.join(cells))}{',' * (number < len(rows))}"
            + (note and f" {self.dialect.comment(note)}")
            for number, (cells, note) in enumerate(rows, 1)
        )

    def _walks(self, steps: list[BranchRow]) -> Iterator[str]:
        """The steps, and each row's share of each node that it reaches."""
        carried = ", ".join(self.carried)
        cases = " ".join(f"WHEN {place} THEN {name}" for place, name in enumerate(self.coded))
        factor = step_factor(f"CASE tested {cases} END")
        root = "0::INTEGER" if self.dialect.name == "snowflake" else "0"  # else it has one digit
        start = f"SELECT {carried}, {root} AS node, CAST(1 AS {self.dialect.double}) AS part"
        if self.dialect.walk == "recursion":
            yield self._steps("gt_steps", steps)
            yield (
                f"gt_walk ({carried}, node, part) AS (\n  {start} FROM gt_inputs\n  UNION ALL\n"
                f"  SELECT {carried}, next_node, part * {factor}\n"
                "  FROM gt_walk JOIN gt_steps ON gt_steps.node = gt_walk.node\n"
                f"  WHERE part > {LEAST_SHARE} AND {factor} > 0\n)"
            )
            return
        # A table to each depth, since BigQuery plans a table anew wherever it is named.
        depths, earlier = dict(self.tree.walk()), f"({start} FROM gt_inputs)"
        for depth, group in groupby(steps, lambda step: depths[step.node] + 1):
            name = "gt_walk" if depth == self.tree.depth else f"gt_depth_{depth}"
            yield self._steps(f"gt_steps_{depth}", group)
            yield (
                f"{name} AS (\n  SELECT {carried}, COALESCE(next_node, here.node) AS node,\n"
                f"  part * CASE WHEN next_node IS NULL THEN 1 ELSE {factor} END AS part\n"
                f"  FROM {earlier} AS here\n"
                f"  LEFT JOIN gt_steps_{depth} AS step ON step.node = here.node\n"
                f"  WHERE next_node IS NULL OR {factor} > 0\n)"
            )
            earlier = name

    def _totals(self, n_probabilities: int, score_step: int) -> Iterator[str]:
        key = ", ".join(self.keys)
        score = f"{HEAVINESS.format('part')} * {score_step} + precedence"
        heaviest = f",\n    MAX({score}) AS heaviest" * self.with_node
        nodes = "  JOIN gt_nodes ON gt_nodes.node = gt_walk.node\n" * self.with_node
        yield (
            f"gt_totals AS (\n  SELECT {key}, class_code,\n"
            f"    SUM(part * rate) AS probability, SUM(part * merit) AS total{heaviest}\n"
            f"  FROM gt_walk JOIN gt_ends ON gt_ends.node = gt_walk.node\n{nodes}"
            f"  GROUP BY {key}, class_code\n)"
        )
        probabilities = "".join(
            f",\n    SUM(CASE WHEN class_code = {code} THEN probability ELSE 0 END) AS p{code}"
            for code in range(n_probabilities)
        )
        probabilities += ",\n    MAX(heaviest) AS heaviest" * self.with_node
        is_best, winner = f"total >= best - {CLASS_TIE}", "first"
        choice = f"MIN(CASE WHEN {is_best} THEN class_code END)"
        if (positive := self.fitted.named_positive) is not None:
            if_tied = f"MIN(CASE WHEN {is_best} AND class_code = {positive} THEN class_code END)"
            choice, winner = (
                f"COALESCE({if_tied},\n      {choice})",
                "positive class, or else the first,",
            )
        yield (
            f"-- If classes tie, the {winner} wins.\n"
            f"gt_answers AS (\n  SELECT {key},\n"
            f"    {choice} AS choice"
            f"{probabilities}\n"
            f"  FROM (\n    SELECT *, MAX(total) OVER (PARTITION BY {key}) AS best FROM gt_totals\n"
            f"  ) AS ranked\n  GROUP BY {key}\n"
            f"  HAVING MIN(class_code) > {REFUSED} -- NULL if a needed cell is unreadable\n)"
        )
