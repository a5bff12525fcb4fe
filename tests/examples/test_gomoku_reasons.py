"""Every sentence of the tree's reasons, read back and checked on the board by counting."""

import re
from collections import Counter
from itertools import pairwise, product
from random import Random

import pytest

from examples.gomoku.board import SIZE, name_of, point_named, position_after
from examples.gomoku.patterns import shape_of
from examples.gomoku.players import TreePlayer, describe, game, one_move_scorer, random_player
from examples.gomoku.reasons import effects, reasons
from gaintree.language import speaking

N_GAMES, N_BOARDS = 30, 30
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
BOARD = set(product(range(SIZE), repeat=2))
TERMS = {
    "nothing": "无棋形",
    "a two": "眠二",
    "an open two": "活二",
    "a three": "眠三",
    "an open three": "活三",
    "a four": "冲四",
    "an open four": "活四",
    "five": "五连",
}
ORDER = list(TERMS)
WORDS = {2: "two", 3: "three", 4: "four"}
DOUBLE = {n: f"two {word}s in one line, as good as an open {word}" for n, word in WORDS.items()}
DOUBLES = {DOUBLE[n]: f"an open {word}" for n, word in WORDS.items()}


def shape(own, free, at, direction):
    """By the players' definitions. `free` is every point that the other side does not hold."""

    def run(start, length):
        steps = range(start, start + length)
        return [(at[0] + direction[0] * step, at[1] + direction[1] * step) for step in steps]

    fives = [five for five in (set(run(start, 5)) for start in range(-4, 1)) if five <= free]
    most = max((len(five & own) for five in fives), default=0)
    if most < 2 or most == 5:
        return "five" if most == 5 else "nothing"
    word = WORDS[most]
    for six in (run(start, 6) for start in range(-4, 0)):
        if set(six) <= free and not own & {six[0], six[-1]} and len(own & set(six)) == most:
            return f"an open {word}"
    # Two fours in one line leave two ways to make five; two threes are one stone short of that.
    gaps = set().union(*(five - own for five in fives if len(five & own) == most))
    grown = (shape(own | {gap}, free, at, direction) for gap in gaps)
    is_double = len(gaps) > 1 if most == 4 else DOUBLE[most + 1] in grown
    return DOUBLE[most] if is_double else f"a {word}"


def counted_as(term):
    return DOUBLES.get(term, term)


def points(text):
    return {divmod(point_named(name), SIZE) for name in re.findall(r"[A-O]\d+", text)}


class Checker:
    """One method for each kind of sentence, whose docstring is its pattern."""

    def __init__(self, tree, now, point):
        self.tree, self.now, self.point, self.at = tree, now, point, divmod(point, SIZE)
        self.me, self.other = "XO"[now.side], "OX"[now.side]
        self.stones = {
            side: {divmod(move, SIZE) for move in now.moves[start::2]}
            for start, side in enumerate("XO")
        }

    def free_to(self, side):
        return BOARD - self.stones["O" if side == "X" else "X"]

    def best_lines(self, side, at):
        own, free = self.stones[side] | {at}, self.free_to(side)
        return sorted((counted_as(shape(own, free, at, d)) for d in DIRECTIONS), key=ORDER.index)

    def direction_of(self, named):
        """The named stones lie in one line through the move."""
        offsets = [(row - self.at[0], column - self.at[1]) for row, column in named]
        (direction,) = (d for d in DIRECTIONS if all(r * d[1] == c * d[0] for r, c in offsets))
        return direction

    def forms(self, side, term, named, at):
        """The side has the shape, the named stones are enough for it, and they are so many."""
        own, direction = self.stones[side] | {at}, self.direction_of(named)
        assert at in named and named <= own
        for stones in (own, named):
            assert shape(stones, self.free_to(side), at, direction) == term
        sizes = {"two": 2, "three": 3, "four": 4, "five": 5}
        assert term in DOUBLES or len(named) == sizes[term.split()[-1]]

    def makes(self, term, named):
        r"The move makes (.+): (.+)\."
        self.forms(self.me, term, points(named), self.at)

    def takes(self, side, term, named):
        r"The move takes a point where (.) would have made (.+) with (.+)\."
        assert side == self.other and self.at not in points(named)
        self.forms(side, term, points(named) | {self.at}, self.at)

    def blocks(self, held, named, side, term):
        r"The move blocks (.+) \((.+)\): (.) would have made (.+) here\."
        self.takes(side, term, named)
        free, direction = self.free_to(side) - {self.at}, self.direction_of(points(named))
        assert points(named) <= self.stones[side]
        self.forms(side, held, points(named), min(points(named)))
        for stone in points(named):
            left = shape(points(named), free, stone, direction)
            assert ORDER.index(counted_as(left)) < ORDER.index(counted_as(held))
        assert held != "an open four"

    def fives_left(self):
        empty = self.free_to(self.other) - self.stones[self.other] - {self.at}
        own = self.stones[self.other]
        beside = {(r + dr, c + dc) for r, c in own for dr in (-1, 0, 1) for dc in (-1, 0, 1)}
        return {
            at
            for at, d in product(empty & beside, DIRECTIONS)
            if shape(own | {at}, own | {at}, at, d) == "five"
        }

    def threat(self, side, named):
        r"(.) can still make five at (.+)\."
        assert side == self.other and points(named) == self.fives_left()

    def line_condition(self, second, side, verb, negated, listed):
        r"the (second )?best line that (.) (makes|would make there): (not |neither )?(.+)"
        assert side == (self.me if verb == "makes" else self.other)
        terms = set(re.split(", | n?or ", listed))
        terms |= {"an open four", "five"} if "better" in terms else set()
        assert terms - {"better"} <= set(TERMS)
        assert (self.best_lines(side, self.at)[-2 if second else -1] in terms) != bool(negated)

    def neighbour_condition(self, side, listed):
        r"stones of (.) next to the point: (.+)"
        row, column = self.at
        count = sum(max(abs(r - row), abs(c - column)) == 1 for r, c in self.stones[side])
        numbers = [int(number) for number in re.findall(r"\d", listed)]
        assert count >= numbers[0] if listed.endswith("or more") else count in numbers

    def rule(self):
        r"The move matches this rule of the tree:"
        assert self.lift() > 1

    def leaf(self):
        model = self.tree.model
        (node,) = model.apply([describe(self.now, self.point)._asdict()])
        return self.tree.nodes[node]

    def lift(self):
        leaf, root = self.leaf(), self.tree.nodes[0]
        return leaf[0] / leaf[1] / (root[0] / root[1])

    def rate(self, chosen, moves, lift):
        r"In training, the search chose (.+) of (.+) such moves, which is (.+) times the rate .*"
        assert (chosen, moves) == tuple(f"{count:,.0f}" for count in self.leaf())
        assert float(lift) == pytest.approx(self.lift(), abs=0.05) and float(lift) > 1

    def weak(self):
        r"The tree has no strong reason for this move\."
        assert self.lift() < 1.1

    def lots(self, count):
        r"The move was chosen at random among the (\d+) points with the highest score\."
        near = sorted(self.now.near)
        rates = self.tree.chances([describe(self.now, point) for point in near])
        assert rates[near.index(self.point)] == max(rates) and rates.count(max(rates)) == int(count)

    def alone(self):
        r"No other point scores as high\."
        self.lots(1)

    def wins(self):
        r"A move that wins is always played, without asking the tree\."
        assert self.best_lines(self.me, self.at)[-1] == "five"

    def centre(self):
        r"The board is empty, so the computer takes the centre\."
        assert not self.now.moves and self.at == (7, 7)

    def check(self, sentences):
        """Every sentence is known and true, and the strongest facts are not left out."""
        kinds = []
        for sentence in sentences:
            ((kind, found),) = (
                (kind, found)
                for kind in KINDS
                if (found := re.fullmatch(getattr(self, kind).__doc__, sentence.strip()))
            )
            getattr(self, kind)(*found.groups())
            kinds.append(kind)
        made, denied = (self.best_lines(side, self.at)[-1] for side in (self.me, self.other))
        assert made in ORDER[:2] or made in sentences[0]
        if made != "five":
            assert denied in ORDER[:2] or any(denied in s for s in sentences if "would have" in s)
            assert ("threat" in kinds) == bool(self.fives_left())
        return kinds


KINDS = ["makes", "takes", "blocks", "threat", "line_condition", "neighbour_condition", "rule"]
KINDS += ["rate", "weak", "lots", "alone", "wins", "centre"]


@pytest.fixture(scope="module")
def tree():
    player = TreePlayer()
    player.nodes, waiting = {}, [player.model.to_dict()]
    while waiting:
        node = waiting.pop()
        player.nodes[node["id"]] = node["counts"][player.model.classes.index("play")], node["rows"]
        waiting += [branch["node"] for branch in node.get("branches", ())]
    return player


def trees_moves(tree, n_games):
    for seed in range(n_games):
        side, opponent = seed % 2, (one_move_scorer, tree, random_player)[seed % 3]
        players = (opponent, tree) if side else (tree, opponent)
        start = position_after(Random(seed).sample(range(SIZE * SIZE), seed % 5))  # edges too
        positions = list(game(start, players, Random(seed)))
        for now, after in pairwise(positions[:60]):
            if now.side == side:
                yield now, after.moves[-1]


def test_every_line_has_the_shape_that_players_give_it():
    for cells in product("x.#", repeat=8):
        line = "".join((*cells[:4], "x", *cells[4:]))
        own, free = ({(0, n) for n, c in enumerate(line) if c in marks} for marks in ("x", "x."))
        assert counted_as(shape(own, free, (0, 4), (0, 1))) == shape_of(line).term, line


def test_every_reason_is_true_to_the_board(tree):
    seen = Counter()
    for now, point in trees_moves(tree, N_GAMES):
        seen.update(Checker(tree, now, point).check(list(reasons(tree, now, point))))
    assert set(seen) == set(KINDS)


@pytest.mark.parametrize("seed", range(4))
def test_what_any_move_does_is_true_on_crowded_boards(seed):
    random = Random(seed)
    corner = [row * SIZE + column for row in range(9) for column in range(9)]
    for _ in range(N_BOARDS):
        now = position_after()
        for point in random.sample(corner, random.randrange(10, 50)):
            now = now if now.after(point).is_won else now.after(point)
        for point in random.sample(sorted(set(corner) - set(now.moves)), 5):
            Checker(None, now, point).check(list(effects(now, point)))


def board(xs, os):
    return position_after(map(point_named, sum(zip(xs.split(), os.split(), strict=True), ())))


@pytest.mark.parametrize(
    ("os", "point", "english", "chinese"),
    [
        (
            "H8 I8",
            "J8",
            "The move blocks an open two (H8 I8): O would",
            "挡住了 O 方的活二（H8 I8）",
        ),
        (
            "H8 I8 J8",
            "K8",
            "The move blocks an open three (H8 I8 J8)",
            "挡住了 O 方的活三（H8 I8 J8）",
        ),
        ("H8 I8 J8", "L8", "The move takes a point where O would have made a four", "形成冲四"),
        ("H8 I8 J8 K8", "L8", "O can still make five at G8.", "O 方仍可在 G8 形成五连。"),
        ("E8 G8 I8 K8", "H8", "would have made two fours in one line", "两个冲四"),
    ],
)
def test_a_block_names_what_stands_on_the_board(os, point, english, chinese):
    now = board(" ".join(["A1", "A15", "O1", "O15"][: len(os.split())]), os)
    sentences = list(effects(now, point_named(point)))
    Checker(None, now, point_named(point)).check(sentences)
    assert english in " ".join(sentences)
    with speaking("zh"):
        assert chinese in "".join(effects(now, point_named(point)))


@pytest.mark.parametrize(
    "sentence",
    [
        "The move blocks an open three (H8 I8): O would have made an open three here.",
        "The move blocks an open two (H8 I8): O would have made an open four here.",
        "The move takes a point where O would have made an open three with H8 G8.",
        "The move makes an open two: J8 K8.",
        "O can still make five at G8.",
        "  stones of O next to the point: 2 or more",
        "  the best line that O would make there: not an open three",
    ],
)
def test_the_checker_catches_a_false_reason(sentence):
    now, point = board("A1 A15", "H8 I8"), point_named("J8")
    with pytest.raises(AssertionError):
        Checker(None, now, point).check([*effects(now, point), sentence])


def test_chinese_reasons_name_the_same_stones_shapes_and_figures(tree):
    def facts(sentence, terms):
        longest_first = "|".join(sorted(terms, key=len, reverse=True))
        shapes = [terms[term] for term in re.findall(longest_first, sentence)]
        return shapes, sorted(re.findall(r"[A-O]?\d+", sentence))

    for now, point in trees_moves(tree, 6):
        english = list(reasons(tree, now, point))
        with speaking("zh"):
            chinese = list(reasons(tree, now, point))
        for said, translated in zip(english, chinese, strict=True):
            assert not re.search("[a-z]|不是.*或|[二三四连形] 或", translated), name_of(point)
            assert ("neither" in said) == ("既非" in translated)
            if "in one line" not in said:
                assert facts(said, TERMS) == facts(translated, {t: t for t in TERMS.values()})
