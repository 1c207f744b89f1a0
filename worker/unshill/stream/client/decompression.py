"""Bound what one Kafka batch may decompress to, by patching kafka-python's record codec on import.

Without a bound, a megabyte on the broker can take gigabytes here, and kill each worker in turn.
Snappy needs none, since it cannot shrink anything more than 22 times.
"""

import gzip
from collections.abc import Buffer, Callable
from compression import zstd
from io import BufferedIOBase, BytesIO

import lz4.frame
from kafka.errors import CorruptRecordError
from kafka.record import default_records

MAX_BATCH_BYTES = 32 << 20


def _bounded(open_stream: Callable[[BytesIO], BufferedIOBase]) -> Callable[[Buffer], bytearray]:
    def decode(payload: Buffer) -> bytearray:
        data = bytearray()
        with open_stream(BytesIO(payload)) as stream:
            while chunk := stream.read(1 << 16):
                data += chunk
                if len(data) > MAX_BATCH_BYTES:
                    raise CorruptRecordError("the batch is too large once decompressed")
        return data

    return decode


default_records.gzip_decode = _bounded(gzip.open)
default_records.lz4_decode = _bounded(lz4.frame.open)
default_records.zstd_decode = _bounded(zstd.open)
