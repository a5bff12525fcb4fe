"""What can be told of a file without reading its rows, and the errors of reading one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gaintree.errors import GaintreeError
from gaintree.table.messages import quoted


@contextmanager
def reading(path: str, form: str, mend: str = "Mend or remove it") -> Iterator[None]:
    """Word what goes wrong in the block as a file that cannot be read, or is not in this form."""
    import polars as pl

    try:
        yield
    except GaintreeError:
        raise
    except OSError as error:
        raise GaintreeError(f"Cannot read {path!r}: {error.strerror or error}.") from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValueError) as error:
        cause = quoted(str(error).partition("\n")[0])
        raise GaintreeError(f"{path!r} is not {form}: {cause}. {mend}.") from error


def is_parquet(path: Any) -> bool:
    with open(path, "rb") as stream:
        return stream.read(4) == b"PAR1"


def parquet_shape(path: str) -> tuple[int, int]:
    """Rows and columns, from the footer alone."""
    import polars as pl

    with reading(path, "a whole Parquet file"):
        scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        return scan.select(pl.len()).collect().item(), len(scan.collect_schema())
