"""A tree's growth and pruning as a worked solution."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from gaintree.document import Block, Grid, Heading, ListDocument, Listing
from gaintree.errors import GaintreeError, held_notices
from gaintree.explain.steps.growth_trace import Step, figure, kind_of, work_node
from gaintree.explain.steps.node_text import Worksheet, rows_text
from gaintree.explain.steps.phrases import say
from gaintree.explain.steps.pruning_trace import trace_pruning
from gaintree.kernels.c45_pruning import RAISING_SLACK
from gaintree.learn.context import training_on
from gaintree.learn.fitting import fit_dataset
from gaintree.learn.reshaping import rows_at
from gaintree.learn.settings import Settings
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.labels import answer_text, branch_texts
from gaintree.model.learners import LEARNERS
from gaintree.model.tree import Tree
from gaintree.model.wording import Language, show, show_amount
from gaintree.options.checks import one_of, whole_number
from gaintree.predict import Router

_NODES_BY_DEFAULT, _MAX_TREE_LINES = 40, 80


@dataclass(frozen=True, repr=False, eq=False)
class Steps(ListDocument[Step]):
    """The worked nodes of the grown tree, each before its branches."""

    entries: tuple[Step, ...]
    n_nodes: int
    """Of the grown tree, worked here or not."""
    final: Fitted
    settings: Settings
    alpha: float
    lang: Language

    def to_dicts(self) -> list[dict[str, Any]]:
        """One record per worked node, with its candidates in the table's order."""
        return [step.to_dict(self.final.schema.index_of) for step in self.entries]

    def blocks(self) -> Iterator[Block]:
        schema, sheet = self.final.schema, Worksheet(self.final.schema, self.settings, self.lang)
        learner, target = self.settings.learner.title, show(schema.target.name)
        yield Heading(say(self.lang, "title", learner=learner, target=target), 1)
        yield self._introduction(sheet.has_ratio)
        if len(self) < self.n_nodes:
            yield say(self.lang, "about part", total=f"{self.n_nodes:,}", shown=f"{len(self):,}")
        for step in self.entries:
            yield from sheet.blocks(step)
        if pruning := list(self._pruning()):
            yield Heading(say(self.lang, "pruning"), 2)
            yield from pruning
        if self.entries[0].node == 0:
            yield Heading(say(self.lang, "result"), 2)
            yield Listing(list(self._tree_lines()))

    def _introduction(self, has_ratio: bool) -> str:
        kinds = {"entropy": "gain", "gini": "gini", "squared_error": "variance"}
        topics = [kinds[kind_of(self.settings)], *["ratio"] * has_ratio]
        if any(candidate.penalty for step in self.entries for candidate in step.candidates):
            topics.append("penalty")
        if any(show_amount(step.rows) != show_amount(step.weight) for step in self.entries):
            topics.append("weights")
        if any("." in show_amount(step.rows) for step in self.entries):
            topics.append("fractions")
        sentences = (say(self.lang, f"about {topic}") for topic in (*topics, "rounding"))
        return say(self.lang, "space").join(sentences)

    def _pruning(self) -> Iterator[Block]:
        tell, settings = partial(say, self.lang), self.settings
        judged = sorted((step for step in self.entries if step.pruning), key=lambda s: -len(s.path))
        outcomes = {step.node: step.pruning.outcome for step in judged if step.pruning}
        if collapsed := [step for step in judged if outcomes[step.node] == "collapse"]:
            yield tell("about collapse")
            yield self._verdicts(collapsed)
        if compared := [step for step in judged if outcomes[step.node] != "collapse"]:
            if settings.learner.pruning == "pessimistic":
                yield tell(
                    "about c45", confidence=settings.options["confidence"], slack=RAISING_SLACK
                )
            else:
                yield tell(
                    "about cart", impurity=tell(settings.options["criterion"]), alpha=self.alpha
                )
            yield self._verdicts(compared)
            if "raise" in outcomes.values():
                yield tell("about raising")
        if settings.learner.pruning == "pessimistic" and settings.options["max_leaves"] is not None:
            yield tell("about limit", limit=settings.options["max_leaves"])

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
            decision = say(self.lang, f"outcome {outcome}")
            rows.append([str(step.node), show(step.chosen), *numbers, decision])
        choices = ("as subtree", "as leaf", "raised")[: len(numbers)]
        header = [say(self.lang, key) for key in ("node number", "test", *choices, "decision")]
        return Grid(header, rows, (1, len(header) - 1))

    def _tree_lines(self) -> Iterator[str]:
        final, lang, tree = self.final, self.lang, self.final.shape
        assert isinstance(tree, Tree)
        deepest = _levels_within(tree, _MAX_TREE_LINES) - 1 or 1
        tests, walk = {0: say(lang, "always")}, tree.walk(deepest)
        for node, depth in islice(walk, _MAX_TREE_LINES):
            line = "|   " * (depth - 1) + tests.pop(node)
            if not tree.n_children[node]:
                rows = rows_text(final.outcomes.rows[node], lang)
                yield say(lang, "answer", test=line, answer=answer_text(final, node), rows=rows)
            elif depth == deepest:
                yield f"{line} ..."
            else:
                tests.update(zip(tree.children(node), branch_texts(final, node, lang), strict=True))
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
    one_of("lang", lang, ("en", "zh"))
    for name, value, least in (("levels", levels, 1), ("node", node, 0)):
        if value is not None:
            whole_number(least)(name, value)


def steps_of(
    dataset: Dataset,
    settings: Settings,
    lang: Language = "en",
    levels: int | None = None,
    node: int | None = None,
) -> Steps:
    final = fit_dataset(dataset, settings)
    with held_notices(), training_on(dataset, settings) as training:  # the fit has given them
        tree, verdict_at, alpha = trace_pruning(training, final)
        grown = Fitted(dataset.schema, tree, settings.learner)
        steps = tuple(
            work_node(training, grown, number, rows, verdict_at(number), lang)
            for number, rows in rows_at(Router(tree), training, _wanted(tree, levels, node))
        )
    return Steps(steps, tree.n_nodes, final, settings, alpha, lang)


def _wanted(tree: Tree, levels: int | None, node: int | None) -> list[int]:
    if node is not None and node >= tree.n_nodes:
        raise GaintreeError(f"The grown tree has nodes 0 to {tree.n_nodes - 1:,}, and no {node:,}.")
    if levels is None:
        levels = _levels_within(tree, _NODES_BY_DEFAULT) if node is None else 1
    wanted, generation = [], [int(node or 0)]
    for _ in range(min(levels, tree.depth + 1)):
        wanted += generation
        generation = [child for parent in generation for child in tree.children(parent)]
    return wanted
