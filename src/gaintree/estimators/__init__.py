"""The learners as scikit-learn estimators. Nothing else in gaintree imports scikit-learn."""

from importlib import import_module
from typing import Any

from gaintree.errors import import_extra

_NAMES = {
    "trees": "CompactTreeClassifier CompactTreeRegressor ID3Classifier C45Classifier "
    "CARTClassifier CARTRegressor RuleSetClassifier",
    "transformers": "GainSelector MDLDiscretizer",
}
_HOME = {name: module for module, names in _NAMES.items() for name in names.split()}
__all__ = list(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import_extra("sklearn", "sklearn", name)
    return getattr(import_module(f"{__name__}.{_HOME[name]}"), name)
