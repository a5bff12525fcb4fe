"""Typed records. Scalars live in NumPy records, which a compiled kernel receives as one pointer."""

from typing import Annotated, Any, ClassVar

import numpy as np

Int32 = Annotated[int, np.int32]

_DTYPES: dict[Any, type] = {int: np.int64, Int32: np.int32, float: np.float64, bool: np.bool_}


class Record:
    """A subclass declares the fields. Its values are the elements of arrays of its `dtype`."""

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
        """An array of one record. Every field must be given, and no other."""
        if strays := values.keys() ^ cls.__annotations__.keys():
            raise TypeError(f"{cls.__name__} lacks or needs {sorted(strays)}")
        return np.array([tuple(values[name] for name in cls.__annotations__)], cls.dtype)
