"""Headings, sentences, formulas and tables, written once and set as text, Markdown or HTML."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from typing import NamedTuple, TypeVar, overload

from gaintree.language import language_held, language_tag

Item = TypeVar("Item")


class Heading(NamedTuple):
    text: str
    level: int


class Formulas(NamedTuple):
    """Lines of arithmetic in plain text. Any name in them must have passed `as_symbol`."""

    lines: Sequence[str]


class Listing(NamedTuple):
    """Lines whose indentation matters."""

    lines: Sequence[str]


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)
    """The columns that are set flush left. The others hold numbers."""


class Drawing(NamedTuple):
    """A picture in HTML, and indented lines that say the same in text and Markdown."""

    lines: Sequence[str]
    pictures: Callable[[], Iterable[str]]
    """Draws it as SVG in one or more layouts, best first. Their sizes must be in points."""


Block = str | Heading | Formulas | Listing | Grid | Drawing

BLANK = "________"
"""Stands in a sentence, a formula or a table for something that the reader is to fill in."""

_PAPER_WIDTH, _PAPER_HEIGHT = 530, 690
"""The room for a picture, in points, on both A4 and Letter paper."""
_USUAL_SCALE, _LEAST_SCALE = 0.75, 0.6
"""How far a picture is reduced. At the least scale, its smallest text prints at 6 points."""
_PHONE_WIDTH = 260
"""The room for a picture on a phone, in points."""
_PAPER_CHARACTERS, _CELL_PADDING = 78, 1.6
"""In widths of a digit: a printed line, and the space around a table's cell."""
_LONGEST_WORD, _NARROWEST_PHRASE = 24, 10
"""In widths of a digit: the most text that is kept on one line, and the least to wrap text to."""
_SVG_SIZE = re.compile(r'<svg width="(\d+)pt" height="(\d+)pt"')

_NUMBER = r"\d+(?:\.\d+)?(?:e[-+]\d+)?"
_WORDS = r"[^\W\d²][^\W²]*(?:[ -][^\W²]+)*(?:（[^\W²]+）)?"
_MATH = re.compile(
    rf"(?P<log>log2)|(?P<words>{_WORDS})"
    rf"|(?P<open>\()?(?P<top>{_NUMBER}) ?/ ?(?P<bottom>{_NUMBER})(?(open)\))(?P<square>²)?"
    rf"|(?P<number>{_NUMBER})|[×|²]|\.\.\."
)
_LATEX = {"log2": r"\log_2", "×": r"\times", "|": r"\mid", "²": "^2", "...": r"\cdots"}
_MATHML = {
    "log2": "<msub><mi>log</mi><mn>2</mn></msub>",
    "²": "<mtext>²</mtext>",
    "-": "<mo>−</mo>",
    "...": "<mo>⋯</mo>",
}
_PAGE = """<!doctype html>
<html lang="{lang}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ max-width: 60em; margin: 2em auto; padding: 0 1em; font: 15px/1.6 system-ui, sans-serif }}
h3 {{ font-size: 1.6em }}
h3 ~ h3 {{ margin-top: 3em; break-before: page }}
h4 {{ font-size: 1.2em; margin-top: 2em; border-bottom: 1px solid #ccc; break-after: avoid }}
h3, h4, p, pre {{ overflow-wrap: anywhere }}
p:has(+ table, + div, + figure, + pre) {{ break-after: avoid }}
table {{ border-collapse: collapse; margin: 1em }}
th, td {{ padding: 0.15em 0.7em; border-bottom: 1px solid #ddd; word-break: keep-all }}
.form td {{ padding-top: 0.7em; border: 0 }}
tr, svg {{ break-inside: avoid }}
svg {{ max-width: 100%; height: auto }}
pre {{ white-space: pre-wrap }}
@media screen {{ table {{ display: block; overflow-x: auto }} }}
@media screen and (max-width: 40em) {{
  table {{ margin: 1em 0; font-size: 0.8em }}
  th, td {{ padding: 0.15em 0.3em }}
  .not-on-phone {{ display: none }}
  .not-on-phone + pre {{ display: block; font-size: 0.75em }}
}}
@media print {{
  body {{ margin: 0; font-size: 10pt }}
  h3 ~ h3 {{ margin-top: 0 }}
  table, pre:not([hidden]) {{ break-inside: avoid }}
  table:has(tr:nth-child(21)) {{ break-inside: auto }}
  th, td {{ padding: 0.15em 0.45em }}
  .not-on-paper {{ display: none }}
  .not-on-paper + pre {{ display: block }}
}}
</style>
{body}
</html>
"""
_MARKUP = re.compile(
    r"[\\`*\[\]|$&~#@]|(?<![^\W_])_|_(?![^\W_])|<(?=[^\s=\d])|^[-+>=]|:(?=//)|(?<=www)\."
)


def as_symbol(name: str) -> str:
    """A column's name if it can stand inside a formula as it is, else the textbooks' A."""
    is_plain = len(name) <= 24 and re.fullmatch(_WORDS, name) and "log2" not in name
    return name if is_plain else "A"


def to_text(blocks: Iterable[Block]) -> str:
    parts: list[str] = []
    is_led_into = False
    for block in blocks:
        parts += ["\n" if is_led_into else "\n\n", _text(block)]
        is_led_into = isinstance(block, str) and block.endswith((":", "："))
    return "".join(parts[1:])


def _text(block: Block) -> str:
    from rich.cells import cell_len

    if isinstance(block, Heading):
        underline = "=-"[block.level - 1] * min(cell_len(block.text), 100)
        return f"{block.text}\n{underline}"
    if isinstance(block, Formulas | Listing | Drawing):
        return "\n".join(f"  {line}".rstrip() for line in block.lines)
    if isinstance(block, Grid):
        rows = [block.header, *block.rows]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

        def padded(place: int, cell: str) -> str:
            room = " " * (widths[place] - cell_len(cell))
            return cell + room if place in block.words else room + cell

        lines = ("  ".join(padded(*cell) for cell in enumerate(row)) for row in rows)
        return "\n".join(f"  {line}".rstrip() for line in lines)
    return block


def to_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_markdown, blocks)) + "\n"


def _literal(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _markdown(block: Block) -> str:
    if isinstance(block, Heading):
        return f"{'#' * block.level} {_literal(block.text)}"
    if isinstance(block, Formulas):
        return "\n\n".join(f"$$\n{_MATH.sub(_latex, line)}\n$$" for line in block.lines)
    if isinstance(block, Listing | Drawing):
        return "\n".join(f"    {line}".rstrip() for line in block.lines)
    if isinstance(block, Grid):
        header, *rows = ([_literal(cell) for cell in row] for row in [block.header, *block.rows])
        rule = [":--" if place in block.words else "--:" for place in range(len(header))]
        return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
    return _literal(block)


def _latex(match: re.Match[str]) -> str:
    if match["words"]:
        words = match["words"].replace("_", r"}\_\text{")
        if re.fullmatch(r"D\d+", words):
            return f"D_{{{words[1:]}}}"
        return words if words in ("H", "D", "K", "A") else rf"\text{{{words}}}"
    if match["top"]:
        fraction = rf"\frac{{{_power(match['top'])}}}{{{_power(match['bottom'])}}}"
        return rf"\left({fraction}\right)^2" if match["square"] else fraction
    return _LATEX.get(match[0]) or _power(match[0])


def _power(number: str) -> str:
    digits, _, exponent = number.partition("e")
    return rf"{digits} \cdot 10^{{{int(exponent)}}}" if exponent else digits


def to_html(blocks: Iterable[Block]) -> str:
    # These classes keep a notebook from reading a user's dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_html, blocks))}</div>'


def _mathml(match: re.Match[str]) -> str:
    """An untrusted notebook drops these tags, and the hidden signs then keep the line readable."""
    if words := match["words"]:
        if re.fullmatch(r"D\d+", words):
            return f"<msub><mi>D</mi><mn>{words[1:]}</mn></msub>"
        return f"<mi>{words}</mi>" if words in ("H", "D", "K", "A") else f"<mtext>{words}</mtext>"
    if match["top"]:
        start, over, end, power = (f'<mtext style="display:none">{s}</mtext>' for s in "(/)^")
        top, bottom = f"<mn>{match['top']}</mn>{over}", f"<mn>{match['bottom']}</mn>"
        if match["square"]:
            base = f"<mo>(</mo><mfrac><mrow>{top}</mrow>{bottom}</mfrac><mo>)</mo>"
            return f"<msup><mrow>{base}</mrow><mrow>{power}<mn>2</mn></mrow></msup>"
        return f"<mfrac><mrow>{start}{top}</mrow><mrow>{bottom}{end}</mrow></mfrac>"
    if match["number"]:
        return f"<mn>{match[0]}</mn>"
    return _MATHML.get(match[0]) or f'<mo stretchy="false">{escape(match[0])}</mo>'


def _wrapping(formula: str) -> str:
    """Browsers never break MathML, so each term is an element. An empty name spaces its sign."""
    terms = re.split(r"(?<!=) (?=[-+=] (?![^(]*\)))", formula)
    marked = (re.sub(rf"{_MATH.pattern}|\S", _mathml, term) for term in terms)
    return "<wbr>".join(f'<math displaystyle="true"><mi></mi>{term}</math>' for term in marked)


def _html(block: Block) -> str:
    if isinstance(block, Heading):
        return f"<h{block.level + 2}>{escape(block.text)}</h{block.level + 2}>"
    if isinstance(block, Formulas):  # MathML needs no script, so every notebook sets it alike
        lines = (f'<div style="padding:0.3em 1em">{_wrapping(line)}</div>' for line in block.lines)
        return f'<div style="margin-bottom:1em">{"".join(lines)}</div>'
    if isinstance(block, Listing):
        return "<pre>" + escape("\n".join(block.lines)) + "</pre>"
    if isinstance(block, Drawing):
        return _figure(block)
    if isinstance(block, Grid):
        return _table(block)
    return f"<p>{escape(block)}</p>"


def _table(grid: Grid) -> str:
    from rich.cells import cell_len

    def cell(place: int, text: str, tag: str) -> str:
        style = f"text-align:{'left' if place in grid.words else 'right'}"
        if (least := _least_width(text, is_header=tag == "th")) < cell_len(text):
            style += f";min-width:{least}ch" + ";overflow-wrap:anywhere" * (least == _LONGEST_WORD)
        else:
            style += ";white-space:nowrap"
        return f'<{tag} style="{style}">{escape(text)}</{tag}>'

    def row(cells: Sequence[str], tag: str) -> str:
        return f"<tr>{''.join(cell(place, text, tag) for place, text in enumerate(cells))}</tr>"

    start = '<table class="form">' if any(BLANK in cells for cells in grid.rows) else "<table>"
    body = "".join(row(cells, "td") for cells in grid.rows)
    return f"{start}<thead>{row(grid.header, 'th')}</thead><tbody>{body}</tbody></table>"


def _least_width(text: str, is_header: bool = False) -> int:
    """The width to which a cell's text may be wrapped, with wide characters counted twice.

    Words are kept whole, and so is a condition or a sum, unless they are very long.
    """
    from rich.cells import cell_len

    width = cell_len(text)
    if width <= _LONGEST_WORD and re.search("[=<>]", text):
        return width
    word = min(max(map(cell_len, text.split(" "))), _LONGEST_WORD)
    return word if is_header else max(word, min(width, _NARROWEST_PHRASE))


def _within_paper(grid: Grid) -> Iterator[Grid]:
    """The table in as many parts as it needs to fit on paper. Each repeats the first column."""
    rows = [grid.header, *grid.rows]
    widths = [
        max([_least_width(header, is_header=True), *map(_least_width, cells)]) + _CELL_PADDING
        for header, *cells in zip(*rows, strict=True)
    ]
    parts = [[0]]
    for place in range(1, len(widths)):
        if sum(widths[each] for each in parts[-1]) + widths[place] > _PAPER_CHARACTERS:
            parts.append([0])
        parts[-1].append(place)
    for part in parts:
        header, *body = ([row[place] for place in part] for row in rows)
        yield Grid(header, body, [new for new, old in enumerate(part) if old in grid.words])


def _figure(drawing: Drawing) -> str:
    """The first layout that can be read on one sheet of paper.

    If none can, the screen shows the one that comes closest, and the lines of text are printed in
    its place. They also replace a picture that is too wide for a phone.
    """
    layouts = []
    for svg in drawing.pictures():
        size = _SVG_SIZE.match(svg)
        assert size
        width, height = int(size[1]), int(size[2])
        scale = min(_PAPER_WIDTH / width, _PAPER_HEIGHT / height, _USUAL_SCALE)
        layouts.append((scale, width, svg[size.end() :]))
        if scale >= _LEAST_SCALE:
            break
    scale, width, rest = max(layouts)
    text = escape("\n".join(drawing.lines))
    style = (
        f"width:{width * max(scale, _LEAST_SCALE):.0f}pt;min-width:{width * _LEAST_SCALE:.0f}pt;"
        "max-width:100%;height:auto"
    )
    picture = f'<svg role="img" aria-label="{text}" style="{style}"{rest}'
    too_large = {"phone": width * _LEAST_SCALE > _PHONE_WIDTH, "paper": scale < _LEAST_SCALE}
    classes = " ".join(f"not-on-{medium}" for medium, is_so in too_large.items() if is_so)
    figure = f'<figure class="{classes}" style="margin:1em 0;overflow-x:auto">{picture}</figure>'
    return f"{figure}<pre hidden>{text}</pre>" if classes else figure


def to_page(blocks: Iterable[Block], svg: str) -> str:
    """A whole file that needs no script and no network, with any `svg` at its end.

    A table that is too wide for paper is set in parts.
    """
    first, *others = (
        part
        for block in blocks
        for part in (_within_paper(block) if isinstance(block, Grid) else [block])
    )
    title = first.text if isinstance(first, Heading) else first if isinstance(first, str) else ""
    body = to_html([first, *others]) + svg[max(svg.find("<svg"), 0) :]
    return _PAGE.format(lang=language_tag(), title=escape(title), body=body)


class Document:
    """A result that prints in a terminal and renders in a notebook."""

    def blocks(self) -> Iterable[Block]:
        raise NotImplementedError

    def _picture(self) -> str:
        return ""

    @language_held()
    def to_markdown(self) -> str:
        """Markdown, with any formulas in LaTeX."""
        return to_markdown(self.blocks())

    @language_held()
    def to_html(self) -> str:
        """A page to open or print, with its formulas typeset and any picture."""
        return to_page(self.blocks(), self._picture())

    @language_held()
    def __str__(self) -> str:
        return to_text(self.blocks())

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return to_html(self.blocks()) + self._picture()


class ListDocument(Document, Sequence[Item]):
    """A result that is also a sequence."""

    entries: tuple[Item, ...]

    def __len__(self) -> int:
        return len(self.entries)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | Sequence[Item]:
        return self.entries[index]
