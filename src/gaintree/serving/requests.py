"""What the page may ask, checked and put in an editor's terms.

Columns, categories and classes come by their codes, which JavaScript cannot round or respell.
"""

import re
from collections.abc import Sequence
from math import isfinite, isnan, nan
from typing import Any, TypeVar
from unicodedata import normalize

from gaintree.api.editing import Editor
from gaintree.editing.splits import typed_quantity
from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.model.column import Column
from gaintree.model.text.wording import plain_quantity, show_threshold

Item = TypeVar("Item")
_LONGEST_TEXT = 200
_PAGE_NUMBER = re.compile(r"-?([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d+)?")
"""A number as the page prints one, with or without commas between thousands."""


def lacking(name: str) -> GaintreeError:
    return GaintreeError(_("The request has no valid {name!r}.").format(name=name))


def _picked(items: Sequence[Item], code: Any, name: str) -> Item:
    if type(code) is not int or not 0 <= code < len(items):
        raise lacking(name)
    return items[code]


def _page_number(typed: Any) -> float:
    """NaN unless it is written as the page writes numbers."""
    text = normalize("NFKC", str(typed)).strip()
    return float(text.replace(",", "")) if _PAGE_NUMBER.fullmatch(text) else nan


def _typed_number(typed: Any, column: Column) -> float:
    """A value as the page prints it, or as the table writes it. NaN if it is neither.

    Where the two disagree, as on 1.125 in a table with decimal commas, the page's very own text
    wins, since the slider sends it back.
    """
    as_in_table = float(typed_quantity(typed, column))
    if column.kind != "number" or isnan(as_on_page := _page_number(typed)):
        return as_in_table
    is_own_text = show_threshold(column, as_on_page) == typed
    is_grouped = isnan(as_in_table) and "," in normalize("NFKC", str(typed))
    return as_on_page if is_own_text or is_grouped else as_in_table


class Request:
    def __init__(self, body: Any, editor: Editor) -> None:
        if not isinstance(body, dict):
            raise GaintreeError(_("A request must be a JSON object."))
        self._body, self._editor, self._schema = body, editor, editor.rows.own.schema

    def value(self, name: str, *kinds: type, is_optional: bool = False) -> Any:
        value = self._body.get(name)
        if value is None and is_optional:
            return None
        if type(value) not in kinds or len(str(value)) > _LONGEST_TEXT:
            raise lacking(name)
        return value

    @property
    def node(self) -> int:
        return int(self.value("node", int))

    @property
    def column(self) -> int:
        return _picked(range(len(self._schema.columns)), self._body.get("column"), "column")

    @property
    def has_cut(self) -> bool:
        return self._body.get("at") is not None

    def split(self) -> dict[str, Any]:
        """The arguments of `Editor.split`."""
        column = self._schema.columns[self.column]
        missing = self.value("missing", int, str, is_optional=True)
        return {
            "node": self.node,
            "column": column.name,
            "at": self._at(column),
            "missing": missing,
        }

    def _at(self, column: Column) -> Any:
        groups = self._body.get("at")
        if not column.has_categories or not isinstance(groups, list):
            return self._quantity("at", column)
        if not all(isinstance(group, list) for group in groups):
            raise lacking("at")
        return [[_picked(column.categories, code, "at") for code in group] for group in groups]

    def _quantity(self, name: str, column: Column) -> Any:
        """As a script would state it. What is no quantity is left for the editor to judge."""
        typed = self.value(name, str, int, float, is_optional=True)
        if typed is None or column.has_categories:
            return typed
        number = _typed_number(typed, column)
        return plain_quantity(column, number) if isfinite(number) else typed

    def _answer(self) -> Any:
        if (given := self._body.get("answer")) is None:
            return None
        return self._schema.target_kind.encode(
            given,
            as_class=lambda code: _picked(self._schema.classes, code, "answer"),
            as_number=lambda _typed: self._quantity("answer", self._schema.target),
        )

    def _max_leaves(self) -> int | None:
        if (typed := self.value("max_leaves", str, int, is_optional=True)) is None:
            return None
        if not ((limit := _page_number(typed)) >= 1 and limit.is_integer()):
            raise GaintreeError(
                _('"Max leaves" must be a whole number, 1 or more, or be left empty.')
            )
        return int(limit)

    def apply(self) -> None:
        """Make the edit that `action` names."""
        editor = self._editor
        actions = {
            "split": lambda: editor.split(**self.split()),
            "prune": lambda: editor.prune(self.node),
            "grow": lambda: editor.grow(self.node, max_leaves=self._max_leaves()),
            "answer": lambda: editor.answer(self.node, self._answer()),
            "undo": editor.undo,
            "redo": editor.redo,
        }
        if (action := self.value("action", str)) not in actions:
            raise lacking("action")
        actions[action]()
