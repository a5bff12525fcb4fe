"""An editor's history as a Python program."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, time
from math import isfinite
from typing import Any

import numpy as np

from gaintree.model.fitted import Fitted
from gaintree.model.formatting import printable
from gaintree.model.storage.saving import dumps

_TABLES = ("data", "target", "holdout", "weights", "validation")
"""Given in memory, these hold rows, which stay out of a script."""


class _NoLiteral(Exception):
    pass


def literal(value: Any) -> str:
    if isinstance(value, np.generic | np.ndarray):
        is_moment = value.dtype.kind == "M"
        return literal(value.astype("datetime64[us]").tolist() if is_moment else value.tolist())
    if isinstance(value, os.PathLike):
        return literal(os.fsdecode(value))
    if isinstance(value, date | time):
        return repr(value.isoformat())
    if isinstance(value, float):
        return repr(float(value)) if isfinite(value) else f"float('{float(value)}')"
    if value is None or isinstance(value, bool):
        return repr(value)
    if isinstance(value, str | int):
        return str.__repr__(value) if isinstance(value, str) else int.__repr__(value)
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{literal(k)}: {literal(v)}' for k, v in value.items())}}}"
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return f"[{', '.join(map(literal, value))}]"
    raise _NoLiteral


class Call:
    """A call in Python. An argument that cannot be written out stands as a variable."""

    def __init__(
        self, function: str, by_place: Mapping[str, Any], by_name: Mapping[str, Any]
    ) -> None:
        self.variables: list[str] = []
        given = [self._written(name, value) for name, value in by_place.items()]
        given += [
            f"{n}={self._written(n, value)}" for n, value in by_name.items() if value is not None
        ]
        self.text = f"{function}({', '.join(given)})"

    def _written(self, name: str, value: Any) -> str:
        if isinstance(value, Fitted):
            return "start"
        if name not in _TABLES or isinstance(value, str | os.PathLike | int | float | np.number):
            with suppress(_NoLiteral):
                return literal(value)
        self.variables.append(name)
        return name


def script_of(opening: Call, start: Fitted | None, edits: Sequence[tuple[Call, str]]) -> str:
    """`start` is a first model that has no file of its own. Each edit comes with a remark."""
    lines = ["import io", ""] * (start is not None) + ["import gaintree as gt", ""]
    calls = [opening, *(call for call, _remark in edits)]
    if variables := dict.fromkeys(name for call in calls for name in call.variables):
        lines.append(f"# Define these variables before you run this script: {', '.join(variables)}")
    if start is not None:
        saved = dumps(start).decode().split("\n")
        lines += [
            "start = gt.load(io.StringIO(",
            *(f"    {line!r}" for line in saved if line),
            "))",
        ]
    lines.append(f"editor = {opening.text}")
    lines += [call.text + (remark and f"  # {printable(remark)}") for call, remark in edits]
    return "\n".join([*lines, "model = editor.model", ""])
