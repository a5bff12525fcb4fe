"""A sketch in Graphviz's DOT language."""

from collections.abc import Iterable
from html import escape

from rich.cells import cell_len

from gaintree.exports.pictures.diagram import Box, Sketch, wrap
from gaintree.exports.pictures.node_labels import Card, Curve
from gaintree.exports.pictures.palette import (
    CLASS_COLOURS,
    INK,
    LINE,
    MUTED,
    TRACK,
    WHITE,
    blend,
    tint,
)

# Arial, Helvetica and Liberation Sans have the same widths, so an SVG keeps its shape elsewhere.
FONT = "Arial,Helvetica,Liberation Sans,PingFang SC,Microsoft YaHei,Noto Sans CJK SC,sans-serif"
_BAR_WIDTH, _BAR_HEIGHT = 104, 8
_CHART_WIDTH, _CHART_HEIGHT, _AXIS_WIDTH, _AXIS_HEIGHT, _BOX_MARGIN = 132, 66, 32, 14, 5
_REMARK_WIDTH = 110
_LEGEND_WIDTH = 80
_BARE = 'border="0" cellspacing="0" cellpadding="0"'
_LEFT = ' align="left"'


def dot_source(sketch: Sketch) -> str:
    """A graph for Graphviz to lay out."""
    statements = [
        f"graph [rankdir={'TB' if sketch.is_downward else 'LR'}, ordering=out, ranksep=0.25, "
        f"labelloc=t, labeljust=l, label=<{heading(sketch)}>]"
    ]
    for box in sketch.boxes:
        statements.append(f"{box.name} [{box_look(box)}]")
        if box.parent:
            words = branch_label(box, sketch)
            statements.append(f"{box.parent} -> {box.name} [{pen(box)}, label=<{words}>]")
    return graph(statements)


def graph(statements: Iterable[str]) -> str:
    defaults = [
        f'graph [pad=0.25, margin=0, bgcolor=white, outputorder=edgesfirst, fontname="{FONT}"]',
        f'node [shape=box, style="rounded,filled", fillcolor=white, color="{LINE}", '
        f'margin="0.13,0.07", width=0, height=0, fontname="{FONT}"]',
        f'edge [color="{LINE}", arrowhead=none, fontname="{FONT}"]',
    ]
    return "digraph tree {\n" + "".join(f"  {line}\n" for line in [*defaults, *statements]) + "}\n"


def bare(label: str) -> str:
    """The look of a node that is only its label."""
    return f"shape=plain, style=solid, label=<{label}>"


def pen(box: Box) -> str:
    """A branch is the thicker, the more rows take it."""
    return (
        f"penwidth={1.2 + 6 * box.card.share:.1f}"
        if box.card and box.card.share
        else "style=dashed"
    )


def literal(text: str) -> str:
    """Graphviz expands backslash escapes, such as \\N, even in a label that is markup."""
    return escape(text.replace("\\", "\\\\")).replace("]", "&#93;")


def _text(
    lines: Iterable[str], size: float, colour: str, *, bold: bool = False, cell: str = ""
) -> str:
    """Table rows, one to a line, since Graphviz spaces broken lines unevenly."""
    start, end = ("<b>", "</b>") if bold else ("", "")
    return "".join(
        f'<tr><td height="{round(size * 1.3)}"{cell}><font point-size="{size}" color="{colour}">'
        f"{start}{literal(line)}{end}</font></td></tr>"
        for line in lines
    )


def _spacer(height: int) -> str:
    return f'<tr><td height="{height}"></td></tr>'


def _bar(card: Card) -> str:
    """Segments end on whole points, and a class that is present gets at least one."""
    segments = [(colour, share) for colour, share in card.bar if share > 0]
    spare, reached, cells = _BAR_WIDTH - len(segments), 0.0, ""
    for colour, share in segments:
        width = 1 + round((reached + share) * spare) - round(reached * spare)
        cells += f'<td bgcolor="{colour}" width="{width}" height="{_BAR_HEIGHT}"></td>'
        reached += share
    size = f'width="{_BAR_WIDTH}" height="{_BAR_HEIGHT}" fixedsize="true"'
    return f"<tr><td><table {_BARE} {size}><tr>{cells}</tr></table></td></tr>"


def box_look(box: Box) -> str:
    card, rows, look = box.card, "", ""
    if card:
        rows = (
            _text(wrap(card.title, 22), 13, INK, bold=True) + _spacer(3) + _bar(card) + _spacer(4)
        )
        rows += _text(card.detail_lines, 10, INK if card.shade else MUTED)
    if card and card.shade:
        look = f', fillcolor="{card.shade}"' + f', color="{INK}"' * bool(card.colour)
    elif card and card.colour:
        look = f', color="{card.colour}", fillcolor="{WHITE if box.mark else tint(card.colour)}"'
    if box.mark:
        rows += _text([box.mark], 10, INK, bold=True)
        look += ', style="rounded,filled,dashed"'
    if box.curve:  # it is drawn behind the box, which must let it show
        rows, look = rows + _spacer(5) + _axes(box.curve), look + ', fillcolor="none"'
    return f"label=<<table {_BARE}>{rows}</table>>{look}"


def _axes(curve: Curve) -> str:
    """The labels of a chart's axes, around the room for its curve."""

    def cell(text: str, width: int, height: int, place: str) -> str:
        size = f'width="{width}" height="{height}" fixedsize="true"'
        return f'<td {size} {place}><font point-size="9" color="{MUTED}">{text}</font></td>'

    half, right = _CHART_WIDTH // 2, 'align="right"'
    rows = [
        cell(f"{share} ", _AXIS_WIDTH, _CHART_HEIGHT // 3, f'{right} valign="{side}"')
        for share, side in (("100%", "top"), ("50%", "middle"), ("0%", "bottom"))
    ]
    times = cell("0", half, _AXIS_HEIGHT, _LEFT) + cell(curve.end, half, _AXIS_HEIGHT, right)
    lines = "".join(f"<tr>{row}</tr>" for row in [*rows, f"<td></td>{times}"])
    size = f'width="{_AXIS_WIDTH + _CHART_WIDTH}" height="{_CHART_HEIGHT + _AXIS_HEIGHT}"'
    return f'<tr><td><table {_BARE} {size} fixedsize="true">{lines}</table></td></tr>'


def chart(curve: Curve, middle: float, foot: float) -> str:
    """Drawing operations, in Graphviz's xdot format, for the box whose lower edge is centred here.

    In these, "c" and "C" set the pen and the fill, "L" is a line and "P" a filled polygon.
    """
    left, bottom = middle + (_AXIS_WIDTH - _CHART_WIDTH) / 2, foot + _BOX_MARGIN + _AXIS_HEIGHT

    def shape(kind: str, colour: str, points: list[list[float]]) -> str:
        places = (
            f"{left + _CHART_WIDTH * x:.1f} {bottom + _CHART_HEIGHT * y:.1f}" for x, y in points
        )
        return f"c 7 -{colour} C 7 -{colour} {kind} {len(points)} {' '.join(places)} "

    grid = "".join(shape("L", TRACK, [[0, share], [1, share]]) for share in (0, 0.5, 1))
    band = shape("P", blend(WHITE, CLASS_COLOURS[0], 0.25), curve.band)
    return grid + band + shape("L", CLASS_COLOURS[0], curve.line)


def branch_label(box: Box, sketch: Sketch) -> str:
    lines = wrap(box.branch, 60 if sketch.is_rule_list else 22 if sketch.is_downward else 30)
    rows = _text(lines, 12, INK, cell="" if sketch.is_downward else _LEFT) or _spacer(0)
    padding = (2 if sketch.is_downward else 4) if lines else 0
    padded = f'<td cellpadding="{padding}"><table {_BARE}>{rows}</table></td>'
    return f"<table {_BARE}><tr>{padded}</tr></table>"


def heading(sketch: Sketch) -> str:
    """The title, the legend, and what was left out."""
    lines, used = [""], 0
    for colour, label in sketch.legend:
        words, *rest = wrap(label, _LEGEND_WIDTH)
        if used and used + cell_len(words) > _LEGEND_WIDTH:
            lines, used = [*lines, ""], 0
        used += cell_len(words) + 6
        words += " ..." if rest else "    "
        swatch = f'<font color="{colour}" point-size="19">■</font>'
        lines[-1] += f'{swatch}<font color="{INK}"> {literal(words)}</font>'
    rows = _text(wrap(sketch.title, 60), 16, INK, bold=True, cell=_LEFT) + _spacer(2)
    for line in lines:
        rows += f'<tr><td{_LEFT} height="17"><font point-size="12">{line}</font></td></tr>'
    remarks = wrap("\n".join(sketch.remarks), _REMARK_WIDTH)
    rows += _spacer(2) + _text(remarks, 11, MUTED, cell=_LEFT)
    return f"<table {_BARE}>{rows}</table>"
