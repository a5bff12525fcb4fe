"""Decision trees that a person can read, check and deploy.

>>> import gaintree as gt
>>> model = gt.fit(gt.example("weather"), target="play", algorithm="id3")
>>> model.predict_one({"outlook": "sunny", "humidity": 70, "windy": False})
'yes'
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gaintree.errors import GaintreeError as GaintreeError
from gaintree.errors import GaintreeWarning as GaintreeWarning
from gaintree.version import __version__ as __version__

if TYPE_CHECKING:
    from gaintree.api.evaluating import compare as compare
    from gaintree.api.evaluating import cross_validate as cross_validate
    from gaintree.api.evaluating import evaluate as evaluate
    from gaintree.api.explaining import rank as rank
    from gaintree.api.explaining import steps as steps
    from gaintree.api.exporting import export as export
    from gaintree.api.fitting import example as example
    from gaintree.api.fitting import fit as fit
    from gaintree.api.information import conditional_entropy as conditional_entropy
    from gaintree.api.information import entropy as entropy
    from gaintree.api.information import gain_ratio as gain_ratio
    from gaintree.api.information import information_gain as information_gain
    from gaintree.api.information import split_information as split_information
    from gaintree.api.model import Model as Model
    from gaintree.api.model import load as load
    from gaintree.api.reporting import report as report
    from gaintree.estimators.transformers import GainSelector as GainSelector
    from gaintree.estimators.transformers import MDLDiscretizer as MDLDiscretizer
    from gaintree.estimators.trees import C45Classifier as C45Classifier
    from gaintree.estimators.trees import CARTClassifier as CARTClassifier
    from gaintree.estimators.trees import CARTRegressor as CARTRegressor
    from gaintree.estimators.trees import CompactTreeClassifier as CompactTreeClassifier
    from gaintree.estimators.trees import CompactTreeRegressor as CompactTreeRegressor
    from gaintree.estimators.trees import ID3Classifier as ID3Classifier
    from gaintree.estimators.trees import RuleSetClassifier as RuleSetClassifier

# Names are imported on first use, so that a command loads only what it needs.
_NAMES = {
    "api.fitting": "fit example",
    "api.model": "Model load",
    "api.information": "entropy conditional_entropy information_gain gain_ratio split_information",
    "api.explaining": "rank steps",
    "api.evaluating": "cross_validate evaluate compare",
    "api.exporting": "export",
    "api.reporting": "report",
    "estimators": "CompactTreeClassifier CompactTreeRegressor ID3Classifier C45Classifier "
    "CARTClassifier CARTRegressor RuleSetClassifier GainSelector MDLDiscretizer",
}
_HOME = {name: module for module, names in _NAMES.items() for name in names.split()}

# The estimators are left out, so that `import *` works without scikit-learn.
__all__ = ["GaintreeError", "GaintreeWarning"]
__all__ += [name for name, module in _HOME.items() if module != "estimators"]


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'gaintree' has no attribute {name!r}")
    globals()[name] = found = getattr(import_module(f"gaintree.{_HOME[name]}"), name)
    return found


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
