"""The area under each class's ROC curve, from the few distinct probabilities that a tree gives.

The AUC of a class is the chance that a row of that class gets a higher probability of it than a row
of another class does, with ties counting half. Rows with the same probability are merged, so the
work grows with the leaves and not with the rows.
"""

from collections import defaultdict

import numpy as np

from gaintree.threads import weighted_sum


class Auc:
    """Running sums. Rows are compared only within one model, since two folds' trees differ."""

    def __init__(self) -> None:
        self._won: dict[int, float] = defaultdict(float)
        self._pairs: dict[int, float] = defaultdict(float)
        self._begin()

    def _begin(self) -> None:
        self._totals: dict[int, float] = defaultdict(float)
        # Entries, as `add` takes them.
        self._parts = [np.empty((4, 0))]

    def add(self, entries: np.ndarray, totals: np.ndarray) -> None:
        """Count some rows. `totals` is their weight by class.

        `entries` has four rows: a class, a probability of it above zero, and the weight of the rows
        with that probability that are, and are not, of the class.
        """
        for code in totals.nonzero()[0].tolist():
            self._totals[code] += float(totals[code])
        self._parts.append(entries)
        if sum(part.shape[1] for part in self._parts[1:]) > self._parts[0].shape[1] + 100_000:
            self._parts = [self._merged()]

    def _merged(self) -> np.ndarray:
        """One entry per class and probability, in rising order."""
        entries = np.concatenate(self._parts, axis=1)
        entries = entries[:, np.lexsort(entries[1::-1])]
        starts = np.flatnonzero(np.diff(entries[:2], prepend=-1).any(axis=0))
        return np.concatenate([entries[:2, starts], np.add.reduceat(entries[2:], starts, axis=1)])

    def end_model(self) -> None:
        entries, total = self._merged(), sum(self._totals.values())
        for code, positive in self._totals.items():
            _, _, inside, outside = entries[:, slice(*entries[0].searchsorted([code, code + 1]))]
            negative = total - positive
            at_zero = negative - outside.sum()
            below = at_zero + outside.cumsum() - outside / 2  # a tie counts half
            self._won[code] += weighted_sum(below, inside) + (positive - inside.sum()) * at_zero / 2
            self._pairs[code] += positive * negative
        self._begin()

    def by_class(self, n_classes: int) -> list[float | None]:
        """None for a class that no model met both with and without."""
        self.end_model()
        return [
            float(np.clip(self._won[c] / self._pairs[c], 0, 1)) if self._pairs[c] > 0 else None
            for c in range(n_classes)
        ]
