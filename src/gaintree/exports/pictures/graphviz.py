"""Drawing DOT text with the Graphviz inside pygraphviz's wheel."""

import os
import re
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from gaintree.exports.pictures import dot

_NODE_SIZE = re.compile(r"^node (\w+) \S+ \S+ (\S+) (\S+) ", re.MULTILINE)
_one_at_a_time = threading.Lock()  # Graphviz keeps its state in globals


def draw(source: str, format: str, dpi: float | None = None) -> bytes:
    """Draw a graph whose nodes and edges have their places."""
    with _one_at_a_time:
        _load_fonts_quietly()
        return _draw(source, format, dpi)


def measure(source: str) -> dict[str, tuple[float, float]]:
    """Each node's width and height in points, in this machine's fonts."""
    nodes = _NODE_SIZE.findall(draw(source, "plain").decode())
    return {name: (72 * float(width), 72 * float(height)) for name, width, height in nodes}


def _draw(source: str, format: str, dpi: float | None = None) -> bytes:
    from pygraphviz import AGraph

    graph = AGraph(string=source)
    if dpi:
        graph.graph_attr["dpi"] = f"{dpi:.2f}"
    graph.has_layout = True
    try:
        return graph.draw(format=format)
    finally:
        graph.close()


@cache
def _load_fonts_quietly() -> None:
    """The wheel's old Fontconfig complains, once and from C, about newer system settings."""
    import pygraphviz  # noqa: F401  (so that standard error is shut for as short a time as can be)

    with suppress(OSError), open(os.devnull, "wb") as nowhere:
        standard_error = os.dup(2)  # fails in a program without a console
        try:
            os.dup2(nowhere.fileno(), 2)
            _draw(_sample("a"), "svg")
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)


def _sample(text: str) -> str:
    return dot.graph(["bgcolor=transparent", f'a [{dot.bare(dot.literal(text))}, pos="0,0"]'])


def lacking_a_font(characters: Iterable[str]) -> str | None:
    """A character that no installed font can draw, if there is one."""
    suspects = sorted(characters)
    if not _draws_boxes(suspects):
        return None
    while len(suspects) > 1:
        half = len(suspects) // 2
        suspects = suspects[:half] if _draws_boxes(suspects[:half]) else suspects[half:]
    return suspects[0]


def _draws_boxes(characters: list[str]) -> bool:
    """Real glyphs are filled shapes; only the box drawn for a missing one has a stroked outline."""
    batches = ("".join(characters[i : i + 500]) for i in range(0, len(characters), 500))
    return any(b"stroke-width" in draw(_sample(batch), "svg:cairo") for batch in batches)
