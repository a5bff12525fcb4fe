"""How a text file parts and quotes its cells, and what its first lines show of that."""

import csv
import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from gaintree.errors import GaintreeError, notify
from gaintree.language import _
from gaintree.table.io.grid_options import GridOptions
from gaintree.table.messages import option, quoted
from gaintree.table.names import plain_form
from gaintree.table.parsing.columns import is_quantity, looks_like_date, looks_like_number
from gaintree.table.parsing.numbers import is_marker

SEPARATORS = ",;\t|"
WHITE_SPACE = " "
"""As a separator, any run of spaces and tabs."""
_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_FULL_WIDTH = "，；\u3000"
"""What a Chinese keyboard types for them."""
_MOST = 0.9
_COLUMNS_JUDGED = 20


class Cell(NamedTuple):
    text: str
    quote: str = ""


@cache
def _cell_pattern(separator: str, quotes: str) -> re.Pattern[str]:
    """A cell with what ends it. A quote inside is doubled, or as R and Weka write it, escaped."""
    mark = " \t" if separator == WHITE_SPACE else re.escape(separator)
    end = r"(?:[ \t]+|$)" if separator == WHITE_SPACE else f" *(?:[{mark}]|$)"
    forms = [
        form
        for q in quotes
        for form in (f"{q}((?:[^{q}]|{q}{q})*+){q}", rf"{q}((?:[^{q}\\]|\\.)*+){q}")
    ]
    return re.compile(f" *+(?:{'|'.join(forms)}|([^{mark}]*+)){end}")


@dataclass(frozen=True)
class Dialect:
    separator: str
    quotes: str = '"'
    width: int = 0
    """The number of cells in most lines."""
    has_comments: bool = False
    """Whether a line that starts with # may be one."""
    numeric_columns: tuple[int, ...] = ()
    """The columns that hold only numbers or dates in the first lines."""
    quotes_all_text: bool = False
    blanks_bare_na: bool = False
    """For a file in which "NA" is a value and NA is missing."""
    edges: tuple[int, ...] = ()
    """Where one column ends and the next starts, if they are lined up and cells hold spaces."""

    def cells(self, line: str) -> list[Cell]:
        """One line's cells. A quote that does not enclose a whole cell is an ordinary character."""
        is_spaced = self.separator == WHITE_SPACE
        line = line.strip(" \t\r\n") if is_spaced else line.rstrip("\r\n")
        pattern, cells, at = _cell_pattern(self.separator, self.quotes), [], 0
        while at < len(line) and (match := pattern.match(line, at)):
            form, at = match.lastindex or 0, match.end()
            text, quote = match[form], self.quotes[(form - 1) // 2 :][:1]
            if quote:
                text = (
                    text.replace(2 * quote, quote) if form % 2 else re.sub(r"\\(\W)", r"\1", text)
                )
            elif "'" in self.quotes and re.fullmatch("'.+'", text):  # as in 'O'Neil'
                text, quote = text[1:-1], "'"
            cells.append(Cell(text, quote))
        return cells + [Cell("")] * (not is_spaced and line.endswith(self.separator))

    def split(self, line: str) -> list[str]:
        """The texts of `cells`, quickly where nothing is quoted."""
        if self.edges:
            return _lined_up(line, self.edges)
        if '"' in line or self.quotes[-1] in line or (self.blanks_bare_na and "NA" in line):
            blank = Cell("NA") if self.blanks_bare_na else None
            return ["" if cell == blank else cell.text for cell in self.cells(line)]
        if self.separator == WHITE_SPACE:
            return list(filter(None, line.rstrip("\r\n").replace("\t", " ").split(" ")))
        texts = line.rstrip("\r\n").split(self.separator)
        if texts == [""]:
            return []
        is_padded = line[0] == " " or self.separator + " " in line
        return [text.lstrip(" ") for text in texts] if is_padded else texts

    def is_comment(self, line: str) -> bool:
        """Whether a line is a comment or a drawn rule, and so no row of the table.

        A line that starts with # and has the table's width is a row, as "#fff,3" is, unless it has
        a word where the table has numbers.
        """
        if not self.has_comments or not line.startswith("#"):
            return self.has_comments and self.width > 1 and is_rule(line)
        cells = self.split(line) or [""]
        if is_marker(cells[0]):  # such as #N/A
            return False
        if len(cells) != self.width:
            return 0 in self.numeric_columns or len(cells) == 1 or line[1:2] in ("#", " ")
        if self.separator == WHITE_SPACE and self.width > 1 and not cells[0].strip("#"):
            return True
        return any(is_word(cells[at]) for at in self.numeric_columns if at < len(cells))


def is_word(cell: str) -> bool:
    """Whether a cell is neither a number, a date nor a mark for a missing value."""
    return not is_quantity(cell) and not looks_like_number(cell)


def is_rule(line: str) -> bool:
    """A line drawn across a table, or Markdown's fence around it."""
    if line.startswith("```"):
        return line.strip("`\r\n").isalpha() or not line.strip("`\r\n")
    return line.startswith(("----", "====", "****", "____")) and not line.strip("-=*_+ \r\n")


def _lined_up(line: str, edges: Sequence[int]) -> list[str]:
    """Each word goes to the column that holds its middle, so a long value is never cut."""
    words: list[list[str]] = [[] for __ in range(len(edges) + 1)]
    for word in re.finditer(r"\S+", line):
        words[bisect(edges, (word.start() + word.end() - 1) / 2)].append(word[0])
    return list(map(" ".join, words)) if line.strip() else []


def _edges(lines: Sequence[str]) -> tuple[int, ...]:
    """The middles of the gutters that run down all lines, if splitting at spaces would not do."""
    counts = [len(line.split()) for line in lines]
    if len(lines) < 4 or len(set(counts[1:])) == 1:
        return ()
    is_padded = 2 * sum("  " in line.strip() for line in lines) > len(lines)
    if not is_padded or any('"' in line or "\t" in line for line in lines):
        return ()
    ink = "".join(" x"[bool("".join(chars).strip())] for chars in zip_longest(*lines, fillvalue=""))
    for gutter in ("(?<=x) +(?=x)", "(?<=x)  +(?=x)"):  # a narrow one may run through a column
        edges = tuple(sum(found.span()) // 2 for found in re.finditer(gutter, ink))
        if len(edges) + 1 == counts[0]:
            return edges
    return ()


def sniff(lines: Sequence[str], separator: Any, options: GridOptions) -> Dialect:
    """From the first lines of a table, without blank ones."""
    is_literal = options.trained.is_literal
    lines = [line for line in lines if not line.startswith("#") and not is_rule(line)] or lines
    dialect = Dialect(_separator_of(lines, options) if separator is None else _checked(separator))
    if not is_literal and (
        dialect.separator == WHITE_SPACE
        or (separator is None and _usual_width(list(map(dialect.split, lines)))[0] < 2)
    ):
        edges = () if lines and plain_form(lines[0]) in options.known else _edges(lines)
        dialect = Dialect(WHITE_SPACE, edges=edges) if edges else dialect
    if not is_literal and any("'" in line for line in lines):
        dialect = _with_single_quotes(dialect, lines, options)
    rows = [dialect.split(line) for line in lines]
    width = _usual_width(rows)[0]
    if width == 1 and not options.is_for_model and all(" " in line.strip() for line in lines):
        notify(
            _(
                "The file was read as one column. If spaces separate its columns, pass {separator}."
            ).format(separator=option("separator", "space"))
        )
    columns = zip(*[row for row in rows[1:] if len(row) == width][-20:], strict=True)
    numeric = (
        at
        for at, cells in enumerate(islice(columns, _COLUMNS_JUDGED))
        if any(map(is_quantity, cells)) and not any(map(is_word, cells))
    )
    return replace(
        dialect,
        width=width,
        has_comments=not is_literal,
        numeric_columns=tuple(numeric),
        quotes_all_text=not is_literal and _quotes_all_text(dialect, lines),
    )


def _checked(separator: Any) -> str:
    separator = _NAMED.get(separator, separator) if isinstance(separator, str) else separator
    if not isinstance(separator, str) or len(separator) != 1 or separator in '"\r\n':
        raise GaintreeError(
            _("`separator` must be one character, or 'tab' or 'space', not {separator}.").format(
                separator=quoted(separator)
            )
        )
    return separator


def _usual_width(rows: Sequence[Sequence[str]]) -> tuple[int, float]:
    """The commonest number of cells, and the share of the rows that have it, if it is several."""
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    return width, widths[width] / len(rows) if width > 1 else 0.0


def _by_csv(lines: Sequence[str], mark: str) -> list[list[str]]:
    with suppress(csv.Error):
        return list(csv.reader(lines, delimiter=mark, skipinitialspace=True))
    return []


def _evenest_rows(lines: Sequence[str], mark: str) -> list[list[str]]:
    """Under whichever way of quoting suits this separator best."""
    readings = [list(map(Dialect(mark).split, lines))]
    if any("'" in line for line in lines):
        readings.append(list(map(Dialect(mark, "\"'").split, lines)))
    if any(line.count('"') % 2 for line in lines):  # perhaps a cell of several lines
        readings.append(_by_csv([line.strip(" \r\n") + "\n" for line in lines], mark))
    return max(readings, key=lambda rows: _usual_width(rows)[1])


def _separator_of(lines: Sequence[str], options: GridOptions) -> str:
    sample, trained = "".join(lines), options.trained
    present = [mark for mark in SEPARATORS if mark in sample]
    if (
        not present
        and not trained.is_literal
        and lines
        and plain_form(lines[0]) not in options.known
    ):
        present = [mark for mark in _FULL_WIDTH if all(mark in line for line in lines)]
    regular = [mark for mark in present if _usual_width(_by_csv(lines, mark))[1] == 1]
    if trained.separator in regular:
        return str(trained.separator)
    rows = {mark: _evenest_rows(lines, mark) for mark in regular or present}
    shares = {mark: 1.0 if regular else _usual_width(rows[mark])[1] for mark in rows}
    if not trained.is_literal and _is_spaced(lines, rows, shares, options):
        return WHITE_SPACE
    # Dialect detection is slow, and needless if just one mark gives nearly every line one width.
    likely = [mark for mark in shares if shares[mark] >= _MOST] or present
    if len(likely) <= 1:
        return likely[0] if likely else ","
    import clevercsv

    dialect = clevercsv.Detector().detect(sample, delimiters=likely)
    return (dialect and dialect.delimiter) or max(likely, key=sample.count)


def _is_spaced(
    lines: Sequence[str],
    rows: dict[str, list[list[str]]],
    shares: dict[str, float],
    options: GridOptions,
) -> bool:
    """Whether runs of white space part the cells, given how well the other marks do."""
    if not lines or any(
        share >= 0.5 for mark, share in shares.items() if mark != "\t" and len(rows[mark][0]) > 1
    ):
        return False
    if plain_form(lines[0]) in options.known:  # one column, of several words
        return False
    spaced = _evenest_rows(lines, WHITE_SPACE)
    width, share = _usual_width(spaced[1:] or spaced)
    full = [row for row in spaced if len(row) == width][-20:]
    are_numbers = width > 2 and all(2 * sum(map(is_quantity, row)) > width for row in full[1:])
    if share < (0.5 if are_numbers else _MOST) or len(spaced[0]) == 1 == len(spaced) - 1:
        return False
    if any(share >= _MOST for mark, share in shares.items() if mark != "\t"):
        # Another mark fits too. Spaces win only in a file that R wrote with decimal commas.
        return lines[0].startswith('"') and len(spaced[0]) >= width - 1 > 0
    tabbed_width, tabbed_share = _usual_width(rows.get("\t", ()))
    if tabbed_share < 0.5 or options.trained.separator == WHITE_SPACE:
        return True
    if width <= tabbed_width:  # tabs that were doubled to line the columns up
        is_ragged = any(any(row[tabbed_width:]) for row in rows["\t"])
        return width == tabbed_width and share > tabbed_share and is_ragged
    return len(spaced[0]) == width and all(
        any(map(_is_several_cells, row)) for row in rows["\t"][1:]
    )


def _is_several_cells(cell: str) -> bool:
    """Several numbers, or one that is padded apart from a word."""
    are_numbers = list(map(looks_like_number, cell.split()))
    is_parted = all(are_numbers) or (any(are_numbers) and "  " in cell.strip())
    return len(are_numbers) > 1 and is_parted and not looks_like_number(cell)


def _with_single_quotes(dialect: Dialect, lines: Sequence[str], options: GridOptions) -> Dialect:
    """They are quotes if they enclose cells, and are not apostrophes, as in '90s."""
    single = replace(dialect, quotes="\"'")
    cells = [cell for line in lines for cell in single.cells(line)]
    enclosed = [f"'{text}'" for text, quote in cells if quote == "'"]
    n_open = sum(text.startswith("'") for text, quote in cells if not quote)
    shares = [_usual_width(list(map(each.split, lines)))[1] for each in (single, dialect)]
    is_quoting = len(enclosed) > 10 * n_open and shares[0] >= shares[1]
    return single if is_quoting and options.known.isdisjoint(enclosed) else dialect


def _quotes_all_text(dialect: Dialect, lines: Sequence[str]) -> bool:
    return any('"' in line for line in lines[:2]) and all(
        quote or text in ("TRUE", "FALSE") or looks_like_number(text) or looks_like_date(text)
        for line in lines[:20]
        for text, quote in dialect.cells(line)
    )
