"""What is known of a grid before it is read: from the user, and from a model's training table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from gaintree.model.schema import Appearance, Schema
from gaintree.table.names import plain_form

Expected = Sequence[str] | Schema
"""Names that the header is likely to hold, or the schema of the model that will score the rows."""


@dataclass(frozen=True)
class GridOptions:
    expected: Expected = ()
    header: bool | int | None = None
    extra_cells: str | None = None
    duplicate_names: str | None = None
    skip: Collection[int] = frozenset()

    @property
    def is_for_model(self) -> bool:
        return isinstance(self.expected, Schema)

    @property
    def trained(self) -> Appearance:
        return self.expected.appearance if isinstance(self.expected, Schema) else Appearance()

    @cached_property
    def names(self) -> frozenset[str]:
        expected = self.expected
        names = expected.source_names if isinstance(expected, Schema) else expected
        return frozenset(map(plain_form, names))

    @cached_property
    def categories(self) -> frozenset[str]:
        schema = self.expected
        columns = (*schema.columns, schema.target) if isinstance(schema, Schema) else ()
        return frozenset(c for column in columns for c in column.categories if isinstance(c, str))

    @cached_property
    def numeric_names(self) -> frozenset[str]:
        """The model's columns in which a word is an error."""
        columns = self.expected.columns if isinstance(self.expected, Schema) else ()
        strict = (c for c in columns if not c.has_categories and not c.reading.get("lenient"))
        return frozenset(plain_form(column.name) for column in strict)

    @property
    def known(self) -> frozenset[str]:
        return self.names | self.categories
