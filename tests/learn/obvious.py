"""The learners written slowly and plainly, sharing no code with the package.

A table is a dict of lists, with None for missing and str for categories.
"""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import NormalDist

import numpy as np

TIE, EPS = 1e-9, 1e-6


def cost(criterion, target, weights):
    """Weight times impurity."""
    if len(target) == 0:
        return 0.0
    if criterion == "squared_error":
        return float(weights @ (target - np.average(target, weights=weights)) ** 2)
    rates = np.bincount(target, weights) / weights.sum()
    rates = rates[rates > 0]
    impurity = 1 - rates @ rates if criterion == "gini" else -rates @ np.log2(rates)
    return float(weights.sum() * impurity)


def spread_cost(weights):
    return -sum(w * math.log2(w / sum(weights)) for w in weights if w > 0)


@dataclass
class Node:
    rows: dict
    """Row number to weight."""
    column: str | None = None
    threshold: float | None = None
    children: list = field(default_factory=list)

    @property
    def weight(self):
        return sum(self.rows.values())


class Learner:
    def __init__(self, table, target, criterion, min_leaf=0, max_depth=None):
        self.table, self.target, self.criterion = table, np.array(target), criterion
        self.min_leaf, self.max_depth = min_leaf, max_depth

    def cost(self, rows):
        return cost(self.criterion, self.target[list(rows)], np.array(list(rows.values())))

    def groups(self, column, rows):
        """The rows by value, in rising order, and those with a gap."""
        values = self.table[column]
        present = sorted({values[row] for row in rows} - {None})
        groups = {value: {r: w for r, w in rows.items() if values[r] == value} for value in present}
        return groups, {r: w for r, w in rows.items() if values[r] is None}

    def is_categorical(self, column):
        return any(isinstance(value, str) for value in self.table[column])

    def cuts(self, groups):
        for low, high in pairwise(groups):
            left = joined(rows for value, rows in groups.items() if value <= low)
            yield (low + high) / 2, left, joined(r for value, r in groups.items() if value > low)

    def gain(self, rows, parts):
        return self.cost(rows) - sum(map(self.cost, parts))

    def grow(self, rows, depth=0):
        node = Node(rows)
        if len(set(self.target[list(rows)])) > 1 and depth != self.max_depth:
            best = -math.inf
            for column in self.table:
                splits = self.splits(column, rows)
                allowed = [s for s in splits if min(map(weigh, s[1])) > self.min_leaf - EPS]
                if allowed:
                    most = max(self.gain(rows, parts) for _, parts in allowed)
                    threshold, parts = next(
                        s for s in allowed if self.gain(rows, s[1]) > most - TIE
                    )
                    score = self.score(column, rows, parts, len(allowed))
                    if score > best + TIE:
                        best, node.column, node.threshold, chosen = score, column, threshold, parts
            if node.column:
                node.children = [self.grow(part, depth + 1) for part in chosen]
        return node

    def score(self, column, rows, parts, n_tried):
        return self.gain(rows, parts)


def joined(parts):
    return {row: weight for part in parts for row, weight in part.items()}


def weigh(rows):
    return sum(rows.values())


class ID3(Learner):
    def splits(self, column, rows):
        groups, gaps = self.groups(column, rows)
        extra = [gaps] if gaps else []
        if self.is_categorical(column):
            return [(None, [*groups.values(), *extra])] if len(groups) + len(extra) > 1 else []
        apart = [(math.inf, [joined(groups.values()), gaps])] if gaps and groups else []
        return apart + [(t, [left, right, *extra]) for t, left, right in self.cuts(groups)]


class RatioID3(ID3):
    def score(self, column, rows, parts, n_tried):
        return self.gain(rows, parts) / spread_cost([weigh(part) for part in parts])


class CART(Learner):
    prior = 0

    def splits(self, column, rows):
        groups, gaps = self.groups(column, rows)
        if self.is_categorical(column):
            return list(self.subsets([gaps] * bool(gaps) + list(groups.values()), rows))
        splits = [(math.inf, [joined(groups.values()), gaps])] if gaps and groups else []
        for threshold, left, right in self.cuts(groups):
            splits.append((threshold, [left, right | gaps]))
            if gaps:
                splits.append((threshold, [left | gaps, right]))
        return splits

    def subsets(self, levels, rows):
        classes = sorted(set(self.target[list(rows)]))
        signals = [self.target == label for label in classes[: 1 if len(classes) == 2 else None]]
        orders = []
        for signal in [self.target] if self.criterion == "squared_error" else signals:

            def total(part, signal=signal):
                return sum(signal[row] * weight for row, weight in part.items())

            pull = self.prior * total(rows) / weigh(rows)
            orders.append(sorted(levels, key=lambda p: (total(p) + pull) / (weigh(p) + self.prior)))
        for size in range(1, len(levels)):
            for order in orders:
                yield None, [joined(order[:size]), joined(order[size:])]


class C45(Learner):
    def __init__(self, table, target, n_classes, total_weight, min_leaf=2, confidence=0.25):
        super().__init__(table, target, "entropy", min_leaf)
        self.n_classes, self.confidence = n_classes, float(np.float32(confidence))
        levels = {c: len(set(table[c]) - {None}) for c in table if self.is_categorical(c)}
        self.many = {column for column, n in levels.items() if n > 0.3 * total_weight - EPS}
        if self.many == set(table):
            self.many = set()

    def errors(self, rows):
        return weigh(rows) - np.bincount(self.target[list(rows)], list(rows.values())).max()

    def candidate(self, column, rows):
        groups, gaps = self.groups(column, rows)
        known, whole = joined(groups.values()), weigh(rows)
        if self.is_categorical(column):
            threshold, parts = None, list(groups.values())
            if sum(weigh(part) > self.min_leaf - EPS for part in parts) < 2:
                return None
            gain = self.gain(known, parts) / whole
        else:
            least = 0.1 * weigh(known) / self.n_classes
            least = self.min_leaf if least - self.min_leaf < EPS else min(least, 25)
            cuts = [c for c in self.cuts(groups) if min(weigh(c[1]), weigh(c[2])) > least - EPS]
            gain = 0
            for middle, *sides in cuts:
                if self.gain(known, sides) / whole - gain > EPS:
                    gain, threshold, parts = self.gain(known, sides) / whole, middle, sides
            gain -= math.log2(len(cuts) or 1) / whole
            if gain < EPS:
                return None
            threshold = max(v for v in self.table[column] if v is not None and v <= threshold)
        return column, threshold, gain, gain * whole / spread_cost([*map(weigh, [*parts, gaps])])

    def divide(self, node, rows):
        """By level or by side: the rows, with a share of each row that has a gap."""
        groups, gaps = self.groups(node.column, rows)
        if node.threshold is not None:
            sides = {value > node.threshold for value in groups}
            groups = {
                side: joined(g for value, g in groups.items() if (value > node.threshold) == side)
                for side in sorted(sides)
            }
        known = sum(map(weigh, groups.values()))
        return {
            key: part | {row: weight * weigh(part) / known for row, weight in gaps.items()}
            for key, part in groups.items()
        }

    def grow(self, rows, depth=0):
        node = Node(rows)
        if 2 * self.min_leaf - node.weight > EPS or self.errors(rows) < EPS:
            return node
        candidates = list(filter(None, (self.candidate(column, rows) for column in self.table)))
        gains = [gain for column, _, gain, _ in candidates if column not in self.many]
        best = 0
        for column, threshold, gain, ratio in candidates if gains else []:
            if gain >= sum(gains) / len(gains) - 1e-3 and ratio - best > EPS:
                best, node.column, node.threshold = ratio, column, threshold
        if node.column:
            node.children = {key: self.grow(part) for key, part in self.divide(node, rows).items()}
        return node

    def summed(self, node, measure):
        if not node.children:
            return measure(node.rows)
        return sum(self.summed(child, measure) for child in node.children.values())

    def collapse(self, node):
        if self.summed(node, self.errors) >= self.errors(node.rows) - 1e-3:
            return Node(node.rows)
        node.children = {key: self.collapse(child) for key, child in node.children.items()}
        return node

    def pessimistic(self, rows):
        n, z = weigh(rows), NormalDist().inv_cdf(1 - self.confidence)

        def added(e):
            if e < 1:
                at_zero = n * (1 - self.confidence ** (1 / n))
                return at_zero + e * (added(1) - at_zero)
            if e + 0.5 >= n:
                return max(n - e, 0)
            q = (e + 0.5) / n
            root = math.sqrt(q * (1 - q) / n + z * z / (4 * n * n))
            return n * (q + z * z / (2 * n) + z * root) / (1 + z * z / n) - e

        return self.errors(rows) + added(self.errors(rows))

    def refilled(self, node, rows):
        if node is None or not node.children:
            return Node(rows)
        parts = self.divide(node, rows)
        children = {key: self.refilled(node.children.get(key), part) for key, part in parts.items()}
        return Node(rows, node.column, node.threshold, children)

    def prune(self, node):
        if not node.children:
            return node
        node.children = {key: self.prune(child) for key, child in node.children.items()}
        heaviest = None
        for child in node.children.values():
            if heaviest is None or heaviest.weight - child.weight < EPS:
                heaviest = child
        raised = self.refilled(heaviest, node.rows)
        keep, lifted = (self.summed(tree, self.pessimistic) for tree in (node, raised))
        if self.pessimistic(node.rows) - min(keep, lifted) - 0.1 < EPS:
            return Node(node.rows)
        return self.prune(raised) if lifted - keep - 0.1 < EPS else node
