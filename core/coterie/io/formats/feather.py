"""The reader for Feather 1, whose parser does not validate its input. Feather 2 is an Arrow file."""

from pathlib import Path

from coterie.io.formats.isolation import read_isolated
from coterie.io.formats.raw_table import RawTable

FEATHER_1_SIGNATURE = b"FEA1\0\0\0\0"


def read_feather_1(name: str, content: bytes) -> RawTable:
    return read_isolated(_read_copy, name, [content])


def _read_copy(name: str, path: Path) -> RawTable:
    from pyarrow import feather

    return RawTable(feather.read_table(path), {"format": "arrow"})
