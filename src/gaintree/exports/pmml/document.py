"""The document: one TreeModel. A rule list is a tree of depth 1, whose first true child answers."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.exports.pmml.blend import Blend, blend_of
from gaintree.exports.pmml.conditions import Conditions
from gaintree.exports.pmml.inputs import Input
from gaintree.exports.pmml.markup import LARGEST, Fields, element, escaped, number, ref
from gaintree.exports.predicates import Fork, fork_at
from gaintree.exports.spellings import category_texts
from gaintree.exports.text import heading
from gaintree.language import _
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.formatting import printable
from gaintree.model.subtree_sums import sum_over_subtrees
from gaintree.model.tree import Tree
from gaintree.version import __version__

_MAX_CELLS = 5_000_000  # of probabilities, at some 70 bytes each
_MOST_NESTED = 48  # with 20 more for a tree's lighter branches; Java's parser stops at 100
_INTEGERS = range(-(2**31), 2**31)
_NUMBER = {"optype": "continuous", "dataType": "double"}
_TEXT = {"optype": "categorical", "dataType": "string"}


def as_pmml(fitted: Fitted) -> str:
    schema, shape = fitted.schema, fitted.shape
    fields = Fields([column.name for column in (*schema.columns, schema.target)])
    inputs = {index: Input(schema.columns[index], fields) for index in fitted.used_columns}
    conditions, blend = Conditions(inputs), None
    if isinstance(shape, RuleList):
        nodes = _rule_lines(shape, _Nodes(fitted, fitted.ends.tolist()), conditions)
    else:
        # At a threshold of minus infinity the second branch's condition would hold for all.
        shape = replace(shape, threshold=np.maximum(shape.threshold, -LARGEST))
        finite = replace(fitted, shape=shape)
        forks = {node: fork_at(finite, node) for node in shape.n_children.nonzero()[0].tolist()}
        if any(fork.blended for fork in forks.values()):
            blend = blend_of(fitted, forks, conditions, fields)
        stops = [node for node, fork in forks.items() if fork.ways[-1].node == node]
        answering = _Nodes(fitted, [] if blend else [*fitted.ends.tolist(), *stops])
        nodes = _tree_lines(shape, forks, answering, conditions, blend)
    body = list(nodes)  # first, since a predicate may derive a field
    if unreadable := conditions.unreadable():
        # JPMML raises an error for such text. pypmml would take it for missing, so the root's first
        # child catches the row, and has no answer.
        body.insert(1, f' <Node id="unreadable">{unreadable}</Node>')
    target = schema.target.name
    classes = [element("Value", value=text) for text in category_texts(schema.target)]
    declarations = [given.declaration() for given in inputs.values()]
    declarations += [element("DataField", *classes, name=target, **_target_type(fitted))]
    uses = [element("MiningField", name=given.column.name) for given in inputs.values()]
    uses.append(element("MiningField", name=target, usageType="target"))
    function = "classification" if fitted.target_kind.has_classes else "regression"
    application = element("Application", name="gaintree", version=__version__)
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4">',
        element("Header", application, description=printable(heading(fitted))),
        *_section("DataDictionary", declarations),
        f'<TreeModel functionName="{function}" '
        f'algorithmName="{fitted.learner.name}" splitCharacteristic="multiSplit" '
        'missingValueStrategy="none" noTrueChildStrategy="returnLastPrediction">',
        *_section("MiningSchema", uses),
        *_section("Output", _outputs(fitted, fields, blend)),
        *_section("LocalTransformations", fields.derived),
        *body,
        "</TreeModel>",
        "</PMML>",
        "",
    ]
    return "\n".join(lines)


def _section(tag: str, lines: list[str]) -> list[str]:
    return [f"<{tag}>", " " + "\n ".join(lines), f"</{tag}>"] if lines else []


def _target_type(fitted: Fitted) -> dict[str, str]:
    """Classes of mixed types become text, and so do numbers beyond PMML's."""
    if not fitted.target_kind.has_classes:
        return _NUMBER
    classes = fitted.schema.classes
    types = set(map(type, classes))
    if types == {int} and all(label in _INTEGERS for label in classes):
        return _TEXT | {"dataType": "integer"}
    if types == {float} and np.isfinite(np.array(classes)).all():
        return _TEXT | {"dataType": "double"}
    return _TEXT | {"dataType": "boolean"} if types == {bool} else _TEXT


def _outputs(fitted: Fitted, fields: Fields, blend: Blend | None) -> list[str]:
    def output(name: str, feature: str, *expression: str, **more: str) -> str:
        return element("OutputField", *expression, name=fields.free(name), **more, feature=feature)

    target = fitted.schema.target
    outputs = [output(f"predicted_{target.name}", "predictedValue", **_target_type(fitted))]
    feature = "transformedValue" if blend else "probability"
    for code, text in enumerate(category_texts(target)):
        worked_out = [ref(blend.probabilities[code])] if blend else []
        outputs.append(output(f"probability_{text}", feature, *worked_out, **_NUMBER, value=text))
    return outputs if blend else [*outputs, output("node", "entityId", **_TEXT)]


class _Nodes:
    """What a Node element says of each node or rule."""

    def __init__(self, fitted: Fitted, answering: list[int]) -> None:
        outcomes = fitted.outcomes
        self.classes = list(map(escaped, category_texts(fitted.schema.target)))
        self._weights = (outcomes.weight * fitted.has_rows).tolist()
        answers = fitted.answers.tolist()
        self._distributions: dict[int, str] = {}
        if not fitted.target_kind.has_classes:
            self._scores = list(map(number, answers))
            return
        self._scores = [self.classes[code] for code in answers]
        if len(answering) * outcomes.n_classes > _MAX_CELLS:
            raise GaintreeError(
                _("This model is too large for a PMML file. Fit with max_leaves (--max-leaves).")
            )
        # Every class is listed, since pypmml gives NaN for one that is not.
        form = "".join(
            f'<ScoreDistribution value="{text}" recordCount="%r" probability="%r"/>'
            for text in (text.replace("%", "%%") for text in self.classes)
        )
        if answering:
            nodes = np.array(answering)
            counts = outcomes.counts(nodes) * fitted.has_rows[nodes, None]
            cells = np.stack([counts, outcomes.probabilities(nodes)], axis=2)
            rows = cells.reshape(len(nodes), -1).tolist()
            self._distributions = {n: form % tuple(r) for n, r in zip(answering, rows, strict=True)}

    def opening(self, node: int, predicate: str) -> str:
        return (
            f'<Node id="{node}" score="{self._scores[node]}" recordCount="{self._weights[node]!r}">'
            f"{predicate}{self._distributions.get(node, '')}"
        )


def _rule_lines(rules: RuleList, nodes: _Nodes, conditions: Conditions) -> Iterator[str]:
    yield '<Node id="rules"><True/>'
    for rule, premise in enumerate(rules.rules):
        yield f" {nodes.opening(rule, conditions.conjunction(premise))}</Node>"
    yield "</Node>"


def _tree_lines(
    tree: Tree,
    forks: Mapping[int, Fork],
    nodes: _Nodes,
    conditions: Conditions,
    blend: Blend | None,
) -> Iterator[str]:
    """A row that passes no child stays at its node, which then answers."""
    yield nodes.opening(0, "<True/>")
    if blend:
        yield f' <Node id="blend">{blend.predicate}'
        for code, predicate in blend.choices:
            yield f'  <Node id="blend {code}" score="{nodes.classes[code]}">{predicate}</Node>'
        yield " </Node>"
    sizes = sum_over_subtrees(tree, np.ones(tree.n_nodes, np.int64))

    def below(node: int, depth: int) -> Iterator[str | tuple[int, int]]:
        """The lines inside a split's element, and in their places the splits left to open."""
        indent, is_flat = " " * (depth + 1), depth >= _MOST_NESTED
        while True:
            # Once the other ways have failed, the largest branch needs no test: its own children
            # can stand beside them, and then a tree of any depth nests only a little further.
            largest = max(tree.children(node), key=sizes.__getitem__) if is_flat else -1
            for condition, child in forks[node].ways:
                if (child == node and not is_flat) or (child == largest and child in forks):
                    continue
                predicate = conditions.predicate(condition)
                if child == node or child not in forks:
                    yield f"{indent}{nodes.opening(child, predicate)}</Node>"
                    continue
                if depth + 1 < _MOST_NESTED:
                    yield indent + nodes.opening(child, predicate)
                else:  # the rows that stop at it get a child, which bears its number
                    yield f'{indent}<Node id="split {child}">{predicate}'
                yield child, depth + 1
                yield f"{indent}</Node>"
            if largest not in forks:
                return
            node = largest

    opened = [below(0, 0)] if forks else []
    while opened:
        for item in opened[-1]:
            if not isinstance(item, str):
                opened.append(below(*item))
                break
            yield item
        else:
            opened.pop()
    yield "</Node>"
