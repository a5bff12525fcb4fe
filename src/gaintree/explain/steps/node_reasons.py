"""Why a node split on its column, or became a leaf."""

from collections.abc import Sequence
from functools import partial

from gaintree.explain.competing_splits import CompetingSplit
from gaintree.explain.steps.figures import figure, listed, notation_for, squares_text
from gaintree.kernels.criteria import EPS
from gaintree.kernels.records import NO_GAIN
from gaintree.language import _
from gaintree.learn.growth.params import growth_params
from gaintree.learn.learners.stopping import ROUNDING
from gaintree.learn.node_search import NodeSplits
from gaintree.learn.settings import Settings
from gaintree.learn.training import MemoryTraining
from gaintree.model.column import Category
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import join_sentences, show, show_amount, show_share
from gaintree.model.text.labels import answer_text


def is_spent(candidate: CompetingSplit) -> bool:
    """Whether C4.5's penalty leaves a number no gain."""
    return candidate.is_threshold and candidate.gain - candidate.penalty < EPS


def averaged_gains(found: NodeSplits) -> tuple[float, ...]:
    """The gains, less their penalties, whose average a C4.5 split must reach.

    Columns with too many values are left out, and so are numbers whose penalty leaves no gain.
    """
    gains = (found.splits["gain"] - found.splits["penalty"]) / found.node.weight
    is_counted = (found.splits["gain"] > NO_GAIN) & (found.columns["is_many_valued"] == 0)
    is_counted &= (found.columns["is_categorical"] != 0) | (gains >= EPS)
    return tuple(gains[is_counted].clip(0).tolist())


def stop_before_search(training: MemoryTraining, errors: float, weight: float, depth: int) -> str:
    """Empty if the node may be split."""
    settings, schema = training.settings, training.dataset.schema
    rule = growth_params(schema, settings)[0]
    if errors <= rule.min_errors:
        return schema.target_kind.words().no_split_needed
    if settings.options["max_depth"] is not None and depth >= settings.options["max_depth"]:
        return _("The limit max_depth={limit} is reached").format(
            limit=settings.options["max_depth"]
        )
    if rule.min_split - weight > EPS:
        return _("A node needs at least {limit} rows to split").format(limit=int(rule.min_split))
    return ""


def stop_after_search(
    candidates: Sequence[CompetingSplit],
    averaged: Sequence[float],
    settings: Settings,
    is_root: bool,
    share: float,
) -> str:
    """`averaged` is from `averaged_gains`, and `share` is the node's part of the table's weight."""
    has_average, options = settings.learner.needs_average_gain, settings.options
    forced = options["first_split"]
    if is_root and forced is not None and all(c.column != forced for c in candidates):
        return _("The first_split column cannot divide the rows")
    if not candidates:
        if settings.learner.limits_two_branches or options["min_samples_leaf"] > 1:
            phrase = _("No useful split leaves enough rows in its branches (at least {limit})")
            return phrase.format(limit=show_amount(options["min_samples_leaf"]))
        if options["monotone"]:
            return _("No split that satisfies the monotone constraint separates these rows")
        return _("No column separates these rows")
    if has_average and not averaged and not all(map(is_spent, candidates)):
        return _(
            "C4.5 needs an average gain to choose a split, but no column qualifies for that average"
        )
    best = candidates[0]
    if has_average and (best.score or 0.0) <= EPS:
        return _("No eligible column has any gain")
    facts = {"column": show(best.column), "gain": figure(best.gain, settings)}
    if best.gain < options["min_gain"] * (1 - ROUNDING):
        phrase = _("The best split, on {column}, gains {gain}, which is below min_gain={limit}")
        return phrase.format(**facts, limit=options["min_gain"])
    if best.gain * share < options["min_impurity_decrease"] * (1 - ROUNDING):
        return _(
            "The best split, on {column}, gains {gain} on {share} of the rows, or {product} in "
            "all, which is below min_impurity_decrease={limit}"
        ).format(
            **facts,
            share=show_share(share),
            product=figure(best.gain * share, settings),
            limit=options["min_impurity_decrease"],
        )
    if options["max_leaves"] is None:
        return _("No split here satisfies the monotone constraint")
    return _("This split would exceed the limit max_leaves={limit}").format(
        limit=options["max_leaves"]
    )


def why_pre_pruned(candidates: Sequence[CompetingSplit]) -> str:
    return _("The best split, on {column}, does no better on the validation table").format(
        column=show(candidates[0].column)
    )


def why_leaf(why: str, grown: Fitted, node: int, counts: dict[Category, float]) -> str:
    first, second = sorted([*counts.values(), 0.0, 0.0], reverse=True)[:2]
    if not counts:
        phrase = _("{why}, so this is a leaf that predicts the mean, {answer}.")
    elif second <= EPS:
        phrase = _("{why}, so this is a leaf: {answer}.")
    elif first - second >= EPS:
        phrase = _("{why}, so this is a leaf with the majority class: {answer}.")
    elif grown.answers[node] == grown.named_positive:
        phrase = _(
            "{why}, so this is a leaf. The most frequent classes tie, so the positive class is "
            "chosen: {answer}."
        )
    else:
        phrase = _(
            "{why}, so this is a leaf. The most frequent classes tie, so the first of them is "
            "chosen: {answer}."
        )
    return phrase.format(why=why, answer=answer_text(grown, node))


def _tied_with(winner: CompetingSplit, candidates: Sequence[CompetingSplit]) -> list[str]:
    score = winner.score or 0.0
    rivals = (c for c in candidates if c is not winner and c.score is not None)
    return [c.column for c in rivals if abs((c.score or 0.0) - score) <= 1e-9 * score]


def about_ties(winner: CompetingSplit, candidates: Sequence[CompetingSplit]) -> list[str]:
    phrase = _("{column} ties with {columns}, and is chosen because it comes first in the table.")
    tied = _tied_with(winner, candidates)
    return [phrase.format(column=show(winner.column), columns=listed(tied))] if tied else []


def why_chosen(
    name: str,
    candidates: Sequence[CompetingSplit],
    averaged: Sequence[float],
    settings: Settings,
    is_root: bool,
) -> str:
    column, number = show(name), partial(figure, settings=settings)
    winner = next(candidate for candidate in candidates if candidate.column == name)
    if is_root and settings.options["first_split"] is not None:
        reason = _("Split on {column}, because first_split names it.").format(column=column)
        if winner.score and (tied := _tied_with(winner, candidates)):
            return join_sentences(
                [reason, _("That column ties with {columns}.").format(columns=listed(tied))]
            )
        return reason
    if len(candidates) == 1:
        return _("Split on {column}, the only column that can divide these rows.").format(
            column=column
        )
    notation = notation_for(settings)
    facts = {"column": column, "value": number(winner.score or 0.0), "impurity": notation.name}
    if settings.learner.needs_average_gain:
        phrase = _(
            "The average gain is {average}. Among the columns with at least that gain, {column} "
            "has the highest gain ratio, {value}, so the node splits on {column}."
        )
        facts["average"] = number(sum(averaged) / len(averaged))
    elif notation.is_summed:
        phrase = _("Split on {column}, which leaves the lowest {impurity}, {value}.")
        errors = sum(branch.weight * branch.impurity for branch in winner.branches)
        facts |= {"impurity": _("sum of squares"), "value": squares_text(errors)}
    elif notation.criterion == "gini" and not any(c.set_aside for c in candidates):
        phrase = _("Split on {column}, which leaves the lowest {impurity}, {value}.")
        facts["value"] = number(winner.weighted_impurity)
    elif notation.criterion == "gini":
        phrase = _("Split on {column}, which lowers the Gini index most, by {value}.")
    elif settings.options["criterion"] == "gain_ratio":
        phrase = _("Split on {column}, which has the highest gain ratio, {value}.")
    else:
        phrase = _("Split on {column}, which has the highest gain, {value}.")
    sentences = [phrase.format(**facts), *about_ties(winner, candidates)]
    if not winner.gain:
        sentences.append(
            _(
                "No column has any gain on its own, but a combination of columns may, so the tree "
                "keeps growing."
            )
        )
    return join_sentences(sentences)
