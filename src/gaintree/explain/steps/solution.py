"""A tree's growth and pruning as a worked solution."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from gaintree.document import Block, Grid, Heading, ListDocument, Listing
from gaintree.errors import GaintreeError, held_notices
from gaintree.explain.steps.growth_trace import Step, figure, impurity_name, kind_of, work_node
from gaintree.explain.steps.node_text import Worksheet, samples_text
from gaintree.explain.steps.pruning_trace import trace_pruning
from gaintree.kernels.c45_pruning import RAISING_SLACK
from gaintree.language import ENGLISH, N_, _, languages, pgettext, speaking
from gaintree.learn.context import training_on
from gaintree.learn.fitting import fit_dataset
from gaintree.learn.reshaping import rows_at
from gaintree.learn.settings import Settings
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.labels import answer_text, branch_texts
from gaintree.model.learners import LEARNERS
from gaintree.model.tree import Tree
from gaintree.model.wording import join_sentences, show, show_amount
from gaintree.options.checks import one_of, whole_number
from gaintree.predict import Router

_NODES_BY_DEFAULT, _MAX_TREE_LINES = 40, 80
_ABOUT_IMPURITY = {
    "entropy": N_(
        "D stands for the rows at a node and H(D) for their entropy, in bits. H(D | "
        "A) is the weighted entropy left after splitting on column A, and the "
        "information gain is the drop from one to the other."
    ),
    "gini": N_(
        "D stands for the rows at a node and Gini(D) for their Gini index. Gini(D | "
        "A) is the weighted Gini index after the best two-way split on column A, and "
        "the gain is the drop from one to the other."
    ),
    "squared_error": N_(
        "D stands for the rows at a node and Var(D) for the variance of their "
        "targets. Var(D | A) is the weighted variance after the best two-way split on "
        "column A, and the gain is the drop from one to the other."
    ),
}
_DECISIONS = {
    "keep": N_("keep"),
    "leaf": N_("prune to a leaf"),
    "raise": N_("raise the largest branch"),
    "collapse": N_("collapse"),
}


@dataclass(frozen=True, repr=False, eq=False)
class Steps(ListDocument[Step]):
    """The worked nodes of the grown tree, each before its branches."""

    entries: tuple[Step, ...]
    n_nodes: int
    """Of the grown tree, worked here or not."""
    final: Fitted
    settings: Settings
    alpha: float
    lang: str

    def to_dicts(self) -> list[dict[str, Any]]:
        """One record per worked node, with its candidates in the table's order."""
        return [step.to_dict(self.final.schema.index_of) for step in self.entries]

    def blocks(self) -> list[Block]:
        with speaking(self.lang):
            return list(self._blocks())

    def _blocks(self) -> Iterator[Block]:
        schema, sheet = self.final.schema, Worksheet(self.final.schema, self.settings)
        learner, target = self.settings.learner.title, show(schema.target.name)
        yield Heading(
            _("{learner}, step by step: predicting {target}").format(
                learner=learner, target=target
            ),
            1,
        )
        yield self._introduction(sheet.has_ratio)
        if len(self) < self.n_nodes:
            yield _(
                "This page works {shown} of the {total} nodes in the grown tree. For more, "
                "give a number of levels (--levels) or one node (--node)."
            ).format(total=f"{self.n_nodes:,}", shown=f"{len(self):,}")
        for step in self.entries:
            yield from sheet.blocks(step)
        if pruning := list(self._pruning()):
            yield Heading(_("Pruning"), 2)
            yield from pruning
        if self.entries[0].node == 0:
            yield Heading(_("The finished tree"), 2)
            yield Listing(list(self._tree_lines()))

    def _introduction(self, has_ratio: bool) -> str:
        sentences = [_(_ABOUT_IMPURITY[kind_of(self.settings)])]
        if has_ratio:
            sentences.append(
                _(
                    "The gain ratio divides the gain by the split information, which is the "
                    "entropy of the branch sizes."
                )
            )
        if any(candidate.penalty for step in self.entries for candidate in step.candidates):
            sentences.append(
                _(
                    "A number pays a penalty of log2(cuts tried) / rows, which is taken from its "
                    "gain before it is compared."
                )
            )
        if any(show_amount(step.rows) != show_amount(step.weight) for step in self.entries):
            sentences.append(_("Counts are sums of row weights."))
        if any("." in show_amount(step.rows) for step in self.entries):
            sentences.append(
                _(
                    "A row with a missing value goes down every branch in proportion to the known "
                    "rows, so some counts are fractions."
                )
            )
        return join_sentences([*sentences, _("Numbers are rounded only for display.")])

    def _pruning(self) -> Iterator[Block]:
        settings = self.settings
        judged = sorted((step for step in self.entries if step.pruning), key=lambda s: -len(s.path))
        outcomes = {step.node: step.pruning.outcome for step in judged if step.pruning}
        if collapsed := [step for step in judged if outcomes[step.node] == "collapse"]:
            yield _(
                "First, a subtree that makes no fewer training errors than one leaf is collapsed:"
            )
            yield self._verdicts(collapsed)
        if compared := [step for step in judged if outcomes[step.node] != "collapse"]:
            if settings.learner.pruning == "pessimistic":
                yield _(
                    "From the leaves up, each split's errors on new rows are estimated "
                    "pessimistically (confidence {confidence}) in three ways: with its subtree "
                    "kept, as one leaf, and with its largest branch raised to take its place. A "
                    "simpler choice wins unless it is more than {slack} worse:"
                ).format(confidence=settings.options["confidence"], slack=RAISING_SLACK)
            else:
                yield _(
                    "A subtree costs the {impurity} of its leaves, each weighted by its share of "
                    "all rows, plus alpha = {alpha} per leaf. From the leaves up, a split is kept "
                    "only if it costs less than one leaf:"
                ).format(impurity=impurity_name(settings), alpha=self.alpha)
            yield self._verdicts(compared)
            if "raise" in outcomes.values():
                yield _(
                    "A raised subtree is pruned again with all the rows that then reach it. For "
                    "its nodes, the table shows that last comparison."
                )
        if settings.learner.pruning == "pessimistic" and settings.options["max_leaves"] is not None:
            yield _(
                "Last, only the best splits that fit within max_leaves={limit} are kept."
            ).format(limit=settings.options["max_leaves"])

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
            decision = _(_DECISIONS[outcome])
            rows.append([str(step.node), show(step.chosen), *numbers, decision])
        choices = (_("as a subtree"), _("as a leaf"), pgettext("subtree", "raised"))[: len(numbers)]
        header = [_("node"), _("splits on"), *choices, _("decision")]
        return Grid(header, rows, (1, len(header) - 1))

    def _tree_lines(self) -> Iterator[str]:
        final, tree = self.final, self.final.shape
        assert isinstance(tree, Tree)
        deepest = _levels_within(tree, _MAX_TREE_LINES) - 1 or 1
        tests, walk = {0: pgettext("all rows", "always")}, tree.walk(deepest)
        for node, depth in islice(walk, _MAX_TREE_LINES):
            line = "|   " * (depth - 1) + tests.pop(node)
            if not tree.n_children[node]:
                rows = samples_text(final.outcomes.rows[node])
                yield _("{test} -> {answer} ({rows})").format(
                    test=line, answer=answer_text(final, node), rows=rows
                )
            elif depth == deepest:
                yield f"{line} ..."
            else:
                tests.update(zip(tree.children(node), branch_texts(final, node), strict=True))
                yield from [line] * bool(depth)
        if next(walk, None):
            yield "..."


def _levels_within(tree: Tree, n_nodes: int) -> int:
    return sum(generation.stop <= n_nodes for generation in tree.generations)


def check_choices(algorithm: str, lang: str, levels: Any, node: Any) -> None:
    *others, last = (name for name, learner in LEARNERS.items() if learner.has_steps)
    if algorithm not in (*others, last):
        raise GaintreeError(
            f"steps works through {', '.join(others)} or {last}; got {algorithm!r}."
        )
    one_of("lang", lang, languages())
    for name, value, least in (("levels", levels, 1), ("node", node, 0)):
        if value is not None:
            whole_number(least)(name, value)


def steps_of(
    dataset: Dataset,
    settings: Settings,
    lang: str = ENGLISH,
    levels: int | None = None,
    node: int | None = None,
) -> Steps:
    final = fit_dataset(dataset, settings)
    with held_notices(), training_on(dataset, settings) as training:  # the fit has given them
        tree, verdict_at, alpha = trace_pruning(training, final)
        grown = Fitted(dataset.schema, tree, settings.learner)
        with speaking(lang):
            steps = tuple(
                work_node(training, grown, number, rows, verdict_at(number))
                for number, rows in rows_at(Router(tree), training, _wanted(tree, levels, node))
            )
    return Steps(steps, tree.n_nodes, final, settings, alpha, lang)


def _wanted(tree: Tree, levels: int | None, node: int | None) -> list[int]:
    if node is not None and node >= tree.n_nodes:
        raise GaintreeError(f"The grown tree has nodes 0 to {tree.n_nodes - 1:,}, and no {node:,}.")
    if levels is None:
        levels = _levels_within(tree, _NODES_BY_DEFAULT) if node is None else 1
    wanted, generation = [], [int(node or 0)]
    for _level in range(min(levels, tree.depth + 1)):
        wanted += generation
        generation = [child for parent in generation for child in tree.children(parent)]
    return wanted
