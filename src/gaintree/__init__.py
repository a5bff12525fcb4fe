"""Decision trees that a person can read, check and deploy.

>>> import gaintree as gt
>>> model = gt.fit(gt.example("weather"), target="play", algorithm="id3")
>>> model.predict_one({"outlook": "sunny", "humidity": 70, "windy": False})
'yes'
"""

import os
import re
from importlib import import_module
from typing import Any

from gaintree.errors import has_extra, import_extra
from gaintree.forks import watch_forks

watch_forks()

# The stub lists the public names. Each is imported on first use, so that a call loads only what
# it needs.
with open(os.path.join(__path__[0], "__init__.pyi"), encoding="utf-8") as _stub:
    _HOME = {name: home for home, name in re.findall(r"from (\S+) import \W*(\w+)", _stub.read())}
_ESTIMATORS = {name for name, home in _HOME.items() if home.startswith("gaintree.estimators.")}

# The estimators are left out, so that `import *` works without scikit-learn.
__all__ = sorted(_HOME.keys() - _ESTIMATORS - {"__version__"})


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'gaintree' has no attribute {name!r}")
    if name in _ESTIMATORS:
        import_extra("sklearn", "sklearn", name)
    globals()[name] = found = getattr(import_module(_HOME[name]), name)
    return found


def __dir__() -> list[str]:
    # `help` reads every name listed, so an estimator that cannot be imported would break it.
    return [*__all__, "__version__", *(_ESTIMATORS if has_extra("sklearn", "sklearn") else ())]
