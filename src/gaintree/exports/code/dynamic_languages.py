"""What Python and JavaScript share beyond `Program`: rows are dicts, and literals look alike."""

from abc import abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar

from gaintree.exports.cell_formats import (
    AFTER_DAY,
    INFINITIES,
    TIME_OF_DAY,
    WORDS,
    CellFormat,
    Layout,
)
from gaintree.exports.code.nested_if import Program, wrapped
from gaintree.exports.predicates import Term, last_moment, rates_at
from gaintree.exports.spellings import (
    category_texts,
    other_spellings,
    padding_pattern,
    takes_markers,
    told_apart_by_padding,
)
from gaintree.model.column import MISSING, Category
from gaintree.model.formatting import show_number, show_time
from gaintree.table.parsing.ambiguities import PERCENT_SIGN
from gaintree.table.parsing.dates import MONTHS
from gaintree.table.parsing.numbers import MARKERS


class Script(Program):
    number_tests: ClassVar[dict[str, str]]
    """For "missing" and "known"."""
    category_tests: ClassVar[dict[str, str]]
    """For every other `Term`, and for "=" and "!=": "in" and "outside" with one category."""
    readers: ClassVar[dict[str, str]]
    """The template's functions for the seconds of an ISO "date", and of a "time" of day."""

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
        labels = (literal(fitted.labels[node]) for node in self.ends)
        ends = [  # a node has its probabilities beside its label, if it has any
            f"{node}: [{label}, {rates}]" if rates else f"{node}: {label}"
            for node, label, rates in zip(
                self.ends, labels, rates_at(fitted, self.ends), strict=True
            )
        ]
        return {
            "inputs": list(map(self._input, fitted.used_columns)),
            "classes": wrapped(classes, self.indent),
            "ends": wrapped(ends, self.indent),
            "markers": wrapped(map(literal, sorted(MARKERS)), self.indent),
            "infinities": ", ".join(map(literal, INFINITIES)),
            "months": wrapped((f"{literal(k)}: {n}" for k, n in MONTHS.items()), self.indent),
            "patterns": {
                "padding": literal(padding_pattern(r"\u{:04x}")),
                "time": literal(TIME_OF_DAY),
                "after_day": literal(AFTER_DAY),
                "percent_sign": literal(PERCENT_SIGN),
                "zeros": literal("^(-?[0-9]+[.][0-9]+?)0+$"),
                "plain": literal("^([^0-9]*|-?(0|[1-9][0-9]*)([.][0-9]+)?)$"),
                "words": literal(WORDS),
            },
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
            facts["untrimmed"] = self._literals(told_apart_by_padding(column))
            return facts | {"takes_markers": self.literal(takes_markers(column))}
        format = CellFormat(column)
        if column.kind == "date":
            facts["arguments"] = [self._listed(list(map(self._layout, format.layouts)))]
        elif column.kind != "time":
            affixes = [
                self._literals([before.lower(), after.lower(), inside, "-" * is_negative, power])
                for before, after, is_negative, power, inside in format.affixes
            ]
            facts["arguments"] = [
                *map(self.literal, (format.number_pattern, format.group_marks)),
                self._listed(affixes),
            ]
        return facts | {
            "missing": self._literals([*column.missing_values, *column.missing_numbers]),
            "markers": self._literals(text for text in format.markers if text not in MARKERS),
            "percent_limit": format.percent_limit,
            "has_words": self.literal(format.has_words),
        }

    def _layout(self, layout: Layout) -> str:
        """A pattern with a group for each field, the fields' letters, and the pivot year."""
        fields = "".join(part[1] for part in layout.parts if part[0] == "%")
        return self._literals([layout.pattern, fields.replace("B", "b"), layout.pivot])

    def _literals(self, values: Iterable[Category]) -> str:
        return f"[{', '.join(map(self.literal, values))}]"

    def _listed(self, items: list[str]) -> str:
        line, margin = ", ".join(items), self.indent * 2
        if len(line) > 80:
            line = f"\n{wrapped(items, margin + self.indent)}\n{margin}"
        return f"[{line}]"
