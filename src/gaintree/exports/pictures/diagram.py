"""Which cards a picture shows, and what it says about those that it leaves out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

from rich.cells import cell_len

from gaintree.errors import GaintreeError
from gaintree.exports.pictures.node_labels import Card, Cards, Curve, Swatch
from gaintree.language import _, current_language, speaking
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import leaves_text, printable, show
from gaintree.model.text.branches import empty_branches
from gaintree.model.text.labels import meaning_remarks, rate_remarks
from gaintree.options.description import completed, described
from gaintree.options.exports import PictureOptions

MAX_BOXES = 2000
_MOST_LEAVES_WHOLE, _MOST_ENDS_CUT, _DEFAULT_DEPTH = 32, 20, 12
_MAX_LINES = 40

# A word too long for a line breaks after a joining mark, or between Chinese characters.
_PIECE = re.compile(r"[\u2e80-\u9fff][，。；、）,}]* *|[^_/\-\u2e80-\u9fff]{1,20}[_/-]? *|.")


@dataclass(frozen=True)
class Box:
    name: str
    parent: str | None
    branch: str
    card: Card | None
    """None where the box only stands for branches that are left out."""
    mark: str = ""
    """What is left out here."""
    curve: Curve | None = None


@dataclass(frozen=True)
class Sketch:
    boxes: list[Box]
    """Parents first, and siblings in order."""
    title: str
    legend: list[Swatch]
    remarks: list[str]
    is_downward: bool
    is_rule_list: bool
    lang: str


def sketch(fitted: Fitted, given: dict[str, Any], with_curves: bool = True) -> Sketch:
    """Survival curves can be drawn only in a format whose boxes are placed here."""
    options = cast(
        PictureOptions, {"lang": current_language()} | completed(given, described(PictureOptions))
    )
    with speaking(options["lang"]):
        return _sketch(fitted, options, with_curves)


def _sketch(fitted: Fitted, options: PictureOptions, with_curves: bool) -> Sketch:
    cards, title = Cards(fitted), options.get("title")
    generations = _generations(cards, options)
    shown = {card for generation in generations for card in generation}
    remarks: dict[str, str] = {}

    def box(card: int, parent: str | None, branch: str) -> Box:
        if cards.children(card) and card not in last:
            return Box(f"n{card}", parent, branch, cards.card(card))
        curve = cards.curve(card) if with_curves else None
        if not cards.children(card):
            return Box(f"n{card}", parent, branch, cards.card(card), curve=curve)
        remarks["depth"] = _(
            "Shown to depth {shown} of {depth}; the whole tree has {leaves}."
        ).format(
            shown=len(generations) - 1,
            depth=getattr(fitted.shape, "depth", 1),
            leaves=leaves_text(cards.leaves_under[0]),
        )
        mark = _("+ {leaves} below").format(leaves=leaves_text(cards.leaves_under[card]))
        return Box(f"n{card}", parent, branch, cards.card(card, as_leaf=True), mark, curve)

    last = set(generations[-1])
    boxes = [box(0, None, "")]
    for card in filter(cards.children, sorted(shown - last)):
        branches = cards.labelled_children(card, options["max_levels"], options["empty_branches"])
        for place, (child, text) in enumerate(branches):
            if child is None:
                name, mark = f"empty{card}_{place}", _("no rows")
                boxes.append(Box(name, f"n{card}", text, cards.empty_card(card), mark))
                remarks["empty"] = _(
                    "A branch with no rows uses the prediction of its parent node."
                )
            elif child in shown:
                boxes.append(box(child, f"n{card}", text))
        if (n_hidden := len(cards.children(card)) - options["max_branches"]) > 0:
            mark = _("... {count:,} more").format(count=n_hidden)
            boxes.append(Box(f"more{card}", f"n{card}", "", None, mark))
            remark = (
                _("The first {count} rules are shown.")
                if cards.is_rule_list
                else _("At most {count} branches of a split are shown: those with the most rows.")
            )
            remarks["wide"] = remark.format(count=options["max_branches"])
    ends = [
        cards.node_of(card)
        for card in shown
        if card >= cards.is_rule_list and (card in last or not cards.children(card))
    ]
    about = meaning_remarks(fitted.schema) + cards.curve_remarks(ends) * with_curves
    suits_down = _suits_down(generations) and not cards.is_rule_list
    return Sketch(
        boxes,
        show(fitted.schema.target.name) if title is None else printable(title),
        cards.legend(),
        [*about, *rate_remarks(fitted, ends), *remarks.values()],
        suits_down if options["direction"] == "auto" else options["direction"] == "down",
        cards.is_rule_list,
        options["lang"],
    )


def _suits_down(generations: list[list[int]]) -> bool:
    """Whether the picture fills a wide slide about as well downward as it would to the right."""
    breadth, n_depths = max(map(len, generations)), len(generations)
    return max(140 * breadth / 16, 110 * n_depths / 9) <= 1.25 * max(
        240 * n_depths / 16, 72 * breadth / 9
    )


def _generations(cards: Cards, options: PictureOptions) -> list[list[int]]:
    """The cards shown at each depth. Without `max_depth`, as many depths as stay legible."""
    generations, n_ends, n_boxes = [[0]], 1, 1
    most_ends = (
        _MOST_LEAVES_WHOLE if cards.leaves_under[0] <= _MOST_LEAVES_WHOLE else _MOST_ENDS_CUT
    )
    while len(generations) - 1 != options.get("max_depth"):
        families = [
            _shown_children(cards, card, options["max_branches"]) for card in generations[-1]
        ]
        below = [child for family in families for child in family]
        n_ends += len(below) - sum(map(bool, families))
        n_boxes += len(below)
        if options["empty_branches"] and not cards.is_rule_list:
            n_boxes += sum(len(empty_branches(cards.fitted, card)) for card in generations[-1])
        is_crowded = n_ends > most_ends or len(generations) > _DEFAULT_DEPTH
        if not below or (options.get("max_depth") is None and is_crowded and len(generations) > 1):
            break
        if n_boxes > MAX_BOXES:
            depth = len(generations) - 1
            raise GaintreeError(
                _(
                    "A picture can show at most {count:,} boxes. Give {limit}, or browse the whole "
                    "tree in a report."
                ).format(
                    count=MAX_BOXES,
                    limit=f"max_depth={depth}" if depth else _("a lower max_branches"),
                )
            )
        generations.append(below)
    return generations


def _shown_children(cards: Cards, card: int, most: int) -> list[int]:
    children = list(cards.children(card))
    if not cards.is_rule_list:
        children.sort(key=lambda child: -cards.weights[child])
    return children[:most]


def _words(text: str, width: int) -> Iterator[str]:
    """A member of a list stays on one line if it fits."""
    for member in re.split(r"(?<=, )", text):
        yield from (
            [member] if cell_len(member.rstrip()) <= width else re.findall(r"[^ ]+ *", member)
        )


def wrap(text: str, width: int) -> list[str]:
    """Lines of about `width` narrow characters; long text gets longer lines, to stay compact."""
    if "\n" in text:
        return [line for part in text.split("\n") for line in wrap(part, width)]
    width = max(width, min(60, round((6 * cell_len(text)) ** 0.5)))
    lines = [""]
    for word in _words(text, width):
        for piece in [word] if cell_len(word.rstrip()) <= width else _PIECE.findall(word):
            if lines[-1] and cell_len(lines[-1] + piece.rstrip()) > width:
                lines.append("")
            lines[-1] += piece
        if len(lines) > _MAX_LINES:
            lines[_MAX_LINES:] = ["..."]
            break
    return [line.strip() for line in lines if line.strip()]
