"""What each box of a picture says. Every picture format, and the report, only draws these.

A rule list is shown as a tree of depth 1 whose branches are the rules, in order: card 0 stands
for all the rows, and rule i is card i + 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from gaintree.exports.pictures.palette import (
    GREYS,
    POSITIVE,
    TRACK,
    class_colours,
    rate_colour,
    scale_colour,
)
from gaintree.language import _
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.formatting import rows_text, show, show_estimate, show_share
from gaintree.model.outcomes import of_classes
from gaintree.model.subtree_sums import sum_over_subtrees
from gaintree.model.targets.survival import LEAST_ROWS_FOR_A_CURVE
from gaintree.model.text.branches import branches_of
from gaintree.model.text.labels import (
    answer_text,
    evidence_texts,
    of_positive,
    predicted_text,
    seen_text,
    support_text,
)
from gaintree.model.text.wording import bracketed, word

_MAX_SEGMENTS = 30

Swatch = tuple[str, str]
"""A colour and what it stands for."""


class Curve(NamedTuple):
    """A survival curve, as points (time, share) with both from 0 to 1, for any format to scale."""

    line: list[list[float]]
    band: list[list[float]]
    """The outline of its 95% band."""
    end: str
    """The last time, in words. Every curve of a model has the same."""


@dataclass(frozen=True)
class Card:
    title: str
    """The column that a split tests, or a leaf's answer."""
    detail_lines: Sequence[str]
    bar: list[tuple[str, float]]
    """Colours and their shares: the class mix, or where the answer lies on the legend's scale."""
    colour: str | None
    """The answer's colour, or its `shade`; None at a split."""
    share: float
    """Of all the training weight."""
    shade: str | None = None
    """The ground that stands for the rate to expect of the class of interest, if there is one."""


class Cards:
    """A model's cards, made on demand, since a picture shows few of a large tree's."""

    def __init__(self, fitted: Fitted) -> None:
        self.fitted, self._shows_means = fitted, not fitted.target_kind.has_classes
        self.is_rule_list = isinstance(fitted.shape, RuleList)
        weight = fitted.sizes
        self.weights = np.concatenate([[weight.sum()], weight]) if self.is_rule_list else weight

    def __len__(self) -> int:
        return len(self.weights)

    def node_of(self, card: int) -> int:
        """The node id or rule number; -1 for the card above a rule list."""
        return card - self.is_rule_list

    def children(self, card: int) -> range:
        shape = self.fitted.shape
        if isinstance(shape, RuleList):
            return range(0) if card else range(1, len(self))
        return shape.children(card)

    @cached_property
    def leaves_under(self) -> np.ndarray:
        shape = self.fitted.shape
        if isinstance(shape, RuleList):
            return np.array([len(shape.rules)] + [1] * len(shape.rules))
        return sum_over_subtrees(shape, (shape.n_children == 0).astype(np.int64))

    def branches(self, card: int, max_categories: int | None = None) -> list[str]:
        """The words on the branches below a card."""
        return [text for _child, text in self.labelled_children(card, max_categories)]

    def labelled_children(
        self, card: int, max_categories: int | None, with_empty: bool = False
    ) -> Sequence[tuple[int | None, str]]:
        """An empty branch has no card of its own. A rule has a line for each condition."""
        shape, schema = self.fitted.shape, self.fitted.schema
        if isinstance(shape, RuleList):
            worded = partial(word, max_categories=max_categories, flags=self.fitted.flags)
            rules = [bracketed([worded(c, schema) for c in rule]) for rule in shape.rules[:-1]]
            joined = [_("\nand ").join(tests) for tests in rules]
            numbered = [f"{number}. {text}" for number, text in enumerate(joined, 1)]
            return list(enumerate([*numbered, _("otherwise")], 1))
        branches = branches_of(
            self.fitted, card, with_empty, with_name=False, max_categories=max_categories
        )
        if schema.columns[shape.column[card]].kind == "category":  # these hold the user's text
            return branches
        return [(child, text.replace("<=", "≤").replace(">=", "≥")) for child, text in branches]

    def empty_card(self, card: int) -> Card:
        """Of a branch that no training row took, which the split above it answers."""
        return replace(self.card(card, as_leaf=True), detail_lines=[], bar=[(TRACK, 1)], share=0)

    def card(self, card: int, as_leaf: bool = False) -> Card:
        fitted, node = self.fitted, self.node_of(card)
        share = float(self.weights[card] / self.weights[0])
        if node < 0:
            lines, shade = [rows_text(fitted.n_rows)], None
            if fitted.positive is not None:
                rate = float(fitted.class_totals[fitted.positive] / self.weights[0])
                lines, shade = [*lines, of_positive(fitted, show_share(rate))], self._shade(rate)
            return Card(_("First matching rule"), lines, self._class_bar(card), None, share, shade)
        support, shade = support_text(fitted, node), None
        if self._shows_means:
            place = self._place(fitted.answers[node])
            colour, filled = scale_colour(place), 0.03 + 0.97 * place
            bar = [(colour, filled), (TRACK, 1 - filled)]
            support = f"≈ {answer_text(fitted, node)} · {support}"
        elif fitted.positive is None:
            bar, colour = (
                self._class_bar(card),
                self.colours.get(int(fitted.answers[node]), GREYS[0]),
            )
        else:
            rate = fitted.shown_rates.expected[node]
            bar, support, shade = self._class_bar(card), seen_text(fitted, node), self._shade(rate)
            colour = shade
        if as_leaf or isinstance(fitted.shape, RuleList) or not self.children(card):
            lines = evidence_texts(fitted, node)
            return Card(answer_text(fitted, node), lines, bar, colour, share, shade)
        column = fitted.schema.columns[fitted.shape.column[node]]
        return Card(show(column.name), [support], bar, None, share, shade)

    def curve(self, card: int) -> Curve | None:
        """None unless this is a survival model, and some row came to this node."""
        if (curves := self.fitted.curves) is None or not self.fitted.has_rows[card]:
            return None
        times = curves.times / (curves.times[-1] or 1)
        line, low, high = (np.c_[times, each[card]].round(3).tolist() for each in curves[1:])
        return Curve(line, high + low[::-1], show_estimate(curves.times[-1]))

    def curve_remarks(self, cards: Sequence[int]) -> list[str]:
        """What a reader must know about the curves of these cards."""
        if self.fitted.curves is None:
            return []
        remarks = [
            _(
                "Each curve is the Kaplan-Meier estimate of the share of rows that have not yet "
                "had the event, with its 95% confidence band."
            ),
            _("A curve has no band before the first event, and stays flat after follow-up ends."),
        ]
        if any(
            card and 0 < self.fitted.observed.rows[card] < LEAST_ROWS_FOR_A_CURVE for card in cards
        ):
            remark = _(
                "A node with fewer than {count} rows shows the curve of the whole table, scaled by "
                "the node's relative hazard."
            )
            remarks.append(remark.format(count=LEAST_ROWS_FOR_A_CURVE))
        return remarks

    def class_weights(self, card: int) -> dict[int, float]:
        """The weight of each class that is present, free of class weights."""
        outcomes, node = of_classes(self.fitted.observed), self.node_of(card)
        if node < 0:
            totals = self.fitted.class_totals.tolist()
            return {code: total for code, total in enumerate(totals) if total}
        own = slice(outcomes.start[node], outcomes.start[node + 1])
        amounts = outcomes.amounts[own].tolist()
        return dict(zip(outcomes.classes[own].tolist(), amounts, strict=True))

    @cached_property
    def colours(self) -> dict[int, str]:
        fitted = self.fitted
        if fitted.positive is not None:
            return {fitted.positive: POSITIVE}
        return class_colours(fitted.class_totals, set(np.unique(fitted.answers).tolist()))

    def legend(self) -> list[Swatch]:
        schema = self.fitted.schema
        if self.fitted.has_one_rate:
            low, high = self._range
            places: Sequence[float] = (0, 0.5, 1) if high > low else (1,)
            steps = [low * (1 - place) + high * place for place in places]
            if not self._shows_means:
                return [(self._shade(r), of_positive(self.fitted, show_share(r))) for r in steps]
            # A bare number would be taken for a value of the target, which a hazard is not.
            phrase = _("{what} {rate}") if schema.target.task else "{rate}"
            what, show_rate = predicted_text(schema), schema.target_kind.show_rate
            return [
                (scale_colour(self._place(mean)), phrase.format(what=what, rate=show_rate(mean)))
                for mean in steps
            ]
        swatches = [(colour, show(schema.classes[code])) for code, colour in self.colours.items()]
        rest = [label for code, label in enumerate(schema.classes) if code not in self.colours]
        if rest:
            others = _("{count} other classes").format(count=len(rest))
            swatches.append((GREYS[0], others if rest[1:] else show(rest[0])))
        return swatches

    @cached_property
    def _range(self) -> tuple[float, float]:
        """The ends of the colour scale. It is stretched, so that a rare class shows too."""
        if self._shows_means:
            return float(self.fitted.answers.min()), float(self.fitted.answers.max())
        expected = self.fitted.shown_rates.expected
        return 0.0, float(expected.max()) if len(self) > 1 and expected.any() else 1.0

    def _place(self, value: float) -> float:
        low, high = self._range
        return min(float((value - low) / (high - low)), 1.0) if high > low else 1.0

    def _shade(self, rate: float) -> str:
        return rate_colour(self._place(rate))

    def _class_bar(self, card: int) -> list[tuple[str, float]]:
        total = float(self.weights[card])
        shares = {code: weight / total for code, weight in self.class_weights(card).items()}
        bar = [
            (colour, shares.pop(code)) for code, colour in self.colours.items() if code in shares
        ]
        # Classes without a colour alternate in grey, so that a pure node still looks pure.
        rest = sorted(shares.values(), reverse=True)
        if len(rest) > _MAX_SEGMENTS:
            rest[_MAX_SEGMENTS:] = [sum(rest[_MAX_SEGMENTS:])]
        greys = GREYS if self.fitted.positive is None else (GREYS[1], TRACK)
        return bar + [(greys[place % 2], share) for place, share in enumerate(rest)]
