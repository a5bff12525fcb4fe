"""How SQL engines differ. sqlglot quotes names and text; everything else is spelled out here."""

from dataclasses import dataclass
from decimal import Decimal
from math import isinf, ulp
from typing import Literal

from gaintree.errors import GaintreeError, did_you_mean
from gaintree.model.wording import show_number

_LINE_BREAK = "\0"
"""Stands for a line break in a user's text, which indenting must not touch, until `finished`."""


def indented(sql: str, margin: str = "  ") -> str:
    return margin + sql.replace("\n", "\n" + margin)


def finished(sql: str) -> str:
    return sql.replace(_LINE_BREAK, "\n")


@dataclass(frozen=True)
class Dialect:
    """In the templates, {0} is a column of the user's table."""

    name: str
    double: str
    number: str
    """As a double, and NULL for NaN: several engines sort NaN above every number."""
    text: str
    """As text that compares exactly, whatever the column's collation."""
    moment: str
    seconds: str
    """A `moment` as seconds since 1970."""
    scope: Literal["subquery", "lateral", "EXCLUDE", "EXCEPT"]
    """How cleaned values get names without joining the result's columns."""
    moment_literal: str = "TIMESTAMP '{0}'"
    values: str = "{name} ({columns}) AS (VALUES\n{rows}\n)"
    row: str = "({0})"
    same: str = "{0} IS NOT DISTINCT FROM {1}"
    max_steps: int | None = None
    """The deepest recursion that the engine allows by default."""
    has_recursion: bool = True
    max_case_nodes: int | None = None
    """A larger CASE takes the engine too much time or memory to compile, so the tree is walked."""

    def quoted(self, name: str) -> str:
        from sqlglot import exp

        if "\0" in name or (self.name == "spark" and "${" in name):
            raise GaintreeError(f"{self.name} cannot have a name like {name!r}. Rename the column.")
        return exp.to_identifier(name, quoted=True).sql(self.name).replace("\n", _LINE_BREAK)

    def string(self, text: str) -> str:
        from sqlglot import exp

        if "\0" in text:
            raise GaintreeError(f"SQL text cannot hold the NUL in {text!r}. Remove it and refit.")
        literal = exp.Literal.string(text).sql(self.name).replace("\n", _LINE_BREAK)
        if self.name == "postgres" and "\\" in literal:  # right whatever the server's settings
            return "E" + literal.replace("\\", "\\\\")
        # Spark substitutes ${x} anywhere in a query, before it parses it.
        return literal.replace("${", "$\\u007b") if self.name == "spark" else literal

    def comment(self, text: str) -> str:
        """Printable text to the end of the line. In Spark, a last backslash would continue it."""
        return "-- " + text.replace("${", "$ {") + "." * text.endswith("\\")

    def real(self, number: float) -> str:
        """A literal that is read as exactly this double, and not as a decimal."""
        text = show_number(number)
        if isinf(number):
            sign = "-" * (number < 0)
            is_bare = self.name == "sqlite"
            return f"{sign}9e999" if is_bare else f"CAST('{sign}Infinity' AS {self.double})"
        if number.is_integer() and abs(number) < 2**31:
            return text
        if self.name == "sqlite":
            # It rounds twice, so a decimal almost halfway to the next double could be misread.
            is_safe = abs(Decimal(text) - Decimal(number)) < Decimal(ulp(number) * 0.45)
            return repr(number) if is_safe else f"{number:.17e}"
        if self.name == "snowflake":
            return f"'{text}'::DOUBLE"
        return text if "e" in text or self.name in ("postgres", "bigquery") else f"{text}e0"


_SELECT_FROM_VALUES = "{name} AS (SELECT * FROM (VALUES\n{rows}\n) AS listed ({columns}))"
_DIALECTS = (
    Dialect(
        "sqlite",
        "REAL",
        # A plain CAST would turn "NA" or empty text into 0.
        number="CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END",
        text="CAST({0} AS TEXT) COLLATE BINARY",
        moment="strftime('%Y-%m-%d %H:%M:%f', {0})",
        seconds="strftime('%s', {0}) + substr({0}, 20)",
        scope="subquery",
        moment_literal="'{0:.23}'",
        same="{0} IS {1}",
    ),
    Dialect(
        "duckdb",
        "DOUBLE",
        number="NULLIF(TRY_CAST({0} AS DOUBLE), 'NaN')",
        text="CAST({0} AS VARCHAR) COLLATE C",
        moment="TRY_CAST({0} AS TIMESTAMP)",
        seconds="epoch_us({0}) / 1e6",
        scope="EXCLUDE",
        max_case_nodes=6000,
    ),
    Dialect(
        "postgres",
        "DOUBLE PRECISION",
        number="NULLIF(CAST({0} AS DOUBLE PRECISION), 'NaN')",
        text='CAST({0} AS TEXT) COLLATE "C"',
        moment="CAST({0} AS TIMESTAMP)",
        seconds="CAST(EXTRACT(EPOCH FROM {0}) AS DOUBLE PRECISION)",
        scope="lateral",
        max_case_nodes=2000,
    ),
    Dialect(
        "mysql",
        "DOUBLE",
        number="CAST(NULLIF(CAST({0} AS CHAR), '') AS DOUBLE)",
        text="CONVERT({0} USING utf8mb4) COLLATE utf8mb4_0900_bin",
        moment="CAST({0} AS DATETIME(6))",
        seconds="TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {0}) / 1e6",
        scope="lateral",
        values=_SELECT_FROM_VALUES,
        row="ROW({0})",
        same="{0} <=> {1}",
        max_steps=990,
    ),
    Dialect(
        "spark",
        "DOUBLE",
        number="NANVL(TRY_CAST({0} AS DOUBLE), NULL)",
        text="CAST({0} AS STRING)",
        moment="CAST({0} AS TIMESTAMP_NTZ)",
        seconds="TIMESTAMPDIFF(MICROSECOND, TIMESTAMP_NTZ '1970-01-01 00:00:00', {0}) / 1e6",
        scope="lateral",
        moment_literal="TIMESTAMP_NTZ '{0}'",
        values=_SELECT_FROM_VALUES,
        same="{0} <=> {1}",
        max_steps=40,
        has_recursion=False,
    ),
    Dialect(
        "bigquery",
        "FLOAT64",
        number="IF(IS_NAN(SAFE_CAST({0} AS FLOAT64)), NULL, SAFE_CAST({0} AS FLOAT64))",
        text="CAST({0} AS STRING)",
        moment="CAST({0} AS DATETIME)",
        seconds="DATETIME_DIFF({0}, DATETIME '1970-01-01', MICROSECOND) / 1e6",
        scope="EXCEPT",
        moment_literal="DATETIME '{0}'",
        values="{name} AS (SELECT * FROM UNNEST(ARRAY<STRUCT<{typed}>>[\n{rows}\n]))",
        same="TO_JSON_STRING({0}) = TO_JSON_STRING({1})",  # an outer join needs a plain =
        max_steps=490,
    ),
    Dialect(
        "snowflake",
        "DOUBLE",
        number="NULLIF(CAST({0} AS DOUBLE), 'NaN'::DOUBLE)",
        text="CAST({0} AS VARCHAR)",
        moment="CAST({0} AS TIMESTAMP_NTZ)",
        seconds="DATE_PART(EPOCH_MICROSECOND, {0})::DOUBLE / 1000000",
        scope="EXCLUDE",
        moment_literal="'{0}'::TIMESTAMP_NTZ",
        values=_SELECT_FROM_VALUES,
    ),
)
DIALECTS = {dialect.name: dialect for dialect in _DIALECTS}
_OTHER_NAMES = {"postgresql": "postgres", "sqlite3": "sqlite"}


def dialect_named(name: object) -> Dialect:
    key = _OTHER_NAMES.get(str(name).lower(), str(name).lower())
    if key not in DIALECTS:
        raise GaintreeError(
            f"There is no SQL dialect {name!r}.{did_you_mean(name, DIALECTS)} "
            f"The dialects are {', '.join(DIALECTS)}."
        )
    return DIALECTS[key]
