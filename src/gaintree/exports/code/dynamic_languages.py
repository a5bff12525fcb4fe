"""What Python and JavaScript share beyond `Program`: rows are dicts, and literals look alike."""

from abc import abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar

from gaintree.exports.code.nested_if import Program, wrapped
from gaintree.exports.predicates import Term, last_moment, rates_at
from gaintree.exports.spellings import MISSING_MARKERS, category_texts, other_spellings, rewrites_of
from gaintree.model.schema import MISSING, Category, Column
from gaintree.model.wording import show_number, show_time


class Script(Program):
    number_tests: ClassVar[dict[str, str]]
    """For "missing" and "known"."""
    category_tests: ClassVar[dict[str, str]]
    """For every other `Term`, and for "=" and "!=": "in" and "outside" with one category."""
    readers: ClassVar[dict[str, str]]
    """The template's function for each kind of quantity, and its wrappers "marks" and "missing"."""

    @abstractmethod
    def literal(self, value: Category | None) -> str:
        """A value, with its type."""

    @cached_property
    def _cells(self) -> dict[int, str]:
        return {i: f"x[{self.literal(self.columns[i].name)}]" for i in self.fitted.used_columns}

    @cached_property
    def _categories(self) -> dict[int, list[str]]:
        return {
            index: list(map(self.literal, category_texts(self.columns[index])))
            for index in self.fitted.used_columns
            if self.columns[index].kind == "category"
        }

    def term(self, index: int, term: Term) -> str:
        (op, value), cell, kind = term, self._cells[index], self.columns[index].kind
        if kind == "category":
            named = [self._categories[index][code] for code in value or ()]
            op = {"in": "=", "outside": "!="}.get(op, op) if len(named) == 1 else op
            return self.category_tests[op].format(cell, ", ".join(named))
        if value is None:
            return self.number_tests[op].format(cell)
        if kind == "date":
            moment = last_moment(value).isoformat(" ").removesuffix(" 00:00:00")
            return f'{cell} {op} {self.readers[kind]}("{moment}")'
        if kind == "time":
            return f'{cell} {op} {self.readers[kind]}("{show_time(value)}")'
        return f"{cell} {op} {show_number(value) if abs(value) < 2**53 else self.literal(value)}"

    def tables(self) -> dict[str, Any]:
        fitted, literal = self.fitted, self.literal
        classes = list(map(literal, fitted.schema.classes))
        answers = fitted.answers[self.ends].tolist()
        if fitted.schema.is_regression:
            ends = [f"{n}: {literal(mean)}" for n, mean in zip(self.ends, answers, strict=True)]
        else:
            facts = zip(self.ends, answers, rates_at(fitted, self.ends), strict=True)
            ends = [f"{node}: [{classes[code]}, {rates}]" for node, code, rates in facts]
        return {
            "inputs": list(map(self._input, fitted.used_columns)),
            "classes": wrapped(classes, self.indent),
            "ends": wrapped(ends, self.indent),
            "markers": ", ".join(map(literal, MISSING_MARKERS)),
        }

    def _input(self, index: int) -> dict[str, Any]:
        column = self.columns[index]
        facts: dict[str, Any] = {"name": self.literal(column.name), "kind": column.kind}
        if column.kind == "category":
            categories, null = self._categories[index], self.literal(None)
            others = [
                f"[{self.literal(text)}, {null if code == MISSING else categories[code]}]"
                for text, code in other_spellings(column).items()
            ]
            facts["categories"] = self._listed(categories)
            facts["others"] = self._listed(others)
        else:
            facts |= {"marks": column.marks, "missing": column.missing_values}
            facts["reader"] = self._reader(column)
        return facts

    def _reader(self, column: Column) -> str:
        def listed(values: Iterable[Category]) -> str:
            return f"[{', '.join(map(self.literal, values))}]"

        reader = self.readers[column.kind]
        if column.marks:
            pairs = ", ".join(map(listed, rewrites_of(column).items()))
            reader = f"{self.readers['marks']}({reader}, {listed(column.marks)}, [{pairs}])"
        if column.missing_values:
            markers = listed([*column.missing_values, *column.missing_numbers])
            reader = f"{self.readers['missing']}({reader}, {markers})"
        return reader

    def _listed(self, items: list[str]) -> str:
        line, margin = ", ".join(items), self.indent * 2
        if len(line) > 80:
            line = f"\n{wrapped(items, margin + self.indent)}\n{margin}"
        return f"[{line}]"
