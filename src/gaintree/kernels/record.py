"""Declaring a NumPy structured dtype as a class with annotated fields.

Kernels keep their scalars in NumPy records, because a compiled kernel receives a record as one
pointer and can change its fields in place. The class also lets a type checker see the fields.

    class Span(Record):
        start: int
        stop: int

    spans = Span.zeros(8)    # an array of 8 records
    spans[0].stop = 5
"""

from typing import Annotated, Any, ClassVar

import numpy as np

Int32 = Annotated[int, np.int32]

_DTYPES: dict[Any, type] = {int: np.int64, Int32: np.int32, float: np.float64, bool: np.bool_}


class Record:
    """Base class whose subclasses declare fields of type `int`, `Int32`, `float` or `bool`.

    A subclass is never instantiated. Its values are the elements of arrays of its `dtype`.
    """

    dtype: ClassVar[np.dtype]

    def __init_subclass__(cls) -> None:
        fields = [(name, _DTYPES[hint]) for name, hint in cls.__annotations__.items()]
        clashes = cls.__annotations__.keys() & dir(np.record)
        assert not clashes, "uncompiled, NumPy's own attribute would win"
        cls.dtype = np.dtype((np.record, fields), align=True)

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
