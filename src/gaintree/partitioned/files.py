"""What can be told of a file without reading its rows, and the errors of reading one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gaintree.errors import GaintreeError, cause_of
from gaintree.forks import require_polars
from gaintree.language import N_, _
from gaintree.table.io.frames import check_extension_support
from gaintree.table.messages import quoted_cause

_NOT_A_TABLE = N_("{path!r} is not a table: {cause}. Fix or remove it.")
NOT_PARQUET = N_("{path!r} is not a complete Parquet file: {cause}. Fix or remove it.")
NOT_TEXT = N_("{path!r} is not text: {cause}. Fix or remove it.")


@contextmanager
def reading(path: str, problem: str = _NOT_A_TABLE) -> Iterator[None]:
    """Word what goes wrong in the block as a file that cannot be read, or with this message."""
    import polars as pl

    require_polars()
    try:
        yield
    except GaintreeError:
        raise
    except OSError as error:
        raise GaintreeError(
            _("Cannot read {path!r}: {cause}.").format(path=path, cause=cause_of(error))
        ) from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValueError) as error:
        check_extension_support(error, path)
        raise GaintreeError(_(problem).format(path=path, cause=quoted_cause(error))) from error


def is_parquet(path: Any) -> bool:
    with open(path, "rb") as stream:
        return stream.read(4) == b"PAR1"


def parquet_shape(path: str) -> tuple[int, int]:
    """Rows and columns, from the footer alone."""
    import polars as pl

    with reading(path, NOT_PARQUET):
        scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        return scan.select(pl.len()).collect().item(), len(scan.collect_schema())
