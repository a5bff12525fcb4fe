"""A model's inputs and labels in SQL: what each is called, and how it is compared."""

from functools import cached_property
from typing import NamedTuple

from gaintree.exports.predicates import Term, identifiers, last_moment
from gaintree.exports.sql.cell_text import UNREADABLE
from gaintree.exports.sql.cleaning import NumericCategory, Quantity, TextCategory, reader_of
from gaintree.exports.sql.dialects import Dialect
from gaintree.model.column import Category
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import category_text, show_time

_FEW_CATEGORIES, _MANY_NODES = 8, 4000


class Definition(NamedTuple):
    name: str
    value: str
    type: str


class SqlValues:
    def __init__(self, fitted: Fitted, dialect: Dialect) -> None:
        self.fitted, self.dialect, self.columns = fitted, dialect, fitted.schema.columns
        self.has_classes = fitted.target_kind.has_classes
        names = identifiers(fitted, is_ascii=False)
        self.prefix = "gt_"
        """No column of the training table starts with this."""
        while any(name.lower().startswith(self.prefix) for name in fitted.schema.source_names):
            self.prefix = "g" + self.prefix
        # SQLite compares each bare constant with all the earlier ones as it prepares a query,
        # which takes minutes for a large tree. It leaves a function's arguments alone.
        is_large = dialect.name == "sqlite" and len(fitted.answers) > _MANY_NODES
        self._threshold = "COALESCE({0}, 0)" if is_large else "{0}"
        self._flags: dict[int, str] = {}
        self._tested: set[int] = set()
        self.names = {
            index: self.prefix + name if name.isascii() else dialect.quoted(self.prefix + name)
            for index, name in names.items()
        }
        """The names of the cleaned values."""
        self.readers = {
            index: reader_of(self.columns[index], dialect, fitted.ranges.get(index))
            for index in names
        }
        self.categories = {
            index: reader.literals
            for index, reader in self.readers.items()
            if isinstance(reader, TextCategory | NumericCategory)
        }

    def drop_untested(self) -> None:
        """Forget the columns that no test so far has named, so that they are not cleaned."""
        self.readers = {i: reader for i, reader in self.readers.items() if i in self._tested}

    def definitions(self) -> list[Definition]:
        """Every name that `term` has used, and what it stands for."""
        found = {
            index: Definition(self.names[index], reader.cleaned(), reader.type)
            for index, reader in self.readers.items()
        }
        flags = [
            Definition(flag, f"{found[i].value} IN ({', '.join(self.categories[i])})", "BOOLEAN")
            for i, flag in self._flags.items()
        ]
        return [*found.values(), *flags]

    def can_be_unreadable(self, index: int) -> bool:
        """Any text is a category, if only an unseen one."""
        return isinstance(self.readers[index], Quantity)

    def is_unreadable(self, index: int) -> str:
        self._tested.add(index)
        return f"{self.names[index]} = {self._threshold.format(UNREADABLE)} /* unreadable */"

    def term(self, index: int, term: Term) -> str:
        (op, value), name = term, self.names[index]
        self._tested.add(index)
        if op in ("missing", "known"):
            return f"{name} IS NULL" if op == "missing" else f"{name} IS NOT NULL"
        if index in self.categories:
            literals = self.categories[index]
            if value is None and len(literals) > _FEW_CATEGORIES:  # listed once, not at every node
                flag = self._flags.setdefault(index, f"{self.prefix}_is_seen_{index}")
                return flag if op == "seen" else f"NOT {flag}"
            named = literals if value is None else [literals[code] for code in value]
            is_in = op in ("in", "seen")
            if len(named) == 1:
                test = f"{name} {'=' if is_in else '<>'} {named[0]}"
            else:
                test = f"{name} {'IN' if is_in else 'NOT IN'} ({', '.join(named)})"
            return f"({test} OR {name} IS NULL)" if op == "outside" else test
        kind, remark = self.columns[index].kind, ""
        if kind == "date":
            remark = f" /* {last_moment(value).isoformat(' ').removesuffix(' 00:00:00')} */"
        elif kind == "time":
            remark = f" /* {show_time(value)} */"
        return f"{name} {op} {self._threshold.format(self.dialect.real(value))}{remark}"

    @cached_property
    def classes(self) -> list[str]:
        """Literals of each class's own type. Where a column has one type, mixed ones are text."""
        classes = self.fitted.schema.classes
        types = set(map(type, classes))
        is_mixed = len(types) > 1 and types != {int, float} and self.dialect.name != "sqlite"
        labels = [self._label(category_text(label) if is_mixed else label) for label in classes]
        if any(label.startswith("_utf8mb4") for label in labels):  # MySQL cannot mix collations
            return [label if label[0] == "_" else f"_utf8mb4 {label}" for label in labels]
        return labels

    def prediction_at(self, node: int) -> str:
        answer = self.fitted.answers[node].item()
        return self.classes[answer] if self.has_classes else self.dialect.real(answer)

    def typed(self, prediction: str) -> str:
        """An expression over `prediction_at`, with the type that a prediction has."""
        return prediction if self.has_classes else f"CAST({prediction} AS {self.dialect.double})"

    def walked_prediction(self, code: str, first_rate: str) -> str:
        """From the expressions for a walk's chosen class and its first rate, which a number is."""
        if not self.has_classes:
            return first_rate
        whens = "".join(f"\n    WHEN {k} THEN {label}" for k, label in enumerate(self.classes))
        return f"CASE {code}{whens}\n  END"

    def _label(self, label: Category) -> str:
        if isinstance(label, str):
            return self.dialect.string(label)
        if isinstance(label, float):
            return f"CAST({self.dialect.real(label)} AS {self.dialect.double})"
        return str(label).upper()
