"""Sets of rows as short strings. A project is serialised on every run, and a set may have a million rows.

The format is "count:encoding:payload". The payload is compressed with zlib and written in base 64. It is a
bitmap of the integers under the encoding "bits", and a JSON list under "keys". The empty set is "".
"""

import base64
import json
import zlib
from collections.abc import Sequence

import numpy as np

from coterie.arrays import Bools
from coterie.messages import InputError

MAX_PAYLOAD_BYTES = 2**28


def encode_mask(mask: Bools) -> str:
    """Return the set of the indices at which `mask` is true."""
    return _encode_payload(int(np.count_nonzero(mask)), "bits", np.packbits(mask).tobytes().rstrip(b"\0"))


def encode_ids(ids: Sequence[int | str] | np.ndarray) -> str:
    """Return the set of `ids`, which are distinct, and all non-negative integers or all strings."""
    if len(ids) and isinstance(ids[0], str):
        return _encode_payload(len(ids), "keys", json.dumps(list(ids)).encode())
    mask = np.zeros(np.max(ids, initial=-1) + 1 if len(ids) else 0, bool)
    mask[np.asarray(ids, np.int64)] = True
    return encode_mask(mask)


def decode_ids(row_set: str) -> np.ndarray:
    """Return the members of `row_set`: ascending integers, or strings as objects."""
    if not row_set:
        return np.empty(0, np.int64)
    try:
        _, encoding, text = row_set.split(":")
        payload = zlib.decompressobj().decompress(base64.b64decode(text), MAX_PAYLOAD_BYTES)
        if encoding == "keys":
            return np.array(json.loads(payload), object)
        return np.flatnonzero(np.unpackbits(np.frombuffer(payload, np.uint8)).view(bool))
    except (ValueError, zlib.error) as error:
        raise InputError(f"The set of rows {row_set[:20]!r} is damaged.", "bad-setting") from error


def merge_row_sets(first: str, second: str) -> str:
    """Return the union of two row sets."""
    return (
        encode_ids(np.union1d(decode_ids(first), decode_ids(second))) if first and second else first or second
    )


def count_ids(row_set: str) -> int:
    """Return the size of `row_set` without decoding it."""
    return int(row_set.partition(":")[0] or 0)


def _encode_payload(count: int, encoding: str, payload: bytes) -> str:
    return f"{count}:{encoding}:{base64.b64encode(zlib.compress(payload, 1)).decode()}" if count else ""
