"""From lines to records. Every rule on quotes and comments is here; Polars is only a short cut."""

import csv
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence

from gaintree.errors import GaintreeError, notify
from gaintree.language import N_, _, translated_among
from gaintree.table.io.delimited.dialect import WHITE_SPACE, Dialect
from gaintree.table.messages import counted
from gaintree.table.parsing.columns import looks_like_number
from gaintree.table.parsing.numbers import is_marker

Record = tuple[int, list[str]]
"""The line on which it starts, and its cells. A blank line has none."""


def records(
    lines: Iterable[str],
    dialect: Dialect,
    name: str,
    first_line: int = 1,
    skip: Collection[int] = (),
) -> Iterator[Record]:
    rest, put_back = iter(lines), deque[str]()
    number, comments, strays = first_line - 1, [], []

    def following(taken: list[str]) -> Iterator[str]:
        yield taken[0]
        while line := put_back.popleft() if put_back else next(rest, ""):
            taken.append(line)
            yield line

    while line := put_back.popleft() if put_back else next(rest, ""):
        number += 1
        if number in skip:
            continue
        if line[0] in "#-=*_`" and dialect.is_comment(line):
            comments.append(number)
        elif '"' not in line or dialect.edges:
            yield number, dialect.split(line)
        else:
            taken = [line]
            try:
                row = _quoted_record(following(taken), taken, dialect)
            except csv.Error as error:
                raise _bad_quotes(name, number, len(taken), str(error)) from error
            if row is None:
                strays += [number] * _has_stray_quote(line, dialect)
                put_back.extendleft(reversed(taken[1:]))
                row, taken = dialect.split(line), [line]
            yield number, row
            number += len(taken) - 1
    if comments:
        notify(
            _("Skipped {comments}, first on line {line}.").format(
                comments=counted(len(comments), "comment"), line=comments[0]
            )
        )
    if strays:
        notify(
            _(
                "On {lines}, first on line {line}, a quotation mark that does not enclose a whole "
                "cell was read as an ordinary character."
            ).format(lines=counted(len(strays), "line"), line=strays[0])
        )


def _has_stray_quote(line: str, dialect: Dialect) -> bool:
    return any(text.startswith('"') for text, quote in dialect.cells(line) if not quote)


def _quoted_record(lines: Iterator[str], taken: list[str], dialect: Dialect) -> list[str] | None:
    """None if the first line is a row by itself, whatever its quotes. `taken` lists those read."""
    line, is_spaced = taken[0], dialect.separator == WHITE_SPACE
    is_usual = dialect.quotes == '"' and not is_spaced and not dialect.blanks_bare_na
    if not is_usual and not _has_stray_quote(line, dialect):
        return dialect.split(line)
    if is_spaced:
        lines = (each.strip(" \t\r\n") + "\n" for each in lines)
    try:
        row = next(
            csv.reader(lines, delimiter=dialect.separator, skipinitialspace=True, strict=True)
        )
    except csv.Error:
        if not _has_stray_quote(line, dialect):  # spaces after a quote, or one that is escaped
            return None
        if all(len(dialect.split(each)) == dialect.width for each in _filled(taken, dialect)[:2]):
            return None
        raise
    return None if len(taken) > 1 and _are_rows(taken, dialect) else row


def _filled(lines: Sequence[str], dialect: Dialect) -> list[str]:
    return [line for line in lines if line.strip() and not dialect.is_comment(line)]


def _are_rows(lines: Sequence[str], dialect: Dialect) -> bool:
    """Whether the lines between two quotes are rows of the table, rather than one long cell."""
    rows = list(map(dialect.split, _filled(lines, dialect)))
    full = [row for row in rows if len(row) == dialect.width]
    if dialect.width < 2 or len(rows[0]) != dialect.width or len(full) < max(2, 0.8 * len(rows)):
        return False
    kinds = [
        {looks_like_number(cell) for cell in pair if not is_marker(cell) and '"' not in cell}
        for pair in zip(full[0], full[-1], strict=True)
    ]
    if any(len(kind) > 1 for kind in kinds) and len(full) < 10:
        return False
    return {True} in kinds or dialect.separator == "\t" or len(full) * (dialect.width - 1) >= 4


_CSV_ERRORS = N_("unexpected end of data"), N_("{separator} expected after {quote}")
"""As the `csv` module words them."""


def _bad_quotes(name: str, line: int, n_lines: int, cause: str) -> GaintreeError:
    reach = _(" (a quoted cell continues to line {line})").format(line=line + n_lines - 1) * (
        n_lines > 1
    )
    cause = translated_among(cause, _CSV_ERRORS)
    return GaintreeError(
        _(
            "Cannot read line {line} of {name!r}{reach}: {cause}. Check its quotes: a quoted cell "
            'must be closed, and a quote inside it doubled ("").'
        ).format(line=line, name=name, reach=reach, cause=cause)
    )
