"""Headings, sentences, formulas and tables, written once and set as text, Markdown or HTML."""

import re
from collections.abc import Iterable, Sequence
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


Block = str | Heading | Formulas | Listing | Grid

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
h4 {{ font-size: 1.2em; margin-top: 2em; border-bottom: 1px solid #ccc; break-after: avoid }}
p:has(+ table, + div) {{ break-after: avoid }}
table {{ border-collapse: collapse; margin: 1em }}
th, td {{ padding: 0.15em 0.7em; border-bottom: 1px solid #ddd }}
th {{ word-break: keep-all }}
tr, svg {{ break-inside: avoid }}
svg {{ max-width: 100%; height: auto }}
pre {{ white-space: pre-wrap }}
@media print {{ body {{ margin: 0; font-size: 10pt }} }}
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
    if isinstance(block, Formulas | Listing):
        return "\n".join(f"  {line}" for line in block.lines)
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
    if isinstance(block, Listing):
        return "\n".join(f"    {line}" for line in block.lines)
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
    if isinstance(block, Grid):
        sides = ["left" if place in block.words else "right" for place in range(len(block.header))]

        def row(cells: Sequence[str], tag: str) -> str:
            pairs = zip(sides, map(escape, cells), strict=True)
            return "".join(f'<{tag} style="text-align:{s}">{cell}</{tag}>' for s, cell in pairs)

        body = "".join(f"<tr>{row(cells, 'td')}</tr>" for cells in block.rows)
        head = f"<thead><tr>{row(block.header, 'th')}</tr></thead>"
        return f"<table>{head}<tbody>{body}</tbody></table>"
    return f"<p>{escape(block)}</p>"


def to_page(blocks: Iterable[Block], svg: str) -> str:
    """A whole file that needs no script and no network, with a picture at its end."""
    first, *others = blocks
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
