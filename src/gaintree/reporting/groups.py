"""The groups that matter, in a sentence each, and the table and chart of all the segments."""

from typing import Any, NamedTuple

import numpy as np

from gaintree.document import Grid
from gaintree.evaluation.cutoffs import has_two_classes, training_cutoffs
from gaintree.evaluation.gains import positive_code_of, rule_texts
from gaintree.evaluation.segments import Segments
from gaintree.evaluation.segments_display import rate_subject_text
from gaintree.exports.pictures.node_labels import Cards
from gaintree.language import _
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import (
    join_sentences,
    rows_text,
    show,
    show_cutoff,
    show_number,
    show_share,
)
from gaintree.model.text.labels import answer_text, positive_text, seen_text

_HIGH_GROUPS, _GROUPS, _CATEGORIES_NAMED = 3, 4, 6
_MOST_CUTOFFS, _CUTOFFS_PRINTED = 200, 10
_COMMAND = "gaintree cutoff model.json {} -o policy.json"
_MOST_SEGMENTS, _MOST_CURVES = 200, 24


class Group(NamedTuple):
    """A sentence, parted around its rule."""

    node: int
    before: str
    rule: str
    after: str


def groups_view(fitted: Fitted) -> dict[str, Any] | None:
    if not fitted.used_columns:
        return None
    schema, (seen, expected) = fitted.schema, fitted.shown_rates
    ends = np.asarray(fitted.ends)
    weights, sizes, target = fitted.observed.weight, fitted.sizes, schema.target.name
    show_rate, words = schema.target_kind.show_rate, schema.target_kind.words()
    is_list = fitted.learner.is_rule_list  # which has no root
    overall = float(np.average(seen, weights=weights) if is_list else seen[0])
    if fitted.has_one_rate:
        nodes = _standing_out(ends, weights[ends], expected[ends] - overall)
        lead, phrase = words.groups_lead, words.group
    else:
        nodes = _largest_by_answer(ends, weights[ends], fitted.answers[ends])
        lead = _("The largest group for each of the most common predictions:")
        phrase = _("Where {rule}, the rate of {answer} was {rate} in {rows} ({share} of all)")
    groups = []
    for node, rule in zip(nodes, rule_texts(fitted, nodes, _CATEGORIES_NAMED), strict=True):
        facts = {
            "answer": answer_text(fitted, node),
            "rate": show_rate(seen[node]),
            "expected": show_rate(expected[node]),
            "rows": rows_text(fitted.observed.rows[node]),
            "share": show_share(sizes[node] / sizes[ends].sum()),
        }
        ending = _("{sentence}; expect {expected} on new rows.")
        if facts["expected"] == facts["rate"]:
            ending = _("{sentence}.")
        before, after = ending.replace("{sentence}", phrase).split("{rule}")
        groups.append(Group(node, before.format(**facts), rule, after.format(**facts)))
    positive = None if fitted.positive is None else schema.classes[fitted.positive]
    lead = lead.format(target=rate_subject_text(target, positive), rate=show_rate(overall))
    return {"lead": lead, "groups": groups} if groups else None


def _standing_out(nodes: np.ndarray, weights: np.ndarray, excess: np.ndarray) -> list[int]:
    """The groups that account for most of the spread in rates: mostly high ones, highest first.

    So neither a large ordinary group nor a few extreme rows come first.
    """
    order = np.argsort(-weights * excess**2, kind="stable")
    high = order[excess[order] > 0][:_HIGH_GROUPS]
    chosen = np.append(high, order[excess[order] < 0][: _GROUPS - len(high)])
    return list(nodes[chosen[np.argsort(-excess[chosen], kind="stable")]].tolist())


def _largest_by_answer(nodes: np.ndarray, weights: np.ndarray, answers: np.ndarray) -> list[int]:
    totals = np.bincount(answers, weights)
    commonest = np.argsort(-totals, kind="stable")[: min(_GROUPS, np.count_nonzero(totals))]
    return [int(nodes[(weights * (answers == code)).argmax()]) for code in commonest]


def segments_view(fitted: Fitted) -> dict[str, Any] | None:
    """What `gt.segments` prints."""
    if not fitted.used_columns:
        return None
    sought = positive_code_of(fitted, None)
    segments = Segments(fitted, sought, None)
    title, grid, *remarks = segments.blocks(_MOST_SEGMENTS)
    assert isinstance(grid, Grid)
    if len(segments) > _MOST_SEGMENTS:
        phrase = _(
            "These are the first {shown} of {count} groups. The Rules section lists them all."
        )
        remarks[0] = phrase.format(shown=_MOST_SEGMENTS, count=f"{len(segments):,}")
    if sought is not None and fitted.positive is None:
        phrase = _("{label} is the rarest class. To see another class, set positive (--positive).")
        remarks.append(phrase.format(label=show(fitted.schema.classes[sought])))
    return {"title": title, "grid": grid, "remarks": remarks, "chart": segments.to_svg()}


def survival_view(cards: Cards) -> dict[str, Any] | None:
    """The leaves whose curves are drawn side by side, the highest hazard first."""
    fitted = cards.fitted
    if fitted.curves is None:
        return None
    largest = sorted(fitted.ends.tolist(), key=lambda node: -fitted.sizes[node])[:_MOST_CURVES]
    nodes = sorted(largest, key=lambda node: -fitted.shown_rates.seen[node])
    about = cards.curve_remarks(nodes)
    if fitted.used_columns:
        about.append(_("The dashed line is the curve of the whole table."))
    if len(nodes) < len(fitted.ends):
        phrase = _(
            "These are the {count} largest leaves. Select any node in the tree to see its curve."
        )
        about.append(phrase.format(count=len(nodes)))
    rules = rule_texts(fitted, nodes, _CATEGORIES_NAMED)
    leaves = [(n, rule, seen_text(fitted, n)) for n, rule in zip(nodes, rules, strict=True)]
    return {"about": join_sentences(about), "leaves": leaves}


def cutoff_view(fitted: Fitted) -> dict[str, Any] | None:
    """The steps of the slider: what each cut-off does on the training rows, in words."""
    if fitted.positive is None or not fitted.used_columns or not has_two_classes(fitted):
        return None
    cutoffs = training_cutoffs(fitted, fitted.positive)
    flagged, caught, ends = cutoffs.flagged, cutoffs.caught, fitted.ends
    own = int(cutoffs.places[fitted.answers[ends] == fitted.positive].max(initial=0))
    places = np.union1d(np.linspace(0, len(flagged) - 1, _MOST_CUTOFFS).round(), [own]).astype(int)
    steps = [
        {
            "rate": show_cutoff(cutoffs.rates[at]) if at else "–",
            "flagged": show_share(flagged[at] / flagged[-1]),
            "caught": show_share(caught[at] / caught[-1]),
            "precision": show_share(caught[at] / flagged[at]) if flagged[at] else "–",
            "command": _COMMAND.format(
                f"--rate {show_number(cutoffs.rates[at])}" if at else "--share 0"
            ),
        }
        for at in places.tolist()
    ]
    on_paper = np.unique(np.linspace(1, len(steps) - 1, _CUTOFFS_PRINTED).round().astype(int))
    return {
        "steps": steps,
        "start": int(places.searchsorted(own)),
        "printed": [steps[at] for at in on_paper],
        "label": positive_text(fitted),
    }
