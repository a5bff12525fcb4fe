"""The held-out table that the user gives in the option `validation`.

It is read and encoded like new rows for prediction, by the training table's schema. Its errors and
notices say that they are about the validation table.
"""

import os
from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

from gaintree.errors import GaintreeError, held_notices, notify
from gaintree.language import _
from gaintree.model.column import Category
from gaintree.model.dataset import Dataset, is_missing
from gaintree.model.schema import Schema
from gaintree.options.reading import FILE_OPTIONS
from gaintree.table import Table, read_labelled
from gaintree.table.encoding.new_rows import named_table
from gaintree.table.inference.summary import MOST_ROWS_NAMED
from gaintree.table.io.sources import located
from gaintree.table.names import Finder
from gaintree.table.row_ids import row_ids


class ValidationTable:
    """A validation table that is read once, on first use, and then encoded for each fit.

    It may be a stream, which cannot be read twice. It cannot be encoded just once, because the fits
    of a cross-validation may give a category different codes.
    """

    def __init__(self, given: Any, training: Any, options: Mapping[str, Any]) -> None:
        """`given` is a table with the target column, a path to one, or a pair (X, y).

        `training` is the training data as the user gave it. If both are files with the same suffix,
        the validation file is read with the same file options.
        """
        is_pair = isinstance(given, tuple) and len(given) == 2
        self._target: Any
        self._data, self._target = given if is_pair else (given, None)
        suffix = _suffix(self._data)
        names = FILE_OPTIONS if suffix is not None and suffix == _suffix(training) else ()
        self._file_options = {name: options[name] for name in names if name in options}
        self._weights = options.get("weights")
        self._table: Table | None = None

    def rows(self, schema: Schema, needed: Sequence[int]) -> Dataset:
        """The labelled rows, encoded by `schema`. `needed` lists the schema columns to encode.

        The rows are weighted if this table also has the training table's column of weights.
        """
        try:
            with held_notices() as notices:
                if self._table is None:
                    self._table = named_table(self._data, schema, self._file_options)
                has_weights = isinstance(self._weights, str) and self._weights in self._table.names
                weights = self._weights if has_weights else None
                self._require_target(schema, self._table)
                rows = read_labelled(self._table, schema, needed, self._target, weights)
        except GaintreeError as error:
            raise GaintreeError(_in_validation(error)) from error
        for notice in notices:
            notify(_in_validation(notice))
        return rows

    def row_ids(self, schema: Schema, column: str | None) -> list[Category]:
        """A name for each row that `rows` returned, taken from `column` if that is given.

        Call `rows` first. The list is empty if the table has too many rows to name.
        """
        assert self._table is not None
        if self._table.n_rows > MOST_ROWS_NAMED:
            return []
        labels = read_labelled(self._table, schema, [], self._target, needs_labels=False).target
        return list(compress(row_ids(self._table, column), ~is_missing(labels)))

    def _require_target(self, schema: Schema, table: Table) -> None:
        if self._target is None and Finder(table.names).get(schema.target.name) is None:
            raise GaintreeError(
                _(
                    "There is no column {target!r} with the true target values. Add it or, in "
                    "Python, pass validation=(X, y)."
                ).format(target=schema.target.name)
            )


def _in_validation(message: object) -> str:
    return _("In the validation table: {message}").format(message=message)


def _suffix(data: Any) -> str | None:
    """The lower-case suffix of a path, such as ".csv"; None if `data` is not a path."""
    return Path(located(data)).suffix.lower() if isinstance(data, str | os.PathLike) else None
