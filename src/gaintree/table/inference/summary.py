"""What was done with a training table's columns, for the person who brought it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gaintree.model.schema import Schema
from gaintree.model.wording import show
from gaintree.table.inference.identifiers import FREE_TEXT
from gaintree.table.messages import counted

_KINDS = {
    "number": "Numbers",
    "category": "Categories",
    "date": "Dates",
    "time": "Times of day",
    "binned": "Binned",
}


@dataclass(frozen=True)
class Reading:
    """How a table became a dataset."""

    schema: Schema
    n_source_rows: int
    left_out: Mapping[str, str]
    """Each column that is neither predictor nor target: "ignored", "weights", why it is useless, or
    "target" if labels given beside the table were taken from it."""
    useless: Mapping[str, str]
    """Why nothing can be learned from a column, whether or not it was left out."""
    constant: tuple[str, ...]
    kept_rows: np.ndarray | None
    """The source's row numbers, or None if no row was dropped for a missing label."""

    @property
    def identifiers(self) -> tuple[str, ...]:
        """The columns that only name or number the rows."""
        return tuple(name for name, why in self.useless.items() if why != FREE_TEXT)

    def summary_lines(self) -> list[str]:
        """The target, the task and the kinds of the columns, in a few lines."""
        schema = self.schema
        task = "regression"
        if not schema.is_regression:
            task = f"classification, {counted(len(schema.classes), 'class')}"
        n_rows = self.n_source_rows if self.kept_rows is None else len(self.kept_rows)
        rows = counted(n_rows, "row")
        if n_rows < self.n_source_rows:
            rows += f", after dropping {self.n_source_rows - n_rows:,} without a label"
        groups = {
            title: [show(column.name) for column in schema.columns if column.kind == kind]
            for kind, title in _KINDS.items()
        }
        groups["Constant"] = [show(name) for name in self.constant]
        groups["Left out"] = [f"{show(name)} ({why})" for name, why in self.left_out.items()]
        return [f"Target: {show(schema.target.name)} ({task}); {rows}"] + [
            f"{title}: {_first_few(names)}" for title, names in groups.items() if names
        ]


def _first_few(names: Sequence[str], width: int = 72) -> str:
    n_shown = 1
    while n_shown < len(names) and len(", ".join(names[: n_shown + 1])) <= width:
        n_shown += 1
    more = f" and {len(names) - n_shown:,} more" if n_shown < len(names) else ""
    return ", ".join(names[:n_shown]) + more
