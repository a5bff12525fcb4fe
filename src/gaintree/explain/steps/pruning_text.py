"""The decisions of pruning, each with the figures that it rests on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np

from gaintree.document import BLANK, Block, Grid
from gaintree.explain.steps.figures import (
    blank_grid,
    count_in_formula,
    figure,
    listed,
    notation_for,
    significant,
)
from gaintree.explain.steps.growth_trace import Step
from gaintree.explain.steps.pruning_trace import Trial
from gaintree.kernels.c45_pruning import RAISING_SLACK
from gaintree.kernels.impurity import pessimistic_costs
from gaintree.language import N_, _, pgettext
from gaintree.learn.growth.params import criterion_for
from gaintree.learn.learners.cart.reduced_error import ValidationPruning
from gaintree.learn.pruning.cost_complexity import WeakestLinks, survivors, weakest_links
from gaintree.learn.settings import Settings
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import join_sentences, show, show_amount, show_share
from gaintree.model.subtree_sums import sum_over_leaves
from gaintree.model.text.labels import answer_text
from gaintree.model.tree import Tree

_DECISIONS = {
    "keep": N_("keep"),
    "leaf": N_("prune to a leaf"),
    "raise": N_("raise the largest branch"),
    "collapse": N_("collapse"),
}
_MAX_ROUNDS, _MAX_SPLITS_COMPARED = 40, 10

# The rules of each method, which the solution and the exercise both state.
_PRE_PRUNING = N_(
    "Pre-pruning makes a split only if it improves the whole tree's {measure} on the validation "
    "table; on a tie, the split is not made. A tree with a single leaf scores {score}."
)
_POST_PRUNING = N_(
    "Post-pruning starts from the deepest splits, and replaces a split with a leaf only if that "
    "improves the whole tree's {measure} on the validation table; on a tie, the split is kept. The "
    "unpruned tree scores {score}."
)
_COLLAPSING = N_(
    "First, any subtree that makes at least as many training errors as a single leaf is collapsed "
    "into a leaf:"
)
_ESTIMATING = N_(
    "A leaf with E errors in N rows is expected to make N × U errors on new rows. U is the upper "
    "limit of its error rate at confidence CF = {confidence}: 1 - CF^(1/N) if E is 0, and "
    "otherwise Wilson's limit for (E + 0.5) / N. The estimate for each node, if it were a leaf:"
)
_THREE_WAYS = N_(
    "From the leaves up, the errors at each split are estimated for three choices: keep the "
    "subtree (the sum over its leaves); replace it with a single leaf; or raise its largest branch "
    "to take its place and all its rows. A simpler choice wins unless its estimate is more than "
    "{slack} higher:"
)
_COSTS = N_(
    "A node's cost C(t), as a leaf, is its {impurity} times its share of all rows. A "
    "subtree's cost is the sum over its leaves."
)
_WEAKEST_LINK = N_(
    "Replacing a split t with a leaf adds a cost of g(t) = (C(t) - its subtree's cost) / (its "
    "subtree's leaves - 1) for each leaf removed. The split with the smallest g(t) is pruned "
    "first, and that g(t) is the alpha at which the smaller tree becomes the best. This gives a "
    "sequence of trees:"
)
_AT_ALPHA = N_(
    "Now alpha = {alpha} is added to the cost of each leaf. From the leaves up, a split is kept "
    "only if its subtree costs less than a single leaf:"
)


@dataclass(frozen=True, eq=False)
class PruningSheet:
    grown: Fitted
    settings: Settings
    steps: Sequence[Step]
    alpha: float
    validated: tuple[np.ndarray, np.ndarray] | None
    judged: ValidationPruning | None
    trials: Mapping[int, Trial]

    def blocks(self) -> Iterator[Block]:
        """The section on pruning. Empty if there is nothing to tell."""
        if self.settings.learner.pruning == "pessimistic":
            yield from self._pessimistic()
        elif self.judged:
            yield from self._on_validation(self.judged)
        else:
            yield from self._cost_complexity()
        if self.settings.options["monotone"]:
            yield _(
                "Finally, leaves are merged or their values are averaged until the tree satisfies "
                "the monotone constraint."
            )

    def questions(self, n_splits: int) -> Iterator[Block]:
        """The section as an exercise, with blank tables that have room for `n_splits` splits."""
        options, split = self.settings.options, [_("node"), _("splits on")]
        choices = [*split, _("as a subtree"), _("as a leaf")]
        if self.settings.learner.pruning == "pessimistic":
            yield _(_COLLAPSING)
            yield blank_grid([*choices, _("decision")], n_splits)
            if options["prune"]:
                yield _(_ESTIMATING).format(confidence=options["confidence"])
                yield blank_grid([_("node"), "N", "E", "U", "N × U"], 3 * n_splits)
                yield _(_THREE_WAYS).format(slack=RAISING_SLACK)
                yield blank_grid([*choices, pgettext("subtree", "raised"), _("decision")], n_splits)
        elif self.judged:
            yield self._validation_rule(BLANK)
            yield _("The decisions, in order:")
            yield blank_grid([*split, _("with the split"), _("as a leaf"), _("decision")], n_splits)
            yield _("The pruned tree scores {score}.").format(score=BLANK)
        else:
            yield _(_COSTS).format(impurity=notation_for(self.settings).name)
            yield blank_grid([_("node"), "C(t)"], n_splits)
            yield _(_WEAKEST_LINK)
            yield blank_grid(_sequence_header(), n_splits + 1)
            if self.alpha:
                yield _(_AT_ALPHA).format(alpha=self.alpha)
                yield blank_grid([*choices, _("decision")], n_splits)

    def at_node(self, step: Step) -> Iterator[Block]:
        """Pre-pruning decides as the tree grows."""
        if self.settings.options["pruning"] != "pre" or not (trial := self.trials.get(step.node)):
            return
        answers = [f"{test} -> {answer}" for test, answer in trial.answers]
        yield _(
            "A split on {column} would predict: {answers}. On the validation table, the tree "
            "scores:"
        ).format(column=show(trial.column), answers=listed(answers, str))
        yield self._trial(step.node, trial)

    def _bottom_up(self) -> list[Step]:
        judged = (step for step in self.steps if step.pruning)
        return sorted(judged, key=lambda step: (-len(step.path), step.node))

    def _score(self, loss: float) -> str:
        assert self.judged
        score, weight = self.judged.score(loss), self.judged.weight
        if notation_for(self.settings).is_summed:
            return f"{significant(loss)}/{show_amount(weight)} = {significant(score)}"
        return f"{show_amount(max(weight - loss, 0))}/{show_amount(weight)} = {show_share(score)}"

    def _measure(self) -> str:
        return self.grown.target_kind.words().validation_metric

    def _trial(self, node: int, trial: Trial) -> Grid:
        as_leaf = _("as a leaf that predicts {answer}").format(answer=answer_text(self.grown, node))
        header = ["", self._measure()]
        with_split, without = map(self._score, trial.losses)
        rows = [[_("with the split"), with_split], [as_leaf, without]]
        if trial.right:
            header.append(_("rows predicted correctly"))
            for row, ids in zip(rows, trial.right, strict=True):
                row.append("{" + ", ".join(map(show, ids)) + "}")
        return Grid(header, rows, (0, 2))

    def _validation_rule(self, first_score: str) -> str:
        phrase = _(_PRE_PRUNING) if self.settings.options["pruning"] == "pre" else _(_POST_PRUNING)
        sentences = [phrase.format(measure=self._measure(), score=first_score)]
        if self.settings.keeps_root:
            sentences.append(_("The split that first_split asks for is always kept."))
        return join_sentences(sentences)

    def _on_validation(self, judged: ValidationPruning) -> Iterator[Block]:
        is_pre = self.settings.options["pruning"] == "pre"
        yield self._validation_rule(self._score(judged.first_loss))
        steps, rows = self._bottom_up(), []
        for step in sorted(steps, key=lambda step: step.node) if is_pre else steps:
            assert step.pruning
            trial, outcome = self.trials[step.node], step.pruning.outcome
            if trial.right and not is_pre:
                phrase = _("Node {node}, which splits on {column}:")
                yield phrase.format(node=step.node, column=show(trial.column))
                yield self._trial(step.node, trial)
            made = pgettext("decision", "split") if outcome == "keep" else _("do not split")
            decision = made if is_pre else _(_DECISIONS[outcome])
            rows.append(
                [str(step.node), show(trial.column), *map(self._score, trial.losses), decision]
            )
        if rows:
            yield _("The decisions, in order:")
            header = [_("node"), _("splits on"), _("with the split"), _("as a leaf"), _("decision")]
            yield Grid(header, rows, (1, 4))
        yield _("The pruned tree scores {score}.").format(score=self._score(judged.last_loss))

    def _pessimistic(self) -> Iterator[Block]:
        options, judged = self.settings.options, self._bottom_up()
        outcomes = {step.node: step.pruning.outcome for step in judged if step.pruning}
        if collapsed := [step for step in judged if outcomes[step.node] == "collapse"]:
            yield _(_COLLAPSING)
            yield self._verdicts(collapsed)
        if compared := [step for step in judged if outcomes[step.node] != "collapse"]:
            yield _(_ESTIMATING).format(confidence=options["confidence"])
            yield self._estimates(compared)
            yield _(_THREE_WAYS).format(slack=RAISING_SLACK)
            yield self._verdicts(compared)
            if "raise" in outcomes.values():
                yield _(
                    "Raising replaces a node with the subtree of its largest branch. That subtree "
                    "receives all the node's rows and is pruned again, so the table shows its "
                    "nodes' errors from that second pass."
                )
        if options["max_leaves"] is not None:
            yield _(
                "Finally, only the best splits that fit within max_leaves={limit} are kept."
            ).format(limit=options["max_leaves"])

    def _estimates(self, compared: list[Step]) -> Grid:
        nodes = sorted({node for step in compared for node in (step.node, *step.children)})
        outcomes = self.grown.outcomes
        weights, errors = outcomes.weight[nodes], outcomes.errors[nodes]
        estimates = pessimistic_costs(weights, errors, self.settings.options["confidence"])
        rows = [
            [str(node), show_amount(n), show_amount(e), f"{estimate / n:.4f}", f"{estimate:.2f}"]
            for node, n, e, estimate in zip(nodes, weights, errors, estimates, strict=True)
        ]
        return Grid([_("node"), "N", "E", "U", "N × U"], rows, ())

    def _cost_complexity(self) -> Iterator[Block]:
        tree, settings = self.grown.tree, self.settings
        is_whole = self.steps[0].node == 0 and tree.n_nodes > 1
        if not (self.alpha or (is_whole and not settings.learner.is_multiway)):
            return
        yield _(_COSTS).format(impurity=notation_for(settings).name)
        if is_whole:
            yield from _alpha_sequence(tree, settings, self.alpha, self.steps)
        if self.validated:
            yield from self._alphas_tried(*self.validated)
        if not self.alpha:
            yield _("Nothing is pruned here, since no ccp_alpha (--ccp-alpha) is given.")
        elif compared := self._bottom_up():
            yield _(_AT_ALPHA).format(alpha=self.alpha)
            yield self._verdicts(compared)

    def _alphas_tried(self, alphas: np.ndarray, errors: np.ndarray) -> Iterator[Block]:
        yield _(
            "In cross-validation, trees grown without some of the rows were pruned at each alpha, "
            "and tested on those held-out rows. The highest alpha with the lowest error is chosen, "
            "{alpha}:"
        ).format(alpha=self.alpha)
        rows = []
        for error, run in groupby(zip(errors, alphas, strict=True), lambda p: significant(p[0])):
            tried = [f"{alpha:.3g}" for _error, alpha in run]
            rows.append([tried[0], tried[-1], error])
        is_summed = notation_for(self.settings).is_summed
        measure = _("sum of squares") if is_summed else pgettext("held out", "errors")
        yield Grid(
            [_("lowest alpha"), pgettext("range of alphas", "highest alpha"), measure], rows, ()
        )

    def _verdicts(self, steps: list[Step]) -> Grid:
        counts_errors, rows = self.settings.learner.pruning == "pessimistic", []
        for step in steps:
            assert step.pruning and step.chosen is not None
            outcome, *amounts = step.pruning
            numbers = [
                f"{amount:.2f}" if counts_errors else figure(amount, self.settings)
                for amount in amounts
                if isinstance(amount, float)
            ]
            rows.append([str(step.node), show(step.chosen), *numbers, _(_DECISIONS[outcome])])
        choices = (_("as a subtree"), _("as a leaf"), pgettext("subtree", "raised"))[: len(numbers)]
        header = [_("node"), _("splits on"), *choices, _("decision")]
        return Grid(header, rows, (1, len(header) - 1))


def _alpha_sequence(
    tree: Tree, settings: Settings, alpha: float, steps: Sequence[Step]
) -> Iterator[Block]:
    """Cost-complexity pruning as a sequence: the weakest link at each round, and its alpha."""
    number, weight = partial(figure, settings=settings), float(tree.outcomes.weight[0])
    costs = tree.outcomes.costs(criterion_for(settings))
    links, costs = weakest_links(tree, costs, settings.keeps_root), costs / weight
    rows = [
        [
            str(step.node),
            f"{number(step.impurity)} × {count_in_formula(step.weight)}/{count_in_formula(weight)}"
            f" = {number(costs[step.node])}",
        ]
        for step in sorted(steps, key=lambda step: step.node)
        if step.impurity
    ]
    yield Grid([_("node"), "C(t)"], rows, ())
    if len(links.nodes) == 1:
        return
    yield _(_WEAKEST_LINK)
    used = int(np.searchsorted(links.alphas, alpha * (1 + 1e-12), "right")) - 1 if alpha else -1
    rows = [["T0", "", "", "0", str(links.leaves[0]), number(links.impurities[0])]]
    first = max(len(links.nodes) - _MAX_ROUNDS, 1)
    rows += [["...", *[""] * 5]] * (first > 1)
    for place in range(first, len(links.nodes)):
        own, n_leaves = costs[links.nodes[place]], links.leaves[place - 1] - links.leaves[place] + 1
        below = own - (links.impurities[place] - links.impurities[place - 1])
        below = below if below > 1e-9 * own else 0.0
        rows.append(
            [
                f"T{place}",
                str(links.nodes[place]),
                f"({number(own)} - {number(below)}) / ({n_leaves} - 1)",
                number(links.alphas[place]),
                str(links.leaves[place]),
                number(links.impurities[place]),
            ]
        )
    chosen = pgettext("steps", "chosen")
    rows = [[*row, chosen * (row[0] == f"T{used}")] for row in rows]
    yield Grid([*_sequence_header(), ""], rows, (0, 6))
    if 1 < np.count_nonzero(tree.n_children) <= _MAX_SPLITS_COMPARED:
        yield _("In each of those trees, the g(t) of every split:")
        yield _every_link(tree, costs, links, settings)


def _sequence_header() -> list[str]:
    sizes = pgettext("count of", "leaves"), pgettext("of a tree", "cost")
    return [pgettext("sequence", "tree"), _("node pruned"), "g(t)", _("alpha"), *sizes]


def _every_link(tree: Tree, costs: np.ndarray, links: WeakestLinks, settings: Settings) -> Grid:
    is_split, rows = tree.n_children > 0, []
    splits = is_split.nonzero()[0].tolist()
    for place, weakest in enumerate(links.nodes[1:]):
        saved = costs - sum_over_leaves(tree, costs, is_split)
        n_leaves = sum_over_leaves(tree, np.ones(tree.n_nodes), is_split)
        is_live = is_split & survivors(tree, is_split)
        prices = (
            figure(max(saved[node], 0) / (n_leaves[node] - 1), settings) if is_live[node] else ""
            for node in splits
        )
        rows.append([f"T{place}", *prices])
        is_split[weakest] = False
    return Grid([pgettext("sequence", "tree"), *(f"g({node})" for node in splits)], rows)
