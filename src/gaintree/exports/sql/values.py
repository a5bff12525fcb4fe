"""A model's inputs and labels in SQL: how each column is cleaned, and how it is compared."""

from collections import defaultdict
from functools import cached_property

from gaintree.exports.predicates import Term, identifiers, last_moment
from gaintree.exports.spellings import all_spellings, category_texts, other_spellings
from gaintree.exports.sql.dialects import Dialect
from gaintree.model.fitted import Fitted
from gaintree.model.schema import MISSING, UNSEEN, Category, Column
from gaintree.model.wording import category_text, show_time

_FEW_CATEGORIES, _MANY_NODES = 8, 4000
SOURCE = "source"
"""What a query calls the user's table. Qualified, a misspelt name cannot be taken for text."""


class SqlValues:
    def __init__(self, fitted: Fitted, dialect: Dialect) -> None:
        self.fitted, self.dialect, self.columns = fitted, dialect, fitted.schema.columns
        names = identifiers(fitted, is_ascii=False)
        self._prefix = "gt_"
        while any(name.lower().startswith(self._prefix) for name in fitted.schema.source_names):
            self._prefix = "g" + self._prefix
        # SQLite compares each bare constant with all the earlier ones as it prepares a query,
        # which takes minutes for a large tree. It leaves a function's arguments alone.
        is_large = dialect.name == "sqlite" and len(fitted.answers) > _MANY_NODES
        self._threshold = "COALESCE({0}, 0)" if is_large else "{0}"
        self._flags: dict[int, str] = {}
        self.names = {
            index: self._prefix + name if name.isascii() else dialect.quoted(self._prefix + name)
            for index, name in names.items()
        }
        """The names of the cleaned values."""
        self.categories = {
            index: self._category_literals(self.columns[index])
            for index in names
            if self.columns[index].kind == "category"
        }

    def _category_literals(self, column: Column) -> list[str]:
        if _is_numeric(column):
            return [self.dialect.real(float(category)) for category in column.categories]
        return list(map(self.dialect.string, category_texts(column)))

    def _cell(self, column: Column) -> str:
        return f"{SOURCE}.{self.dialect.quoted(column.name)}"

    def _text(self, column: Column) -> str:
        text = self.dialect.text.format(self._cell(column))
        is_trimmed = all(category == category.strip(" ") for category in category_texts(column))
        return f"TRIM({text})" if is_trimmed else text

    def coded(self, index: int) -> str:
        """A column as a number: seconds for a date, and the code of a category; NULL if missing."""
        column, dialect, value = self.columns[index], self.dialect, self.cleaned(index)
        if not column.has_categories:
            return dialect.seconds.format(value) if column.kind == "date" else value
        if column.kind == "binned":
            edges = enumerate(map(dialect.real, column.bins))
            whens = [f"WHEN {value} < {edge} THEN {code}" for code, edge in edges]
            last = f"WHEN {value} IS NOT NULL THEN {len(column.bins)}"
            return "\n  ".join(["CASE", *whens, last]) + "\nEND"
        if _is_numeric(column):
            known, codes = (
                value,
                {category: code for code, category in enumerate(self.categories[index])},
            )
        else:
            known, value = self._cell(column), self._text(column)
            codes = {dialect.string(text): code for text, code in all_spellings(column).items()}
        whens = [f"WHEN {v} THEN {'NULL' if c == MISSING else c}" for v, c in codes.items()]
        start = f"CASE WHEN {known} IS NOT NULL THEN CASE {value}"
        return "\n  ".join([start, *whens, f"ELSE {UNSEEN}"]) + "\nEND END"

    def cleaned(self, index: int) -> str:
        """A column as a double, a timestamp or one of its category literals; NULL if missing."""
        column, dialect = self.columns[index], self.dialect
        if column.kind != "category" or _is_numeric(column):
            return self._unless_missing(column, self._quantity(column))
        text = self._text(column)
        by_code = defaultdict(list)
        for spelling, code in other_spellings(column).items():
            by_code[code].append(dialect.string(spelling))
        if by_code == {MISSING: ["''"]}:
            return f"NULLIF({text}, '')"
        cases = [
            f"WHEN {text} IN ({', '.join(spellings)}) "
            f"THEN {'NULL' if code == MISSING else self.categories[index][code]}"
            for code, spellings in by_code.items()
        ]
        return "\n  ".join(["CASE", *cases, f"ELSE {text}"]) + "\nEND" if cases else text

    def _quantity(self, column: Column) -> str:
        dialect, cell = self.dialect, self._cell(column)
        if column.kind == "date":
            return dialect.moment.format(cell)
        text = dialect.text.format(cell)
        if column.kind == "time":
            return self._seconds_of_day(f"LOWER(TRIM({text}))")
        # By way of text, a 32-bit 0.7 is the double 0.7. SQLite has no such type.
        is_direct = column.kind == "number" or dialect.name == "sqlite"
        number = dialect.number.format(cell if is_direct else text)
        if not column.units:
            return number
        bare = lower = f"LOWER({text})"
        for unit in column.units:
            bare = f"REPLACE({bare}, LOWER({dialect.string(unit)}), '')"
        amount = dialect.number.format(f"TRIM({bare})")
        return f"CASE WHEN {bare} = {lower}\n  THEN {number}\n  ELSE {amount}\nEND"

    def _seconds_of_day(self, text: str) -> str:
        """From 5:30, 17:30:05 or 5:30 pm. Engines' own casts differ on which of these they take."""
        bare, whens = f"TRIM(REPLACE(REPLACE({text}, 'am', ''), 'pm', ''))", []
        for width in (1, 2):
            hour, minute, second = (
                f"CAST({part} AS {self.dialect.double})"
                for part in (
                    f"SUBSTR({text}, 1, {width})",
                    f"SUBSTR({text}, {width + 2}, 2)",
                    f"NULLIF(SUBSTR({bare}, {width + 5}), '')",
                )
            )
            whens.append(
                f"WHEN {text} LIKE '{'_' * width}:__%' THEN\n"
                f"    3600 * ({hour} + CASE\n"
                f"      WHEN {text} LIKE '12%am' THEN -12\n"
                f"      WHEN {text} LIKE '%pm' AND {text} NOT LIKE '12%' THEN 12 ELSE 0 END)\n"
                f"    + 60 * {minute}\n"
                f"    + COALESCE({second}, 0)"
            )
        return "\n  ".join(["CASE", *whens]) + "\nEND"

    def _unless_missing(self, column: Column, value: str) -> str:
        dialect = self.dialect
        for number in column.missing_numbers:
            value = f"NULLIF({value}, {dialect.real(number)})"
        if len(column.missing_numbers) == len(column.missing_values):
            return value
        text = f"TRIM({dialect.text.format(self._cell(column))})"
        markers = ", ".join(map(dialect.string, column.missing_values))
        return f"CASE WHEN {text} NOT IN ({markers}) THEN {value} END"

    def definitions(self) -> dict[str, str]:
        """Every name that `term` has used, and what it stands for."""
        found = {name: self.cleaned(index) for index, name in self.names.items()}
        for index, flag in self._flags.items():
            found[flag] = f"{self.cleaned(index)} IN ({', '.join(self.categories[index])})"
        return found

    def term(self, index: int, term: Term) -> str:
        (op, value), name = term, self.names[index]
        if op in ("missing", "known"):
            return f"{name} IS NULL" if op == "missing" else f"{name} IS NOT NULL"
        if index in self.categories:
            literals = self.categories[index]
            if value is None and len(literals) > _FEW_CATEGORIES:  # listed once, not at every node
                flag = self._flags.setdefault(index, f"{self._prefix}_is_seen_{index}")
                return flag if op == "seen" else f"NOT {flag}"
            named = literals if value is None else [literals[code] for code in value]
            is_in = op in ("in", "seen")
            if len(named) == 1:
                test = f"{name} {'=' if is_in else '<>'} {named[0]}"
            else:
                test = f"{name} {'IN' if is_in else 'NOT IN'} ({', '.join(named)})"
            return f"({test} OR {name} IS NULL)" if op == "outside" else test
        if self.columns[index].kind == "date":
            moment = last_moment(value).isoformat(" ", "microseconds")
            literal = self.dialect.moment_literal.format(moment)
            return f"{name} {op} {literal.replace('.000000', '')}"
        remark = f" /* {show_time(value)} */" if self.columns[index].kind == "time" else ""
        return f"{name} {op} {self._threshold.format(self.dialect.real(value))}{remark}"

    @cached_property
    def classes(self) -> list[str]:
        """Literals of each class's own type. Where a column has one type, mixed ones are text."""
        classes = self.fitted.schema.classes
        types = set(map(type, classes))
        is_mixed = len(types) > 1 and types != {int, float} and self.dialect.name != "sqlite"
        return [self._label(category_text(label) if is_mixed else label) for label in classes]

    def _label(self, label: Category) -> str:
        if isinstance(label, str):
            return self.dialect.string(label)
        if isinstance(label, float):
            return f"CAST({self.dialect.real(label)} AS {self.dialect.double})"
        return str(label).upper()


def _is_numeric(column: Column) -> bool:
    """Whether doubles can stand for a column's categories. 0 and 1 may also come as booleans."""
    categories = column.categories
    are_numbers = all(type(v) is float or (type(v) is int and abs(v) < 2**53) for v in categories)
    return are_numbers and not set(categories) <= {0, 1}
