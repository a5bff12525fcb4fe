"""A tree as two small tables and a query that walks them, which is how SQL blends.

One CASE cannot: it would need a copy of the tree per class, nested as deep as the tree is.
"""

from collections.abc import Iterator
from math import inf

from gaintree.errors import GaintreeError
from gaintree.exports.predicates import branch_share, fork_at, passing_codes, rates_at
from gaintree.exports.sql.dialects import indented
from gaintree.exports.sql.values import SOURCE, SqlValues
from gaintree.model.condition import Condition, Interval
from gaintree.model.outcomes import CLASS_TIE
from gaintree.model.schema import MISSING
from gaintree.model.tree import Tree
from gaintree.model.wording import describe

_MAX_COLUMNS = 900  # engines allow about 1,600 in a SELECT, and 1,000 terms in a row of ANDs
_SQLITE_LIST = 2000  # it misjudges the size of a much longer VALUES, and then builds no index
_POSITION = "gt_position"
_STEP_COLUMNS = ("node", "tested", "low", "high", "next_node", "if_within", "if_missing")
_END_COLUMNS = ("node", "class_code", "rate", "merit")
_NODE_COLUMNS = ("node", "precedence", "node_id")
_WHOLE_COLUMNS = {"tested", "next_node", "class_code", *_NODE_COLUMNS}


class Walk:
    def __init__(self, values: SqlValues, tree: Tree, with_node: bool) -> None:
        self.values, self.tree, self.with_node = values, tree, with_node
        self.fitted, self.dialect = values.fitted, values.dialect
        self.inputs = {index: f"input_{place}" for place, index in enumerate(values.names)}
        self.places = {index: place for place, index in enumerate(values.names)}
        self.ends = {node: node for node in (tree.n_children == 0).nonzero()[0].tolist()}
        """For each step's end, the node that answers."""
        # Rows have no key. Where numbering them can be hidden from the result, that is done, and
        # keeps their order. Elsewhere each distinct set of inputs is scored, and joined back.
        self.is_numbered = self.dialect.name in ("duckdb", "postgres")
        self.key = [_POSITION] if self.is_numbered else list(self.inputs.values())
        self.carried = [_POSITION] * self.is_numbered + list(self.inputs.values())

    def query(self, table: str, outputs: list[str]) -> str:
        """`outputs` names the prediction, then any probabilities, then the node if asked."""
        self._check(len(outputs))
        dialect, is_regression = self.dialect, self.fitted.schema.is_regression
        source, star = self._source(table)
        n_probabilities = len(outputs) - 1 - self.with_node
        steps = self._table("gt_steps", _STEP_COLUMNS, list(self._steps()))
        ends = self._table("gt_ends", _END_COLUMNS, list(self._ends()))
        coded = {name: self.values.coded(index) for index, name in self.inputs.items()}
        inputs = [_POSITION] * self.is_numbered + [f"{v} AS {n}" for n, v in coded.items()]
        parts = [
            *([f"gt_numbered AS MATERIALIZED ({self._numbering(table)})"] * self.is_numbered),
            "-- Every input as a number. A category is its level's code, and -2 if it is unseen.\n"
            f"gt_inputs AS (\n  SELECT{'' if self.is_numbered else ' DISTINCT'}\n"
            + indented(",\n".join(inputs), "    ")
            + f"\n  FROM {source}\n)",
            "-- A row at `node` moves to `next_node` with its share times `if_within`, if\n"
            "-- low < input <= high; or times `if_missing`. NULL is no bound. A branch that\n"
            "-- takes a share of unseen levels has a second line for them.\n" + steps,
            "-- What the nodes where a row can end answer: class rates, or a number.\n" + ends,
            *([self._nodes()] if self.with_node else []),
            *self._walks(),
            *self._totals(1 if is_regression else n_probabilities),
        ]
        labels = "".join(f"\n    WHEN {k} THEN {c}" for k, c in enumerate(self.values.classes))
        results = ["gt_answers.p0" if is_regression else f"CASE gt_answers.choice{labels}\n  END"]
        results += [f"gt_answers.p{code}" for code in range(n_probabilities)]
        results += ["gt_nodes.node_id"] * self.with_node
        added = "".join(f",\n  {r} AS {name}" for r, name in zip(results, outputs, strict=True))
        matches = [dialect.same.format(f"gt_answers.{n}", f"({v})") for n, v in coded.items()]
        if self.is_numbered:
            joint = f"USING ({_POSITION})"
        else:
            joint = "ON\n" + indented("\nAND ".join(matches), "  ")
        if self.with_node:
            heaviest, step = "gt_answers.heaviest", self._score_step
            joint += "\nLEFT JOIN gt_nodes ON gt_nodes.precedence = "
            joint += f"{heaviest} - ROUND({heaviest} / {step}) * {step}"
        if self.is_numbered:
            joint += f"\nORDER BY gt_answers.{_POSITION}"
        return (
            f"WITH{' RECURSIVE' * dialect.has_recursion}\n" + ",\n".join(parts) + "\n"
            f"SELECT\n  {star}{added}\nFROM {source}\nLEFT JOIN gt_answers {joint}"
        )

    def _check(self, n_outputs: int) -> None:
        most, name = self.dialect.max_steps, self.dialect.name
        mend = 'Fit with a smaller max_depth, or with missing="largest"; or leave out proba.'
        if most is not None and self.tree.depth > most:
            raise GaintreeError(
                f"This query walks the tree, which {name} can do to depth {most}; this tree's "
                f"depth is {self.tree.depth:,}. {mend}"
            )
        if len(self.inputs) + n_outputs > _MAX_COLUMNS:
            raise GaintreeError(
                f"This query would need more than {_MAX_COLUMNS} columns, for the "
                f"{len(self.inputs):,} that the tree tests and its results. {mend}"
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

    def _ranges(self, condition: Condition) -> list[tuple[float, float]]:
        """The known inputs that pass, each as low < input <= high."""
        if isinstance(condition, Interval):
            return [(condition.low, condition.high)] * (condition.low < inf)
        runs = passing_codes(condition, self.values.columns[condition.column])
        return [(first - 1.0, float(last)) for first, last in runs if not first == last == MISSING]

    def _steps(self) -> Iterator[tuple[list[str], str]]:
        tree, real, schema = self.tree, self.dialect.real, self.fitted.schema
        for node in tree.n_children.nonzero()[0].tolist():
            ways, blended = fork_at(self.fitted, node)
            blended_ranges = self._ranges(blended) if blended else []
            for condition, child in ways:
                moves = [(*bounds, 1.0) for bounds in self._ranges(condition)]
                if_missing = float(condition.missing)
                if child == node:  # it stops here: a number that has no steps of its own
                    child = tree.n_nodes + node
                    self.ends[child] = node
                elif blended:
                    share = branch_share(tree, node, child)
                    moves += [(*bounds, share) for bounds in blended_ranges]
                    if_missing = share if blended.missing else if_missing
                note = describe(condition, schema, max_categories=8)
                for low, high, if_within in moves or [(-inf, inf, 0.0)]:
                    bounds = ["NULL" if low == -inf else real(low)]
                    bounds.append("NULL" if high == inf else real(high))
                    tested, shares = self.places[condition.column], (if_within, if_missing)
                    yield [str(node), str(tested), *bounds, str(child), *map(real, shares)], note
                    if_missing, note = 0.0, ""

    def _ends(self) -> Iterator[tuple[list[str], str]]:
        merits, real = self.fitted.merits, self.dialect.real
        if self.fitted.schema.is_regression:  # as one class, whose rate is the number
            for end, node in self.ends.items():
                yield [str(end), "0", real(float(self.fitted.labels[node])), "0"], ""
            return
        for end, rates in zip(self.ends, rates_at(self.fitted, [*self.ends.values()]), strict=True):
            worth = rates
            if merits is not None:  # merit is linear in the rates, so it blends as they do
                worth = dict(enumerate(([*rates.values()] @ merits[[*rates]]).tolist()))
            for code, merit in worth.items():
                yield [str(end), str(code), real(rates.get(code, 0.0)), real(merit)], ""

    @property
    def _score_step(self) -> int:
        """So far above any precedence that ROUND parts the two. Not every engine has FLOOR."""
        return 4 * len(self.ends)

    def _nodes(self) -> str:
        turn = {node: place for place, (node, _) in enumerate(self.tree.walk())}
        ends = sorted(self.ends.items(), key=lambda end: -turn[end[1]])
        rows = [([str(end), str(at), str(node)], "") for at, (end, node) in enumerate(ends)]
        return (
            "-- A row's node is the end with most of its share and, of equals, the highest\n"
            "-- precedence. `heaviest` holds both in one number, so that MAX finds it.\n"
        ) + self._table("gt_nodes", _NODE_COLUMNS, rows)

    def _table(self, name: str, columns: tuple[str, ...], rows: list[tuple[list[str], str]]) -> str:
        dialect, first = self.dialect, rows[0][0]
        for place, column in enumerate(columns):  # the first row settles the types
            if column not in _WHOLE_COLUMNS:
                first[place] = f"CAST({first[place]} AS {dialect.double})"
        if dialect.name == "sqlite" and len(rows) > _SQLITE_LIST:
            size = max(_SQLITE_LIST, len(rows) // 400)  # a UNION may have 500 parts
            lists = (
                self._listed(rows[start : start + size]) for start in range(0, len(rows), size)
            )
            union = "\nUNION ALL ".join(f"SELECT * FROM (VALUES\n{text}\n)" for text in lists)
            return f"{name} ({', '.join(columns)}) AS MATERIALIZED ({union})"
        typed = (f"{c} {'INT64' if c in _WHOLE_COLUMNS else 'FLOAT64'}" for c in columns)
        return dialect.values.format(
            name=name, columns=", ".join(columns), typed=", ".join(typed), rows=self._listed(rows)
        )

    def _listed(self, rows: list[tuple[list[str], str]]) -> str:
        return "\n".join(
            f"  {self.dialect.row.format(', '.join(cells))}{',' * (number < len(rows))}"
            + (note and f" {self.dialect.comment(note)}")
            for number, (cells, note) in enumerate(rows, 1)
        )

    def _walks(self) -> Iterator[str]:
        """Each row's share of each node that it reaches."""
        carried = ", ".join(self.carried)
        cases = " ".join(f"WHEN {place} THEN {n}" for place, n in enumerate(self.inputs.values()))
        value = f"CASE tested {cases} END"
        factor = (
            f"CASE\n    WHEN {value} IS NULL THEN if_missing\n"
            f"    WHEN (low IS NULL OR {value} > low)\n"
            f"      AND (high IS NULL OR {value} <= high) THEN if_within\n    ELSE 0\n  END"
        )
        start = f"SELECT {carried}, 0 AS node, CAST(1 AS {self.dialect.double}) AS portion"
        if self.dialect.has_recursion:
            named = "" if self.dialect.name == "bigquery" else f" ({carried}, node, portion)"
            # Shares too small to matter are dropped, since PostgreSQL refuses to underflow.
            yield (
                f"gt_walk{named} AS (\n  {start} FROM gt_inputs\n  UNION ALL\n"
                f"  SELECT {carried}, next_node, portion * {factor}\n"
                "  FROM gt_walk JOIN gt_steps ON gt_steps.node = gt_walk.node\n"
                f"  WHERE portion > 1e-30 AND {factor} > 0\n)"
            )
            return
        earlier = f"({start} FROM gt_inputs)"
        for depth in range(1, self.tree.depth + 1):
            name = "gt_walk" if depth == self.tree.depth else f"gt_depth_{depth}"
            yield (
                f"{name} AS (\n  SELECT {carried}, COALESCE(next_node, here.node) AS node,\n"
                f"  portion * CASE WHEN next_node IS NULL THEN 1 ELSE {factor} END AS portion\n"
                f"  FROM {earlier} AS here LEFT JOIN gt_steps ON gt_steps.node = here.node\n"
                f"  WHERE next_node IS NULL OR {factor} > 0\n)"
            )
            earlier = name

    def _totals(self, n_probabilities: int) -> Iterator[str]:
        key = ", ".join(self.key)
        # The odd addend keeps simple fractions from the point where rounding errors would decide.
        score = f"ROUND(portion * 1e9 + 0.137) * {self._score_step} + precedence"
        heaviest = f",\n    MAX({score}) AS heaviest" * self.with_node
        nodes = "  JOIN gt_nodes ON gt_nodes.node = gt_walk.node\n" * self.with_node
        yield (
            f"gt_totals AS (\n  SELECT {key}, class_code,\n"
            f"    SUM(portion * rate) AS probability, SUM(portion * merit) AS total{heaviest}\n"
            f"  FROM gt_walk JOIN gt_ends ON gt_ends.node = gt_walk.node\n{nodes}"
            f"  GROUP BY {key}, class_code\n)"
        )
        probabilities = "".join(
            f",\n    SUM(CASE WHEN class_code = {code} THEN probability ELSE 0 END) AS p{code}"
            for code in range(n_probabilities)
        )
        probabilities += ",\n    MAX(heaviest) AS heaviest" * self.with_node
        is_best, winner = f"total >= best - {CLASS_TIE}", "earlier"
        choice = f"MIN(CASE WHEN {is_best} THEN class_code END)"
        if (positive := self.fitted.named_positive) is not None:
            if_tied = f"MIN(CASE WHEN {is_best} AND class_code = {positive} THEN class_code END)"
            choice, winner = (
                f"COALESCE({if_tied},\n      {choice})",
                "positive one, or the earlier,",
            )
        yield (
            f"-- Of classes that tie, the {winner} wins.\n"
            f"gt_answers AS (\n  SELECT {key},\n"
            f"    {choice} AS choice"
            f"{probabilities}\n"
            f"  FROM (\n    SELECT *, MAX(total) OVER (PARTITION BY {key}) AS best FROM gt_totals\n"
            f"  ) AS ranked\n  GROUP BY {key}\n)"
        )
