"""Declaring a NumPy structured dtype as a class with annotated fields.

Kernels keep their scalars in NumPy records, because a compiled kernel receives a record as one
pointer and can change its fields in place. The class also lets a type checker see the fields.

    class Span(Record):
        start: int
        stop: int

    spans = Span.zeros(8)    # an array of 8 records
    spans[0].stop = 5
"""

from operator import itemgetter, setitem
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np

if TYPE_CHECKING:  # NumPy's stubs forbid the subclass, although its own `record` is one
    _Element = object
else:
    _Element = np.void

Int32 = Annotated[int, np.int32]

_DTYPES: dict[Any, type] = {int: np.int64, Int32: np.int32, float: np.float64, bool: np.bool_}


def _field(name: str) -> property:
    return property(itemgetter(name), lambda record, value: setitem(record, name, value))


class Record(_Element):
    """Base class whose subclasses declare fields of type `int`, `Int32`, `float` or `bool`.

    Its instances are the elements of arrays of its `dtype`. Each field is a property, which
    uncompiled kernels read several times as fast as an attribute of `numpy.record`.
    """

    dtype: ClassVar[np.dtype]

    def __init_subclass__(cls) -> None:
        fields = [(name, _DTYPES[hint]) for name, hint in cls.__annotations__.items()]
        for name in cls.__annotations__:
            setattr(cls, name, _field(name))
        cls.dtype = np.dtype((cls, fields), align=True)

    @classmethod
    def zeros(cls, count: int = 1) -> np.ndarray:
        return np.zeros(count, cls.dtype)

    @classmethod
    def empty(cls, count: int) -> np.ndarray:
        return np.empty(count, cls.dtype)

    @classmethod
    def of(cls, **values: float) -> np.ndarray:
        """Return an array of one record. Every field must be given, and no other."""
        if strays := values.keys() ^ cls.__annotations__.keys():
            raise TypeError(f"{cls.__name__} lacks or needs {sorted(strays)}")
        return np.array([tuple(values[name] for name in cls.__annotations__)], cls.dtype)
