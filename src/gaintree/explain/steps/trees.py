"""The trees in a worked solution, as lines of text and as pictures.

Every node is labelled with its number in the grown tree, so that a reader can find it in the steps
and in the tables of pruning. A split is also labelled with its gain.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from gaintree.document import Drawing
from gaintree.explain.competing_splits import gain_headings
from gaintree.explain.steps.figures import counts_text, figure, samples_text
from gaintree.explain.steps.growth_trace import Step
from gaintree.exports.text import indented
from gaintree.language import _
from gaintree.learn.pruning.cutting import cut
from gaintree.learn.settings import Settings
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import join_clauses, show
from gaintree.model.text.branches import Line, empty_outcome_text, lines_of
from gaintree.model.text.labels import answer_text
from gaintree.model.tree import Tree

_MAX_LINES, _LONGEST_COUNTS = 80, 30
_MOST_NODES_SO_FAR = 40
"""A growing tree is drawn after each split only up to this size, or the drawings fill the page."""


class TreeSheet:
    """Draws the grown tree at any stage, and the trees that are made from it."""

    def __init__(self, grown: Fitted, settings: Settings, steps: Sequence[Step]) -> None:
        self._grown, self._deepest = grown, max(len(step.path) for step in steps)
        self._gains = {
            step.node: [
                f"{heading} {figure(getattr(candidate, name) or 0.0, settings)}"
                for name, heading in gain_headings(settings).items()
            ]
            for step in steps
            for candidate in step.candidates
            if candidate.is_chosen
        }

    def so_far(self, node: int) -> Drawing | None:
        """The tree just after this node is split, or None if that tree is too large to draw.

        The steps go depth first, so the nodes that have been worked by then are those that the
        walk of the tree meets before this one.
        """
        tree, worked, n_nodes = self._grown.tree, set(), 1
        ancestors, is_split = set(tree.path_to(node)), np.zeros(tree.n_nodes, bool)
        for earlier, _depth in tree.walk(self._deepest):
            if earlier in ancestors or earlier in self._gains:
                is_split[earlier] = True
                n_nodes += tree.n_children[earlier]
            worked.add(earlier)
            if n_nodes > _MOST_NODES_SO_FAR:
                return None
            if earlier == node:
                break
        smaller, numbers = cut(tree, is_split)
        is_settled = np.isin(numbers, list(worked)) & (tree.n_children[numbers] == 0)
        is_open = (smaller.n_children == 0) & (smaller.outcomes.errors > 0) & ~is_settled
        fitted, open_nodes = replace(self._grown, shape=smaller), np.flatnonzero(is_open).tolist()
        labelled = _Labelled(fitted, dict(enumerate(numbers.tolist())), self._gains, open_nodes)
        return labelled.drawing()

    def whole(self, fitted: Fitted, *, is_numbered: bool = True) -> Drawing:
        """The grown tree itself, a pruned form of it, or the tree that pre-pruning cut short."""
        numbers = _numbers_in(self._grown.tree, fitted.tree) if is_numbered else {}
        return _Labelled(fitted, numbers, self._gains).drawing()


def _numbers_in(grown: Tree, tree: Tree) -> dict[int, int]:
    """For the nodes of `tree` that the grown tree has too, their numbers in the grown tree.

    C4.5 may raise a split's largest branch into its place. So where the two trees test different
    things, the test is looked for down the grown tree's largest branches.
    """

    def test_at(of: Tree, node: int) -> tuple[int, str]:
        return int(of.column[node]), repr(of.threshold[node])  # NaN does not equal itself

    numbers = {0: 0}
    for node in tree.n_children.nonzero()[0].tolist():
        if (source := numbers.get(node)) is None:
            continue
        while grown.n_children[source] and test_at(grown, source) != test_at(tree, node):
            source = max(grown.children(source), key=grown.outcomes.weight.__getitem__)
        if grown.n_children[source]:
            numbers[node] = source
        if grown.n_children[source] == tree.n_children[node]:
            numbers.update(zip(tree.children(node), grown.children(source), strict=True))
    return numbers


@dataclass(frozen=True)
class _Labelled:
    """One tree, with what is to be written on its nodes."""

    fitted: Fitted
    numbers: Mapping[int, int]
    """The number to show for each node that has one."""
    gains: Mapping[int, Sequence[str]]
    """The figures of each worked split, by the number that is shown."""
    open_nodes: Collection[int] = ()
    """The nodes that are still to be worked, which show a question mark for a prediction."""

    def drawing(self) -> Drawing:
        return Drawing(list(self._lines()), self._pictures)

    def _name(self, node: int) -> list[str]:
        return [_("node {node}").format(node=self.numbers[node])] if node in self.numbers else []

    def _figures(self, node: int) -> Sequence[str]:
        is_split = self.fitted.tree.n_children[node]
        return self.gains.get(self.numbers.get(node, -1), ()) if is_split else ()

    def _prediction(self, node: int) -> str:
        return "?" if node in self.open_nodes else answer_text(self.fitted, node)

    def _counts(self, node: int) -> list[str]:
        """The node's rows by class, as the steps give them, if that is short enough for a box."""
        counts = self.fitted.outcomes.take(np.array([node])).counts()[0].tolist()
        text = counts_text(dict(zip(self.fitted.schema.classes, counts, strict=True)))
        return [text] if 0 < len(text) <= _LONGEST_COUNTS else []

    def _lines(self) -> Iterator[str]:
        deepest = self.fitted.tree.levels_within(_MAX_LINES) - 1 or 1
        lines = lines_of(self.fitted, deepest, with_empty=True)
        for line in islice(lines, _MAX_LINES):
            yield self._text(line, is_last_level=line.depth == deepest)
        if next(lines, None):
            yield "..."

    def _text(self, line: Line, is_last_level: bool) -> str:
        fitted, node = self.fitted, line.node
        text = indented(line) if line.depth else _("all rows")
        if line.is_empty:
            return f"{text} -> {empty_outcome_text(fitted, node)}"
        facts = self._name(node)
        if fitted.tree.n_children[node]:
            text += " ..." * is_last_level
            facts += [show(fitted.schema.columns[fitted.tree.column[node]].name)] * bool(facts)
        else:
            text = _("{test} -> {answer} ({rows})").format(
                test=text,
                answer=self._prediction(node),
                rows=samples_text(fitted.outcomes.rows[node]),
            )
        return f"{text}  [{join_clauses([*facts, *self._figures(node)])}]" if facts else text

    def _pictures(self) -> Iterator[str]:
        """The tree as SVG, growing downward and then to the right. Only HTML asks for these."""
        from gaintree.exports.pictures.diagram import Box, sketch
        from gaintree.exports.pictures.formats import _SVG_CLUTTER
        from gaintree.exports.pictures.graphviz import draw
        from gaintree.exports.pictures.node_labels import Cards
        from gaintree.exports.pictures.palette import GREYS
        from gaintree.exports.pictures.tree_layout import placed_source

        fitted, class_colours = (
            self.fitted,
            Cards(self.fitted).colours if self.fitted.schema.classes else {},
        )
        nodes = {f"n{node}": node for node in range(fitted.tree.n_nodes)}

        def labelled(box: Box) -> Box:
            """The box on a pale ground, which can be read on a photocopy, and with its labels."""
            if box.card is None:
                return box
            card, node = replace(box.card, shade=None), nodes.get(box.name)
            if node is None or node in self.open_nodes:
                card = replace(card, title=card.title if node is None else "?", colour=None)
            elif card.colour and fitted.schema.classes:
                card = replace(card, colour=class_colours.get(int(fitted.answers[node]), GREYS[0]))
            if node is not None:
                support = self._counts(node) or card.detail_lines
                card = replace(
                    card, detail_lines=[*self._name(node), *support, *self._figures(node)]
                )
            return replace(box, card=card)

        shown = sketch(fitted, {"empty_branches": True})
        shown = replace(shown, boxes=list(map(labelled, shown.boxes)))
        if fitted.positive is not None:  # the usual legend is of the shades that were removed
            label = show(fitted.schema.classes[fitted.positive])
            shown = replace(shown, legend=[(class_colours[fitted.positive], label)])
        for is_downward in (True, False):
            svg = draw(placed_source(replace(shown, is_downward=is_downward)), "svg").decode()
            yield _SVG_CLUTTER.sub("", svg[svg.index("<svg") :])
