"""What was done with a training table's columns, for the person who brought it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gaintree.language import N_, _
from gaintree.model.formatting import join_names, rows_text, show
from gaintree.model.schema import Schema
from gaintree.table.inference.groups_and_time import TRACKS_TIME
from gaintree.table.inference.identifiers import (
    FREE_TEXT,
    IDENTIFIER,
    NUMBERS_IN_TEXT,
    ROW_COUNTER,
    ROW_NAMES,
)
from gaintree.table.messages import counted, with_more
from gaintree.table.raw import Table

MOST_ROWS_NAMED = 50
_KINDS = {
    "number": N_("Numbers: {names}"),
    "category": N_("Categories: {names}"),
    "date": N_("Dates: {names}"),
    "time": N_("Times of day: {names}"),
    "binned": N_("Binned: {names}"),
}
_REASONS = {
    "ignored": N_("{name} (ignored)"),
    "weights": N_("{name} (weights)"),
    "groups": N_("{name} (groups)"),
    "time": N_("{name} (time)"),
    "exposure": N_("{name} (exposure)"),
    "event": N_("{name} (event)"),
    "treatment": N_("{name} (treatment)"),
    TRACKS_TIME: N_("{name} (tracks time)"),
    "target": N_("{name} (target)"),
    IDENTIFIER: N_("{name} (identifier)"),
    ROW_COUNTER: N_("{name} (row counter)"),
    ROW_NAMES: N_("{name} (row names)"),
    NUMBERS_IN_TEXT: N_("{name} (numbers within text)"),
    FREE_TEXT: N_("{name} (free text)"),
}


@dataclass(frozen=True)
class Reading:
    """How a table became a dataset."""

    schema: Schema
    n_source_rows: int
    left_out: Mapping[str, str]
    """Each column that is neither predictor nor target, with a key of `_REASONS`. That is "target"
    if labels given beside the table were taken from it."""
    useless: Mapping[str, str]
    """Why nothing can be learned from a column, whether or not it was left out."""
    constant: tuple[str, ...]
    kept_rows: np.ndarray | None
    """The source's row numbers, or None if no row was dropped for a missing label."""
    small_table: Table | None = None
    """The source, if it has few enough rows for a worked solution to name them."""

    @property
    def identifiers(self) -> tuple[str, ...]:
        """The columns that only name or number the rows."""
        return tuple(name for name, why in self.useless.items() if why != FREE_TEXT)

    def summary_lines(self) -> list[str]:
        """The target, the task and the kinds of the columns, in a few lines."""
        schema = self.schema
        classes = counted(len(schema.classes), "class")
        task = schema.target_kind.words().task.format(classes=classes)
        n_rows = self.n_source_rows if self.kept_rows is None else len(self.kept_rows)
        rows = rows_text(n_rows)
        if n_rows < self.n_source_rows:
            rows = _("{rows}, after dropping {count:,} without a label").format(
                rows=rows, count=self.n_source_rows - n_rows
            )
        groups = {
            title: [show(column.name) for column in schema.columns if column.kind == kind]
            for kind, title in _KINDS.items()
        }
        groups[N_("Constant: {names}")] = [show(name) for name in self.constant]
        groups[N_("Left out: {names}")] = [
            _(_REASONS[why]).format(name=show(name)) for name, why in self.left_out.items()
        ]
        return [
            _("Target: {name} ({task}); {rows}").format(
                name=show(schema.target.name), task=task, rows=rows
            )
        ] + [_(title).format(names=_first_few(names)) for title, names in groups.items() if names]


def _first_few(names: Sequence[str], width: int = 72) -> str:
    n_shown = 1
    while n_shown < len(names) and len(", ".join(names[: n_shown + 1])) <= width:
        n_shown += 1
    n_shown += len(names) == n_shown + 1  # as short as "and 1 more"
    return with_more(join_names(names[:n_shown]), len(names) - n_shown)
