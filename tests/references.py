"""Which tables have which reference. They are listed here so that an absent one skips visibly."""

import pytest

_CLASSIFICATION = [
    "adult", "anneal", "audiology", "autos", "balance-scale", "bank-marketing", "breast-cancer",
    "breast-w", "car", "colic", "connect-4", "credit-a", "credit-g", "diabetes", "glass", "heart-c",
    "heart-statlog", "hepatitis", "hypothyroid", "ionosphere", "iris", "kr-vs-kp", "labor",
    "letter", "lymph", "mushroom", "nursery", "primary-tumor", "segment", "shuttle", "sick",
    "sonar", "soybean", "spambase", "splice", "telco-churn", "tic-tac-toe", "titanic", "vehicle",
    "vote", "vowel", "waveform", "zoo",
]  # fmt: skip
_RPART = [
    "abalone", "anneal", "balance-scale", "bank-marketing", "cal-housing", "car", "concrete",
    "connect-4", "cpu", "credit-g", "diabetes", "diamonds", "glass", "heart-statlog", "ionosphere",
    "iris", "kr-vs-kp", "letter", "lymph", "nursery", "segment", "servo", "shuttle", "sonar",
    "spambase", "splice", "tic-tac-toe", "vehicle", "waveform", "wine-quality", "zoo",
]  # fmt: skip
TABLES_WITH = {
    "j48": _CLASSIFICATION,
    "j48-unpruned": _CLASSIFICATION,
    "infogain": _CLASSIFICATION,
    "id3": ["car", "connect-4", "kr-vs-kp", "nursery", "splice", "tic-tac-toe"],
    "rpart": _RPART,
}


def with_table(name, *others):
    """Parameters that start with the name of a public table, and skip if it is absent."""
    return pytest.param(name, *others, marks=pytest.mark.shared_data(name))


def each_table(names):
    return pytest.mark.parametrize("name", [with_table(name) for name in names])
