"""Parquet, a batch of rows at a time."""

from collections.abc import Iterator
from typing import IO, Any

from unshill.errors import InputError
from unshill.files.rows import Record, Rows, as_json_types


def parquet_rows(stream: IO[bytes]) -> Rows:
    for number, record in enumerate(_records(stream), 1):
        yield f"row {number}", as_json_types(record)


def _records(stream: IO[bytes]) -> Iterator[Record]:
    from arro3.io import read_parquet

    try:
        for batch in read_parquet(stream):
            records: Any = batch.to_struct_array().to_pylist()
            yield from records
    except GeneratorExit, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # arro3 reports damage as a Rust panic, whose class cannot be imported.
        raise InputError(f"is not a Parquet file that can be read ({error})") from None
