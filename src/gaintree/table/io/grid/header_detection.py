"""Finding where the table starts in a grid of cells, and whether with a header."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import Any

from gaintree.errors import GaintreeError, notify
from gaintree.language import _, ngettext
from gaintree.table.io.grid.subheaders import (
    count_subheaders,
    count_words_over_numbers,
    is_unlike,
    joined_names,
    known_cells,
)
from gaintree.table.io.grid.totals import subtotal_column
from gaintree.table.io.grid_options import GridOptions
from gaintree.table.messages import check_width, counted, listed, option
from gaintree.table.names import made_up_names, plain_form
from gaintree.table.parsing.columns import is_blank, is_blank_or_marker, is_quantity, number_of
from gaintree.table.parsing.units import digit_pattern

Row = Sequence[Any]
HEAD_ROWS = 200
COMMENT_MARKS = ("#", "%", "//")
_VOTING_COLUMNS = 50


@dataclass(frozen=True)
class Start:
    """Where a table's rows start, and what stands above them."""

    line: int
    width: int
    header_rows: Sequence[Row] = ()
    names: Row | None = None
    has_row_names: bool = False
    edge: int | None = None
    """The empty column beyond which cells are notes beside the table, if there are any."""
    subtotal_column: int | None = None
    """The column in which a word such as "Total" marks rows of subtotals, if there are any."""


def n_filled(row: Row) -> int:
    return len(row) - sum(map(is_blank, row))


def is_empty(row: Row) -> bool:
    return row.count("") == len(row) or all(map(is_blank, row))


def _counts_columns(row: Row) -> bool:
    """Whether the row's numbers run 0, 1, 2 or through years, as names of columns do."""
    numbers = [number_of(cell) for cell in row if not is_blank(cell) and is_quantity(cell)]
    whole = [int(n) for n in numbers if n is not None and n % 1 == 0]
    steps = {b - a for a, b in pairwise(whole)}
    if len(whole) != len(numbers) or not steps:
        return False
    is_run = steps != {0} if len(steps) == 1 else len(whole) >= 5 and min(steps) > 0
    are_years = is_run and all(1800 <= number <= 2100 for number in whole)
    return are_years or (len(whole) >= 3 and whole[0] in (0, 1) and steps == {1})


def is_plainly_data(row: Row, below: Sequence[Row], expected: frozenset[str]) -> bool:
    """Whether a row is like the rows below it, so that it cannot be their header."""
    below = [other for other in below if other != row]
    votes = 0
    is_named = has_known_word = False
    width = len(row)
    half = _VOTING_COLUMNS // 2
    for index in {*range(min(half, width)), *range(max(width - half, 0), width)}:
        cell = row[index]
        if is_blank_or_marker(cell):
            continue
        column = known_cells(below, index)
        is_numeric = bool(column) and all(map(is_quantity, column[:20]))
        texts = {str(other).strip() for other in column}
        if is_quantity(cell):
            votes += is_numeric or not column or str(cell).strip() in texts
        elif str(cell).strip() in texts:
            votes, has_known_word = votes + 1, True
        elif is_numeric:
            return False
        elif str(cell)[:1].isdigit() and digit_pattern(str(cell)) in map(digit_pattern, texts):
            votes += 1  # an amount with its unit, above others like it
        else:
            is_named |= plain_form(str(cell)) in expected
            votes -= 2 * len(texts) <= len(column) and bool(column)
    if is_named or votes <= 0:
        return False
    if has_known_word or not _counts_columns(row):
        return True
    # Small numbers can run 1, 2, 3 by chance; then they also occur further down.
    return all(any(r[i : i + 1] == row[i : i + 1] for r in below) for i in range(min(width, 50)))


def find_start(
    head: Sequence[Row], lines: Sequence[int], options: GridOptions, quotes_all_text: bool = False
) -> Start:
    """From the first rows of a grid, and the line of each. R quotes all text."""
    check_width(max(map(len, head), default=0))
    if not options.trained.is_literal and type(options.header) is not int:
        head, lines = _without_comments(head, lines, options)
    edge = _edge(head, options)
    index, has_header = _first_row([row[:edge] for row in head], lines, options)
    if not has_header:
        return Start(lines[index], len(head[index]))
    header, below = head[index], [row for row in head[index + 1 :] if row]
    has_row_names = _has_row_names(header, below, options, quotes_all_text)
    header = ["", *header] if has_row_names else header
    width = len(header)
    if options.extra_cells != "drop":
        _check_header_width(width, below, lines[index])
    edge = edge if is_empty(header[edge:]) else None
    following = [[*row, *[""] * width][:width] for row in head[index + 1 :]]
    subheaders = following[: count_subheaders(header, [r[:edge] for r in following], options)]
    if subheaders:
        notify(
            ngettext(
                "Skipped {count:,} further header row, from line {line} on, such as {cells}.",
                "Skipped {count:,} further header rows, from line {line} on, such as {cells}.",
                len(subheaders),
            ).format(
                count=len(subheaders),
                line=lines[index + 1],
                cells=listed([c for c in subheaders[0] if c != ""], 3),
            )
        )
    elif following and not options.is_for_model and is_unlike(following[0], following[1:]):
        notify(
            _(
                "Line {line} was read as data, though it shares no value with the rows that follow "
                "it. If it is a second header row, pass {skip}."
            ).format(line=lines[index + 1], skip=option("skip", [lines[index + 1]]))
        )
    first = index + 1 + len(subheaders)
    line = lines[first] if first < len(lines) else sys.maxsize
    if not any("\n" in str(cell) for cell in head[first - 1]):
        line = lines[first - 1] + 1
    names = joined_names(header, subheaders[0]) if subheaders else header
    subtotals = subtotal_column([row for row in following if not is_empty(row)])
    return Start(line, width, (header, *subheaders), names, has_row_names, edge, subtotals)


def _edge(head: Sequence[Row], options: GridOptions) -> int | None:
    """The first empty column after the table, if under half of the rows have cells beyond it."""
    rows = [row for row in head if not is_empty(row)]
    n_used, last_used, width = 0, 0, max(map(len, rows), default=0)
    for at in range(width):
        if any(at < len(row) and not is_blank(row[at]) for row in rows):
            n_used, last_used = n_used + 1, at
        elif n_used > 1 and at == last_used + 1:
            n_beside = sum(not is_empty(row[at:]) for row in rows)
            if 2 * n_beside < len(rows):
                is_wanted = not options.names.isdisjoint(made_up_names(width)[n_used:])
                return at if n_beside and not is_wanted else None
    return None


def _check_header_width(width: int, below: Sequence[Row], line: int) -> None:
    """Blame the header, and not the first row, if the rows agree on a greater width."""
    widths = set(map(len, below))
    if len(below) < 2 or len(widths) > 1 or any(is_empty(row[width:]) for row in below):
        return
    skip = f"skip=range(1, {line + 1}) (--skip 1-{line})" if line > 1 else option("skip", [1])
    raise GaintreeError(
        _(
            "The header on line {line} has {names}, but every row under it has {cells}. Add the "
            "missing names to the header, or put quotes around cells that contain the separator. "
            "To read the rows without the header, pass {skip} and header=False (--header none)."
        ).format(
            line=line, names=counted(width, "cell"), cells=counted(widths.pop(), "cell"), skip=skip
        )
    )


def _without_comments(
    head: Sequence[Row], lines: Sequence[int], options: GridOptions
) -> tuple[Sequence[Row], Sequence[int]]:
    """The last of them is the header, as in "#,name" or "# x y", if only data follow it."""
    order = [index for index, row in enumerate(head) if not is_empty(row)]
    marked = list(takewhile(lambda at: str(head[at][0]).startswith(COMMENT_MARKS), order))
    if not marked or len(marked) == len(order):
        return head, lines
    first, *below = (head[index] for index in order[len(marked) :])
    for at in marked:
        row = head[at]
        is_full = len(row) == len(first) and row[0].strip("#")
        is_like_data = is_full and is_plainly_data(row, [first, *below], options.names)
        if is_like_data and _is_data(first, below, options):  # no header follows
            return head[at:], lines[at:]
    full = [
        at for at in marked if len(head[at]) == len(first) and not re.match("#[ #]", head[at][0])
    ]
    is_repeated = len(full) > 1 or (full and any(str(row[0]).startswith("#") for row in below))
    if is_repeated and not count_words_over_numbers(first, below):
        return head[full[0] :], lines[full[0] :]  # rows that start as colours or tags do
    last, kept = head[marked[-1]], marked[-1] + 1
    last = last[1:] if last[0] == "#" and len(last) == len(first) + 1 else last
    is_named = any(plain_form(str(cell)) in options.names for cell in last)
    is_header = n_filled(last) >= n_filled(first) and len(last) <= len(first)
    is_header = is_header and (options.header is not False or not last[0].startswith("# "))
    if is_header and (is_named or _is_data(first, below, options)):
        kept = marked.pop()
        head = [*head[:kept], last, *head[kept + 1 :]]
    if marked:
        notify(
            _("Skipped {comments} above the table.").format(
                comments=counted(len(marked), "comment")
            )
        )
    return head[kept:], lines[kept:]


def _is_data(row: Row, below: Sequence[Row], options: GridOptions) -> bool:
    """A model's names, its categories and its training file say more than a few new rows can."""
    texts = {plain_form(str(cell)) for cell in row if not is_blank(cell)}
    if options.trained.has_header and texts <= options.names and len(texts) == n_filled(row):
        return False
    # Further header rows hide that the columns below them are numbers, and may repeat a name.
    if not options.trained.is_literal and any(
        min(count_words_over_numbers(upper, below[n:]) for upper in (row, *below[:n])) > 1
        for n in (1, 2)
    ):
        return False
    if is_plainly_data(row, below, options.names):
        return True
    if not options.is_for_model:
        return False
    if not {text.casefold() for text in texts}.isdisjoint(map(str.casefold, options.names)):
        return False
    if options.trained.has_header is False and not count_words_over_numbers(row, below):
        return True
    return not texts.isdisjoint(options.categories)


def _has_row_names(
    header: Row, below: Sequence[Row], options: GridOptions, is_quoted: bool
) -> bool:
    """As R reads it: a header that is one cell short, over a first column without repeats."""
    if not below or any(len(row) != len(header) + 1 for row in below):
        return False
    firsts = [str(row[0]) for row in below]
    is_likely = is_quoted or (options.is_for_model and "x0" in options.names)
    if options.extra_cells == "drop" and not is_quoted:
        return False
    return (
        (len(below) >= 3 or is_likely)
        and len(set(firsts)) == len(firsts)
        and not all(is_blank(row[-1]) for row in below)
        and all(text.isdigit() or not is_quantity(text) for text in firsts)
        and not count_words_over_numbers(below[0][1:], [row[1:] for row in below[1:]])
    )


def _first_row(head: Sequence[Row], lines: Sequence[int], options: GridOptions) -> tuple[int, bool]:
    """Which of the first rows starts the table, and whether it is a header."""
    filled = {index: count for index, row in enumerate(head) if (count := n_filled(row))}
    if not filled:
        raise GaintreeError(_("The file has no table: its cells are all empty."))
    order = list(filled)
    if isinstance(options.header, bool):
        return order[0], options.header
    if options.header is not None:
        for index in order:
            if lines[index] == options.header:
                return index, True
        raise GaintreeError(
            _("`header` is {header}, but no row of column names starts on that line.").format(
                header=options.header
            )
        )

    def is_data(place: int) -> bool:
        below = [head[index] for index in order[place + 1 :]]
        return _is_data(head[order[place]], below, options)

    counts = Counter(filled.values())
    shared = [count for count, rows in counts.items() if rows >= max(2, len(order) // 10)]
    span = max(shared if shared and max(shared) > 1 else counts)
    if counts[1] > 0.9 * len(order) and len(order) > 10:
        span = 1

    def is_full(index: int) -> bool:
        row = head[index]  # a saved index has no name
        return filled[index] + (is_blank(row[0]) and len(row) == span) >= span

    place = next(place for place, index in enumerate(order) if is_full(index))
    while (
        place
        and filled[order[place - 1]] >= max(2, span / 2)
        and _follows(head, order, place, is_data(place), options)
    ):
        place -= 1
    if options.is_for_model:
        named = [sum(plain_form(str(c)) in options.names for c in head[at]) for at in order[:20]]
        if options.trained.has_header and place < len(named) and max(named) > 2 * named[place]:
            place = named.index(max(named))
    has_header, index = not is_data(place), order[place]
    while not has_header and index and _is_sparse_row(head[index - 1], head[index], options):
        place, index = place - (index - 1 in filled), index - 1
    if place:
        notify(
            ngettext(
                "Skipped {count:,} title row above the table, which starts on line {line}. If the "
                "header is elsewhere, give its line, as in {header}.",
                "Skipped {count:,} title rows above the table, which starts on line {line}. If the "
                "header is elsewhere, give its line, as in {header}.",
                place,
            ).format(
                count=place, line=lines[order[place]], header=option("header", lines[order[0]])
            )
        )
    if not has_header and options.trained.has_header is not False:
        notify(
            _(
                "The first row looks like data, so the columns are called x0, x1, ... If it is the "
                "header, pass header=True (--header yes)."
            )
        )
    return index, has_header


def _is_sparse_row(row: Row, next_row: Row, options: GridOptions) -> bool:
    """Whether new rows without a header start with this one, though it has few values or none."""
    values = (cell for cell in row if not is_blank(cell))
    return (
        options.is_for_model
        and len(row) == len(next_row)
        and all(is_quantity(cell) or str(cell).strip() in options.categories for cell in values)
    )


def _follows(
    head: Sequence[Row], order: Sequence[int], place: int, is_data: bool, options: GridOptions
) -> bool:
    """Whether the row above this one belongs to the table, though it has fewer cells."""
    row, above = head[order[place]], head[order[place - 1]]
    if is_data or any(not is_blank(cell) and is_quantity(cell) for cell in row):
        return True
    is_adjacent = order[place] - order[place - 1] == 1
    starts_above = len(above) == len(row) and is_blank(row[0]) and not is_blank(above[0])
    if is_adjacent and starts_above and not options.trained.is_literal:
        return n_filled(row) < len(row) - 1 or len(set(row)) < len(row)  # a header in two rows
    return is_adjacent and n_filled(above) == len(above) == len(row) - 1 and place == 1
