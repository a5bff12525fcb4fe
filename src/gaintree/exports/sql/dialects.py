"""How SQL engines differ. sqlglot quotes names and text; everything else is spelled out here."""

import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from math import copysign, isinf, ulp
from string import whitespace
from typing import Literal

from gaintree.errors import GaintreeError, did_you_mean
from gaintree.exports.spellings import PADDING_CHARACTERS, padding_pattern
from gaintree.language import _
from gaintree.model.formatting import printable, show_number

_LINE_BREAK = "\0"
"""Stands for a line break in a user's text, which indenting must not touch, until `finished`."""


def indented(sql: str, margin: str = "  ") -> str:
    return margin + sql.replace("\n", "\n" + margin)


def case(start: str, lines: Iterable[str]) -> str:
    return "\n".join([f"CASE {start}".rstrip(), *map(indented, lines), "END"])


def finished(sql: str) -> str:
    return sql.replace(_LINE_BREAK, "\n")


@dataclass(frozen=True)
class Dialect:
    """In the templates, {0} is a column of the user's table, whose type is not known."""

    name: str
    double: str
    number: str
    """A column that is not text, as a double. NULL for NaN, which several engines sort last."""
    any_number: str
    """The same for a column of any type and any text at all, where `number` might raise."""
    text: str
    """As text that compares exactly, whatever the column's collation."""
    is_text: str
    midnight: str
    """The start of a real day, given as ISO text, in seconds since 1970."""
    regex: str | None
    """Whether the text {0} matches the regular expression {1}, if the engine has any."""
    binding: str | None
    """An expression {body} in which {name} stands for {value}, if the engine can write one."""
    scope: Literal["subquery", "lateral", "json", "EXCLUDE", "EXCEPT"]
    """How cleaned values get names without joining the result's columns."""
    to_double: str
    """Text that is known to be a number, as a double."""
    walk: Literal["recursion", "joins", "arrays"] = "recursion"
    moment: str | None = None
    """A date or a timestamp in seconds since 1970, and NULL for any other type. Without this, they
    are read as the text that they print as."""
    length: str = "LENGTH"
    is_float32: str | None = None
    casts_flags: bool = True
    """Whether `number` reads a BOOLEAN and a BIT."""
    values: str = "{name} ({columns}) AS (VALUES\n{rows}\n)"
    row: str = "({0})"
    same: str = "{0} IS NOT DISTINCT FROM {1}"
    max_steps: int | None = None
    """The deepest walk that has been run on the engine, with its default settings."""
    max_case_nodes: int | None = None
    """A larger CASE takes the engine too much time or memory to compile, so the tree is walked."""
    max_name: int = sys.maxsize
    """The characters in a column's name."""
    max_length: int = sys.maxsize
    """The bytes in a query."""

    def quoted(self, name: str) -> str:
        from sqlglot import exp

        if not self._allows(name):
            message = _("{dialect} does not allow a name like {name!r}. Rename the column.")
            raise GaintreeError(message.format(dialect=self.name, name=name))
        return exp.to_identifier(name, quoted=True).sql(self.name).replace("\n", _LINE_BREAK)

    def _allows(self, name: str) -> bool:
        if "\0" in name or len(name) > self.max_name:
            return False
        if self.name == "mysql":
            return name == name.rstrip(whitespace) and max(name, default="") <= "\uffff"
        return self.name != "spark" or "${" not in name

    def fitting(self, name: str) -> str:
        """The nearest name that the engine allows a new column, with room for a number after it."""
        if self.name == "bigquery":
            name = re.sub(r"\W|^(?=\d)", "_", name)
        elif self.name == "mysql":
            name = re.sub("[\U00010000-\U0010ffff]", "_", name)
        elif self.name == "spark":
            name = name.replace("${", "$_")
        if self.name == "postgres":  # it cuts names at 63 bytes
            return name.encode()[:60].decode(errors="ignore")
        name = name[: self.max_name - 4]
        return name.rstrip(whitespace) if self.name == "mysql" else name

    def string(self, text: str) -> str:
        from sqlglot import exp

        if "\0" in text:
            message = _(
                "SQL text cannot contain the NUL character in {text!r}. Remove the character and "
                "fit again."
            )
            raise GaintreeError(message.format(text=text))
        if self.name == "mysql" and re.search(r"[^ -~]|\\", text):
            # Bytes mean the same whatever the connection's character set and SQL mode.
            shown = printable(text).replace("*", "")
            return f"_utf8mb4 X'{text.encode().hex().upper()}' /* {shown} */"
        literal = exp.Literal.string(text).sql(self.name).replace("\n", _LINE_BREAK)
        if self.name == "postgres" and "\\" in literal:  # right whatever the server's settings
            return "E" + literal.replace("\\", "\\\\")
        # Spark substitutes ${x} anywhere in a query, before it parses it.
        return literal.replace("${", "$\\u007b") if self.name == "spark" else literal

    def let(self, name: str, value: str, body: Callable[[str], str]) -> str:
        """An expression that uses a value several times, and if possible works it out only once."""
        if self.binding is None:
            return body(value)
        return self.binding.format(name=name, value=value, body=indented(body(name)))

    def joined(self, texts: list[str]) -> str:
        is_function = self.name == "mysql" and len(texts) > 1
        return f"CONCAT({', '.join(texts)})" if is_function else " || ".join(texts)

    def trimmed(self, text: str) -> str:
        """Without the spaces, tabs, no-break spaces and the like that `predict` trims."""
        if self.name == "sqlite":
            return f"TRIM({text}, CHAR({','.join(str(ord(c)) for c in PADDING_CHARACTERS)}))"
        if self.name == "snowflake":
            return f"TRIM({text}, '{_escaped(PADDING_CHARACTERS, '[^ ]')}')"
        pattern = padding_pattern(r"\u{:04x}" if self.name == "postgres" else r"\x{{{:x}}}")
        if self.name == "mysql":  # shorter, since there it is written out at every use
            pattern = "^[{0}]+|[{0}]+$".format("[:space:]\x1c-\x1f\u200b\u200e\u200f\ufeff")
        at_both_ends = ", 'g'" * (self.name in ("postgres", "duckdb"))
        return f"REGEXP_REPLACE({text}, {self.string(pattern)}, ''{at_both_ends})"

    def matches(self, text: str, pattern: str) -> str | None:
        """Whether all of the text matches a regular expression. None if the engine has none."""
        if self.name == "postgres":  # the server's encoding may lack these characters
            pattern = _escaped(pattern, "[^ -~]")
        return self.regex and self.regex.format(text, self.string(f"^({pattern})$"))

    def like(self, text: str, glob: str) -> str:
        """Whether the text matches a GLOB of plain characters, [sets] and *."""
        pattern = re.sub(r"\*(?!\])", ".*", glob)
        return self.matches(text, pattern) or f"{text} GLOB {self.string(glob)}"

    def comment(self, text: str) -> str:
        """Printable text to the end of the line. In Spark, a last backslash would continue it."""
        return "-- " + text.replace("${", "$ {") + "." * text.endswith("\\")

    def real(self, number: float) -> str:
        """A literal that is read as exactly this double, and not as a decimal."""
        text = show_number(number)
        if isinf(number):
            if self.name == "mysql":  # it has no infinities
                return repr(copysign(sys.float_info.max, number))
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


def _escaped(text: str, characters: str) -> str:
    return re.sub(characters, lambda found: f"\\u{ord(found[0]):04x}", text)


_DIGITS = "[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?"

# A plain CAST would turn "NA" or empty text into 0.
_SQLITE_NUMBER = "CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END"
_SQLITE = Dialect(
    "sqlite",
    "REAL",
    number=_SQLITE_NUMBER,
    any_number=_SQLITE_NUMBER,
    text="CAST({0} AS TEXT) COLLATE BINARY",
    is_text="typeof({0}) = 'text'",
    midnight="strftime('%s', {0})",
    regex=None,
    binding="(SELECT\n{body}\nFROM (SELECT {value} AS {name}))",
    scope="subquery",
    to_double="CAST({0} AS REAL)",
    same="{0} IS {1}",
)

_DUCKDB = Dialect(
    "duckdb",
    "DOUBLE",
    number="NULLIF(TRY_CAST({0} AS DOUBLE), 'NaN')",
    any_number="NULLIF(TRY_CAST(CAST({0} AS VARCHAR) AS DOUBLE), 'NaN')",
    text="CAST({0} AS VARCHAR) COLLATE C",
    is_text="regexp_matches(typeof({0}), '^(VARCHAR|ENUM)')",
    midnight="epoch(TRY_CAST({0} AS DATE))",
    regex="regexp_matches({0}, {1})",
    binding="[\n{body}\nFOR {name} IN [{value}]][1]",
    scope="EXCLUDE",
    moment="CASE WHEN typeof({0}) IN ('DATE', 'TIMESTAMP')\n"
    "  THEN epoch_us(TRY_CAST({0} AS TIMESTAMP)) / 1e6\n"
    "  WHEN typeof({0}) = 'TIMESTAMP WITH TIME ZONE'\n"
    "  THEN epoch_us(TRY_CAST({0} AS TIMESTAMPTZ)) / 1e6 END",
    to_double="TRY_CAST({0} AS DOUBLE)",
    is_float32="typeof({0}) = 'FLOAT'",
    casts_flags=False,
    max_case_nodes=6000,
)

_POSTGRES_TEXT = 'CAST({0} AS TEXT) COLLATE "C"'
_POSTGRES_EPOCH = "CAST(EXTRACT(EPOCH FROM CAST({} AS {})) AS DOUBLE PRECISION)"
_POSTGRES_ISO = "TO_JSON({0}) #>> '{{}}'"  # whatever the session's DateStyle
_POSTGRES = Dialect(
    "postgres",
    "DOUBLE PRECISION",
    number="NULLIF(CAST({0} AS DOUBLE PRECISION), 'NaN')",
    any_number=f"CASE WHEN {_POSTGRES_TEXT} ~* '^ *({_DIGITS}|-?inf(inity)?) *$'\n"
    "  THEN CAST(CAST({0} AS TEXT) AS DOUBLE PRECISION) END",
    text=_POSTGRES_TEXT,
    is_text="pg_typeof({0}) IN ('text', 'varchar', 'bpchar')",
    midnight=_POSTGRES_EPOCH.format("{0}", "DATE"),
    regex="{0} ~ {1}",
    binding="(SELECT\n{body}\nFROM (SELECT {value} AS {name} OFFSET 0) AS named)",
    scope="lateral",
    moment="CASE WHEN pg_typeof({0}) IN ('date', 'timestamp')\n"
    f"  THEN {_POSTGRES_EPOCH.format(_POSTGRES_ISO, 'TIMESTAMP')}\n"
    "  WHEN pg_typeof({0}) = 'timestamptz'::regtype\n"
    f"  THEN {_POSTGRES_EPOCH.format(_POSTGRES_ISO, 'TIMESTAMPTZ')} END",
    to_double="CAST({0} AS DOUBLE PRECISION)",
    is_float32="pg_typeof({0}) = 'real'::regtype",
    casts_flags=False,
    max_case_nodes=2000,
)

# One text serves MariaDB too, which has neither LATERAL nor VALUES ROW. No cast may meet a marker,
# since in CREATE TABLE AS its warning is an error. Numbers, BITs and dates have the binary
# character set. An ENUM must be read as text: plus 0, it is its index.
_UTF8 = "CONVERT({0} USING utf8mb4)"
_MYSQL_NUMBER = (
    "CASE WHEN CHARSET({0}) = 'binary' THEN {0} + 0e0\n"
    f"  WHEN {_UTF8} REGEXP '^ *{_DIGITS} *$'\n  THEN TRIM({_UTF8}) + 0e0 END"
)
_MYSQL = Dialect(
    "mysql",
    "DOUBLE",
    number="{0} + 0e0",
    any_number=_MYSQL_NUMBER,
    text=f"{_UTF8} COLLATE utf8mb4_bin",
    is_text="CHARSET({0}) <> 'binary'",
    midnight="DATEDIFF({0}, '1970-01-01') * 864e2",
    regex="{0} REGEXP {1}",
    binding=None,  # in JSON_TABLE's argument, MySQL hides the user's table from a subquery
    scope="json",
    to_double="({0} + 0e0)",
    length="CHAR_LENGTH",
    # A FLOAT is printed with six digits, and a double with all of them.
    is_float32="CHARSET({0}) = 'binary' AND CONCAT({0}) <> CONCAT({0} + 0e0)",
    # LIMIT has the rows stored and indexed.
    values="{name} AS (SELECT * FROM JSON_TABLE(JSON_ARRAY(\n{rows}\n), '$[*]' COLUMNS (\n"
    "{paths}\n)) AS listed LIMIT {count})",
    row="JSON_ARRAY({0})",
    same="{0} <=> {1}",
    max_steps=990,
    max_name=64,
)

# From Spark 4 a column may have a collation, which Databricks keeps in a cast to STRING. Bytes have
# none. A COLLATE clause would do too, but Spark 3 does not know it.
_SPARK = Dialect(
    "spark",
    "DOUBLE",
    number="NANVL(TRY_CAST({0} AS DOUBLE), NULL)",
    any_number="NANVL(TRY_CAST(CAST({0} AS STRING) AS DOUBLE), NULL)",
    text="DECODE(ENCODE(CAST({0} AS STRING), 'UTF-8'), 'UTF-8')",
    is_text="TYPEOF({0}) RLIKE 'string|char'",
    midnight="DOUBLE(UNIX_DATE(TRY_CAST({0} AS DATE))) * 86400",
    regex="{0} RLIKE {1}",
    binding="TRANSFORM(ARRAY({value}), {name} ->\n{body}\n)[0]",
    scope="lateral",
    walk="arrays",
    # TIMESTAMPDIFF would place both in the session's zone, where some hours do not exist.
    moment="CASE WHEN TYPEOF({0}) RLIKE '^(date|timestamp)' THEN DOUBLE(CAST(\n"
    "  TRY_CAST(CAST({0} AS STRING) AS TIMESTAMP_NTZ) - TIMESTAMP_NTZ '1970-01-01 00:00:00'\n"
    "AS DECIMAL(18, 6))) END",
    to_double="TRY_CAST({0} AS DOUBLE)",
    is_float32="TYPEOF({0}) = 'float'",
    max_case_nodes=800,
)

_BIGQUERY = Dialect(
    "bigquery",
    "FLOAT64",
    number="IF(IS_NAN(SAFE_CAST({0} AS FLOAT64)), NULL, SAFE_CAST({0} AS FLOAT64))",
    any_number="SAFE_CAST(NULLIF(LOWER(CAST({0} AS STRING)), 'nan') AS FLOAT64)",
    text="COLLATE(CAST({0} AS STRING), '')",
    is_text="ASCII(FORMAT('%T', {0})) IN (34, 39)",  # its literal starts with a quote
    midnight="UNIX_DATE(SAFE_CAST({0} AS DATE)) * 864e2",
    regex="REGEXP_CONTAINS({0}, {1})",
    binding="(SELECT\n{body}\nFROM UNNEST([{value}]) AS {name})",
    scope="EXCEPT",
    walk="joins",  # WITH RECURSIVE cannot stand in a subquery
    to_double="SAFE_CAST({0} AS FLOAT64)",
    casts_flags=False,
    values="{name} AS (SELECT * FROM UNNEST(ARRAY<STRUCT<{typed}>>[\n{rows}\n]))",
    max_steps=100,
    max_name=300,
    max_length=1_024_000,
)

# Its TRY_ functions take only text, and a number may lose digits on the way there.
_SNOWFLAKE_TEXT = "COLLATE({0}::VARCHAR, '')"
_SNOWFLAKE = Dialect(
    "snowflake",
    "DOUBLE",
    number="NULLIF(TO_DOUBLE(IFF(IS_VARCHAR(TO_VARIANT({0})), NULL, TO_VARIANT({0}))),"
    " 'NaN'::DOUBLE)",
    any_number="NULLIF(COALESCE(AS_DOUBLE(TO_VARIANT({0})), TRY_TO_DOUBLE(TRIM({0}::VARCHAR))),"
    " 'NaN'::DOUBLE)",
    text=_SNOWFLAKE_TEXT,
    is_text="IS_VARCHAR(TO_VARIANT({0}))",
    midnight="DATEDIFF(DAY, '1970-01-01'::DATE, TRY_TO_DATE({0}, 'YYYY-MM-DD'))::DOUBLE * 86400",
    regex="REGEXP_LIKE({0}, {1})",
    binding=None,
    scope="EXCLUDE",
    moment="COALESCE(\n"
    "  DATE_PART(EPOCH_MICROSECOND, AS_TIMESTAMP_NTZ(TO_VARIANT({0}))),\n"
    "  DATE_PART(EPOCH_MICROSECOND, AS_TIMESTAMP_TZ(TO_VARIANT({0}))),\n"
    "  DATE_PART(EPOCH_MICROSECOND, AS_TIMESTAMP_LTZ(TO_VARIANT({0}))),\n"
    "  DATE_PART(EPOCH_MICROSECOND, AS_DATE(TO_VARIANT({0}))::TIMESTAMP_NTZ)\n)::DOUBLE / 1000000",
    to_double="TRY_TO_DOUBLE({0})",
    values="{name} AS (SELECT * FROM (VALUES\n{rows}\n) AS listed ({columns}))",
    max_name=255,
)

_DIALECTS = (_SQLITE, _DUCKDB, _POSTGRES, _MYSQL, _SPARK, _BIGQUERY, _SNOWFLAKE)
DIALECTS = {dialect.name: dialect for dialect in _DIALECTS}
_OTHER_NAMES = {"postgresql": "postgres", "sqlite3": "sqlite", "mariadb": "mysql"}


def dialect_named(name: object) -> Dialect:
    key = _OTHER_NAMES.get(str(name).lower(), str(name).lower())
    if key not in DIALECTS:
        message = _("There is no SQL dialect {name!r}.{hint} The dialects are {dialects}.")
        hint = did_you_mean(name, DIALECTS)
        raise GaintreeError(message.format(name=name, hint=hint, dialects=", ".join(DIALECTS)))
    return DIALECTS[key]
