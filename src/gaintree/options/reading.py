"""The options for reading a table: its file, its columns, and one that is beyond memory."""

import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Annotated, Any, Literal, TypedDict

from gaintree.language import N_, _
from gaintree.options import parsing
from gaintree.options.checks import invalid, is_whole_number, one_or_several
from gaintree.options.description import Option, described

Columns = str | int | Iterable[str | int]
"""One or several, by name or by position."""
PerRow = str | int | Iterable[Any]
"""A column of the table, or one value per row."""
Bins = Mapping[Any, Iterable[float]]
Task = Literal["classification", "regression", "rate", "survival", "uplift"]

_DETECTED = N_("detected")
_PER_ROW = ("column", "array")
_HEADER_WORDS = {
    "none": False,
    "no": False,
    "false": False,
    "yes": True,
    "true": True,
    "auto": None,
}


def _header(name: str, value: Any) -> bool | int | None:
    if isinstance(value, str):
        is_line = re.fullmatch(r"\d{1,9}", value)
        value = int(value) if is_line else _HEADER_WORDS.get(value.lower(), value)
    if value is not None and not (isinstance(value, int) and value >= 0):
        message = _(
            "`{name}` must be the header's line number, True (--header yes) or False (--header "
            "none), not {value!r}."
        )
        raise invalid(message, name, value)
    return True if value == 0 and value is not False else value


def _cells(name: str, value: Any) -> tuple[str, ...]:
    """As text, since a file's cells are. Empty cells, None and NaN are missing already."""
    cells = one_or_several(value)
    if isinstance(value, Mapping) or not all(isinstance(c, str | Real | None) for c in cells):
        message = _(
            '`{name}` must be a list of strings and numbers, such as ["-", 999], not {value!r}.'
        )
        raise invalid(message, name, value)
    texts = (str(cell).strip() for cell in cells if cell is not None and cell == cell)
    return tuple(dict.fromkeys(filter(None, texts)))


def _lines(name: str, value: Any) -> frozenset[int]:
    lines = one_or_several(value)
    if not all(is_whole_number(n, 1) for n in lines):
        message = _(
            "`{name}` must be a list of line numbers counted from 1, such as [2, 3], not {value!r}."
        )
        raise invalid(message, name, value)
    return frozenset(map(int, lines))


def _columns(help: str) -> Option:
    return Option(
        help,
        "COLUMNS",
        parse=parsing.names,
        is_repeated=True,
        values=("column", "list"),
        flag_help=N_("Example: a,b."),
    )


def _per_row(help: str) -> Option:
    return Option(help, "COLUMN", values=_PER_ROW)


class FileOptions(TypedDict, total=False):
    """How a file is read. An option that is left out is detected from the file."""

    encoding: Annotated[
        str | None,
        Option(N_("Text encoding, such as gbk or windows-1252."), "NAME", default_text=_DETECTED),
    ]
    separator: Annotated[
        str | None,
        Option(N_("Character between cells, or tab, or space."), "CHAR", default_text=_DETECTED),
    ]
    sheet: Annotated[
        str | int | None,
        Option(
            N_("The worksheet's name, or its position counted from 1."),
            "NAME",
            values=("str", "int"),
            default_text=N_("the first with data"),
        ),
    ]
    header: Annotated[
        bool | int | Literal["yes", "no", "none", "auto"] | None,
        Option(
            N_("Whether there is a header, or its line number, counted from 1."),
            "yes|no|LINE",
            _header,
            values=("bool", "int"),
            default_text=_DETECTED,
        ),
    ]
    decimal: Annotated[
        Literal[".", ","] | None, Option(N_("Decimal mark."), default_text=_DETECTED)
    ]
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None,
        Option(N_("How to read dates like 01/02/03."), default_text=_DETECTED),
    ]
    extra_cells: Annotated[
        Literal["error", "drop"] | None,
        Option(N_("How to treat cells beyond the header's last column."), default_text="error"),
    ]
    duplicate_names: Annotated[
        Literal["error", "number"] | None,
        Option(
            N_("How to treat repeated column names; number renames the second x to x_2."),
            default_text="error",
        ),
    ]
    missing_values: Annotated[
        str | float | Iterable[str | float] | None,
        Option(
            N_("Extra values to treat as missing."),
            "CELLS",
            _cells,
            parse=parsing.cells,
            is_repeated=True,
            values=("list",),
            flag_help=N_("Example: unknown,999."),
        ),
    ]
    skip: Annotated[
        int | Iterable[int] | None,
        Option(
            N_("Line numbers to skip, counted from 1."),
            "LINES",
            _lines,
            parse=parsing.lines,
            is_repeated=True,
            values=("list",),
            flag_help=N_("Example: 2,3 or 1-5."),
        ),
    ]


class PredictorOptions(TypedDict, total=False):
    ignore: Annotated[Columns | None, _columns(N_("Columns to leave out."))]
    categorical: Annotated[
        Columns | None, _columns(N_("Columns to treat as categories, exactly as written."))
    ]
    numeric: Annotated[
        Columns | None, _columns(N_("Columns to read as numbers; other text becomes missing."))
    ]
    bins: Annotated[
        Bins | None,
        Option(
            N_("Cut points that turn a numeric column into intervals."),
            "COLUMN=CUTS",
            parse=parsing.bins,
            singular="bin",
            is_repeated=True,
            values=('{"age": [18, 65]}',),
            flag_help=N_("Example: temperature=70,80."),
        ),
    ]


class CompanionOptions(TypedDict, total=False):
    """The column that goes with the target of a rate, survival or uplift tree."""

    exposure: Annotated[
        PerRow | None,
        _per_row(N_("For rates: how long each row was observed, such as years insured.")),
    ]
    event: Annotated[
        PerRow | None,
        _per_row(N_("For survival: 1 if the event happened, 0 if censored.")),
    ]
    treatment: Annotated[
        PerRow | None,
        _per_row(N_("For uplift: each row's arm in a randomised trial.")),
    ]


class ColumnOptions(PredictorOptions, CompanionOptions, total=False):
    """What each column is for."""

    weights: Annotated[PerRow | None, _per_row(N_("Weight of each row."))]
    groups: Annotated[
        PerRow | bool | None,
        Option(
            N_("Each row's group, such as a patient. Validation keeps a group's rows in one fold."),
            "COLUMN",
            parse=lambda _flag, text: text.lower() not in ("none", "false") and text,
            values=(*_PER_ROW, "False"),
            default_text=_DETECTED,
            flag_help=N_("Give none to turn detection off."),
        ),
    ]
    time: Annotated[
        PerRow | None,
        _per_row(N_("A date or number that orders the rows. Validation then tests on later rows.")),
    ]
    control: Annotated[
        str | float | bool | None,
        Option(
            N_("For uplift: the control arm."),
            "LABEL",
            values=("label",),
            default_text=N_("0, false or no"),
        ),
    ]
    task: Annotated[Task | None, Option(N_("Kind of target."), default_text=_DETECTED)]


class MemoryOptions(TypedDict, total=False):
    memory_limit: Annotated[
        str | float | None,
        Option(
            N_("Memory to use, such as 2GB. Larger tables are read in parts."),
            "SIZE",
            values=("str",),
            default_text=N_("half of all memory"),
        ),
    ]


class LargeOptions(MemoryOptions, total=False):
    scheduler: Annotated[
        str | None,
        Option(N_("Address of a Dask cluster to run on."), "ADDRESS", values=("str", "Client")),
    ]


FILE_OPTIONS = described(FileOptions)
CELL_OPTIONS = ("decimal", "date_order", "missing_values")
"""The file options that concern cells, and so serve frames too."""
COMPANION_OPTIONS = described(CompanionOptions)
COLUMN_OPTIONS = described(ColumnOptions)
TABLE_OPTIONS = COLUMN_OPTIONS | FILE_OPTIONS
LARGE_OPTIONS = described(LargeOptions)
