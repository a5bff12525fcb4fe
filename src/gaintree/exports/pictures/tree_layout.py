"""Where a sketch's parts go. Graphviz's own layout neither centres parents nor keeps curves calm.

Places are in points: `across` runs from sibling to sibling, and `along` from the root outward.
"""

from collections import defaultdict
from collections.abc import Mapping

from gaintree.exports.pictures import dot
from gaintree.exports.pictures.diagram import Box, Sketch
from gaintree.exports.pictures.graphviz import measure

_BETWEEN_SIBLINGS, _STUB, _BELOW_HEADING = 12, 7, 10
_LEAST_BEND, _MOST_BEND = 20, 90

Point = tuple[float, float]


def placed_source(sketch: Sketch) -> str:
    """DOT in which every node and curve has its place. A branch's words are a node of their own."""
    looks = {box.name: dot.box_look(box) for box in sketch.boxes}
    looks |= {_words(box): dot.bare(dot.branch_label(box, sketch)) for box in sketch.boxes[1:]}
    looks["heading"] = dot.bare(dot.heading(sketch))
    sizes = measure(dot.graph(f'{name} [{look}, pos="0,0"]' for name, look in looks.items()))
    heading_width, heading_height = sizes.pop("heading")
    extents = sizes if sketch.is_downward else {name: size[::-1] for name, size in sizes.items()}
    across = _across(sketch.boxes, extents)
    centres, curves = _along(sketch.boxes, extents, across, sketch.is_downward)

    def on_page(point: Point) -> str:
        x, y = point if sketch.is_downward else point[::-1]
        return f"{x:.1f},{-y:.1f}"

    statements = [
        f'{name} [{looks[name]}, pos="{on_page(centre)}"'
        + ("]" if sketch.is_downward else f", width={extents[name][1] / 72:.3f}]")
        for name, centre in centres.items()
    ]
    for tail, head, box, points in curves:
        path = " ".join(map(on_page, points))
        statements.append(f'{tail} -> {head} [{dot.pen(box)}, pos="{path}"]')
    charts = []
    for box in sketch.boxes:
        if box.curve:
            x, y = centres[box.name] if sketch.is_downward else centres[box.name][::-1]
            charts.append(f'"{dot.chart(box.curve, x, -y - sizes[box.name][1] / 2)}"')
    if charts:
        # Graphviz would move the boxes to its origin, and leave the background behind. It also
        # limits the length of one string, so the charts are joined with a plus.
        statements.append(f"graph [notranslate=true, _background={' + '.join(charts)}]")
    corner = (min(centres[name][0] - extents[name][0] / 2 for name in centres), 0.0)
    left, top = corner if sketch.is_downward else corner[::-1]
    x, y = left + heading_width / 2, heading_height / 2 + _BELOW_HEADING - top
    return dot.graph([f'heading [{looks["heading"]}, pos="{x:.1f},{y:.1f}"]', *statements])


def _words(box: Box) -> str:
    return f"to_{box.name}"


def _across(boxes: list[Box], extents: Mapping[str, Point]) -> dict[str, float]:
    """Push subtrees together until their outlines touch, and centre each parent on its children."""
    families: dict[str | None, list[str]] = defaultdict(list)
    for box in boxes:
        families[box.parent].append(box.name)
    outlines: dict[str, list[Point]] = {}  # per depth, the two ends, measured from the top box
    offsets = {boxes[0].name: 0.0}
    for box in reversed(boxes):
        family = families[box.name]
        outline: list[Point] = []
        for child in family:
            own = outlines.pop(child)
            gaps = (end - start for (_, end), (start, _) in zip(outline, own, strict=False))
            shift = offsets[child] = max(gaps, default=0.0) + _BETWEEN_SIBLINGS
            outline[: len(own)] = [
                (outline[depth][0] if depth < len(outline) else start + shift, end + shift)
                for depth, (start, end) in enumerate(own)
            ]
        middle = (offsets[family[0]] + offsets[family[-1]]) / 2 if family else 0.0
        offsets |= {child: offsets[child] - middle for child in family}
        half = max(extents[box.name][0], extents.get(_words(box), (0, 0))[0]) / 2
        outlines[box.name] = [(-half, half), *((a - middle, b - middle) for a, b in outline)]
    for box in boxes[1:]:
        offsets[box.name] += offsets[str(box.parent)]
    return offsets


def _along(
    boxes: list[Box], extents: dict[str, Point], across: Mapping[str, float], is_downward: bool
) -> tuple[dict[str, Point], list[tuple[str, str, Box, list[Point]]]]:
    """Each depth is three bands: the curves, the branches' words, and the boxes."""
    root = boxes[0].name
    depths, generations = {root: 0}, defaultdict(list)
    for box in boxes[1:]:
        depths[box.name] = depths[str(box.parent)] + 1
        generations[depths[box.name]].append(box)
    reached = extents[root][1]
    centres, curves = {root: (0.0, reached / 2)}, []
    for generation in generations.values():
        reach = max(abs(across[box.name] - across[str(box.parent)]) for box in generation)
        words_start = reached + min(_LEAST_BEND + reach / 10, _MOST_BEND)
        box_start = words_start + max(extents[_words(box)][1] for box in generation) + _STUB
        longest = max(extents[box.name][1] for box in generation)
        for box in generation:
            name, words, parent, own = box.name, _words(box), str(box.parent), across[box.name]
            if not is_downward:  # a column of boxes looks best at one width
                extents[name] = (extents[name][0], longest)
            centres[words] = (own, words_start + extents[words][1] / 2)
            centres[name] = (own, box_start + extents[name][1] / 2)
            start = (across[parent], centres[parent][1] + extents[parent][1] / 2)
            turn, words_end = (reached + words_start) / 2, words_start + extents[words][1]
            bend = [(start[0], reached), (start[0], turn), (own, turn), (own, words_start)]
            curves.append((parent, words, box, [start, start, bend[0], *bend]))
            curves.append((words, name, box, [(own, words_end)] * 2 + [(own, box_start)] * 2))
        reached = box_start + longest
    return centres, curves
