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

if TYPE_CHECKING:
    from gaintree.api.fitting import example as example
    from gaintree.api.fitting import fit as fit
    from gaintree.api.information import conditional_entropy as conditional_entropy
    from gaintree.api.information import entropy as entropy
    from gaintree.api.information import gain_ratio as gain_ratio
    from gaintree.api.information import information_gain as information_gain
    from gaintree.api.information import split_information as split_information
    from gaintree.api.model import Model as Model
    from gaintree.api.model import load as load

__version__ = "0.1.0"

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
