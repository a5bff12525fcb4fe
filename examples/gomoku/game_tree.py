"""The top of the search's game tree, with exact minimax values, as data and as text."""

from collections.abc import Iterator
from typing import NamedTuple

from examples.gomoku.board import STONES, Position, name_of
from examples.gomoku.search import DECIDED, WIN, Search, assess
from gaintree.errors import GaintreeError
from gaintree.language import _, ngettext

_LEVELS_SHOWN, _MOVES_SHOWN = 2, 3


class Node(NamedTuple):
    """A position in the game tree, with the best few moves from it."""

    position: Position
    value: int
    """The minimax value, for the side that is to move at the root."""
    children: list["Node"]
    """The best for the side to move comes first."""
    n_tried: int
    """How many children there were before all but the best few were dropped."""

    @property
    def move(self) -> str:
        """The move that led here, such as "X at H8"."""
        side, point = STONES[1 - self.position.side], name_of(self.position.moves[-1])
        return _("{side} at {point}").format(side=side, point=point)


class GameTree:
    """The best moves in a position, the best replies to each, and their values.

    To choose a move, alpha-beta only proves that the others are no better, so its figures for them
    are bounds. Here each node is searched with a full window, which gives its exact value.

    `played` is a move to list first among those of equal value.
    """

    def __init__(self, position: Position, search: Search, played: int | None = None) -> None:
        if position.is_over:
            raise GaintreeError(_("The game is over, so there is no move to analyse."))
        self.search, self.side, self._played = search, position.side, played
        self.root = self._node(position, search.depth, level=0)

    def _node(self, position: Position, depth: int, level: int) -> Node:
        sign = 1 if position.side == self.side else -1
        blocks = assess(position)[2]
        if level == _LEVELS_SHOWN or position.is_over or not (depth or blocks):
            return Node(position, sign * self.search.value(position, depth), [], 0)
        # As in the search, a forced reply costs no depth, but the root's move always does.
        left = depth if blocks and level else depth - 1
        moves = blocks or self.search.moves(position)
        if not level:
            moves.sort(key=lambda point: point != self._played)
        children = [self._node(position.after(point), left, level + 1) for point in moves]
        children.sort(key=lambda child: -sign * child.value)
        return Node(position, children[0].value, children[:_MOVES_SHOWN], len(children))

    def value_text(self, node: Node) -> str:
        if abs(node.value) < DECIDED:
            return f"{node.value:+,}" if node.value else "0"
        winner = STONES[self.side if node.value > 0 else 1 - self.side]
        return _("{side} wins on move {number}").format(side=winner, number=WIN - abs(node.value))

    def choice_text(self, node: Node) -> str:
        """How a node with children gets its value from them."""
        if node.n_tried == 1:
            phrase = _("{side} has one move to consider")
        elif node.position.side == self.side:
            phrase = _("{side} takes the highest of {count} moves")
        else:
            phrase = _("{side} takes the lowest of {count} moves")
        return phrase.format(side=STONES[node.position.side], count=node.n_tried)

    def title(self) -> str:
        return ngettext(
            "Game tree for move {number}, searched {depth} move deep",
            "Game tree for move {number}, searched {depth} moves deep",
            self.search.depth,
        ).format(number=len(self.root.position.moves) + 1, depth=self.search.depth)

    def remarks(self) -> list[str]:
        return [
            _("Values are minimax scores: higher is better for {own}, lower for {other}.").format(
                own=STONES[self.side], other=STONES[1 - self.side]
            ),
            _("Up to {width} moves are tried at each turn, and the best {shown} are shown.").format(
                width=self.search.width, shown=_MOVES_SHOWN
            ),
            _("Moves after the second are not shown. Forced replies do not count as depth."),
        ]

    def hint(self) -> str:
        """The best move, and the best reply to it."""
        best = self.root.children[0]
        lines = [
            _("Hint: play {point} (value: {value}).").format(
                point=name_of(best.position.moves[-1]), value=self.value_text(best)
            )
        ]
        for reply in best.children[:1]:
            lines.append(
                _("The search expects the reply {point}.").format(
                    point=name_of(reply.position.moves[-1])
                )
            )
        return "\n".join(lines)

    def _lines(self, node: Node, level: int) -> Iterator[str]:
        phrase = _("{move} -> {value} ({choice})") if node.children else "{move} -> {value}"
        yield "|   " * level + phrase.format(
            move=node.move if level else _("Now"),
            value=self.value_text(node),
            choice=self.choice_text(node),
        )
        for child in node.children:
            yield from self._lines(child, level + 1)

    def __str__(self) -> str:
        return "\n".join([self.title(), *self._lines(self.root, 0), *self.remarks()])
