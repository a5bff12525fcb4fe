"""The game tree and the learned tree as SVG pictures, both in gaintree's own tree layout."""

from collections.abc import Iterator
from dataclasses import replace

import gaintree as gt
from examples.gomoku.board import STONES, names_of
from examples.gomoku.game_tree import GameTree, Node
from examples.gomoku.patterns import Shape
from gaintree.exports.pictures.diagram import Box, Sketch, wrap
from gaintree.exports.pictures.graphviz import draw
from gaintree.exports.pictures.node_labels import Card
from gaintree.exports.pictures.palette import CLASS_COLOURS
from gaintree.exports.pictures.tree_layout import placed_source
from gaintree.language import ENGLISH, _, current_language, pgettext
from gaintree.model.schema import Column

_THICK, _THIN = 0.8, 0.01
"""A card's `share` sets the thickness of the branch that leads to it."""


def _boxes(tree: GameTree, node: Node, parent: str | None, is_best: bool) -> Iterator[Box]:
    """A node and all below it. `is_best` says that both sides' best moves lead to it."""
    name = "n" + "_".join(map(str, node.position.moves[len(tree.root.position.moves) :]))
    colour = CLASS_COLOURS[node.position.side != tree.side]
    card = Card(
        title=tree.value_text(node),
        detail_lines=[tree.choice_text(node)] if node.children else [],
        bar=[(colour, 1)],
        colour=colour if is_best else None,
        share=_THICK if is_best else _THIN,
    )
    yield Box(name, parent, node.move if parent else "", card)
    for child in node.children:
        yield from _boxes(tree, child, name, is_best and child is node.children[0])


def game_tree_svg(tree: GameTree) -> bytes:
    remarks = [*tree.remarks(), _("The thick line is the best play for both sides.")]
    if moves := tree.root.position.moves:
        remarks += wrap(_("Moves so far: {moves}").format(moves=names_of(moves)), 70)
    sketch = Sketch(
        boxes=list(_boxes(tree, tree.root, None, is_best=True)),
        title=tree.title(),
        legend=[
            (CLASS_COLOURS[0], _("{side} to move (MAX)").format(side=STONES[tree.side])),
            (CLASS_COLOURS[1], _("{side} to move (MIN)").format(side=STONES[1 - tree.side])),
        ],
        remarks=remarks,
        is_downward=False,
        is_rule_list=False,
        lang=current_language(),
    )
    return draw(placed_source(sketch), "svg")


def _translated(column: Column) -> Column:
    """The column with its name and categories, which are English in the table, translated."""
    words = {shape.words: shape.term for shape in Shape} | {
        "makes": pgettext("gomoku", "own best line"),
        "also_makes": pgettext("gomoku", "own second best line"),
        "blocks": pgettext("gomoku", "other side's best line"),
        "also_blocks": pgettext("gomoku", "other side's second best line"),
        "own_neighbours": pgettext("gomoku", "own neighbours"),
        "other_neighbours": pgettext("gomoku", "other side's neighbours"),
        "search": pgettext("gomoku", "the search's choice"),
        "play": pgettext("gomoku", "play"),
        "skip": pgettext("gomoku", "skip"),
    }
    categories = tuple(words.get(str(category), category) for category in column.categories)
    return replace(column, name=words.get(column.name, column.name), categories=categories)


def learned_tree_svg(model: gt.Model) -> str:
    """The decision tree, with every word in the current language."""
    if current_language() != ENGLISH:
        schema = model.fitted.schema
        columns, target = tuple(map(_translated, schema.columns)), _translated(schema.target)
        schema = replace(schema, columns=columns, target=target)
        model = gt.Model(replace(model.fitted, schema=schema))
    return gt.export(model, "svg")
