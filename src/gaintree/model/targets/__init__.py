"""Everything that differs between kinds of target, in one class per kind.

Other code asks a schema's `target_kind`, and so serves every kind without naming any.
`classification.py` predicts a class. Kinds that predict one number derive from `Numeric`, as
`regression.py` does, and share all the code for growth, prediction and export. `Classification` and
`Numeric` have the same methods, which are documented in `numbers/`.

The registry is `Task` in `options/reading.py`: each name in it is a module here, with a class of
the same name.
"""

from functools import cache
from importlib import import_module
from typing import get_args

from gaintree.model.targets.classification import Classification
from gaintree.model.targets.numbers.kind import Numeric
from gaintree.options.checks import one_of
from gaintree.options.reading import Task

TargetKind = Classification | Numeric


@cache
def kind_named(task: str) -> type[TargetKind]:
    module = import_module(f"{__name__}.{one_of('task', task, get_args(Task))}")
    kind: type[TargetKind] = getattr(module, task.title())
    return kind
