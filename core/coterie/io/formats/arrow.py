"""The reader for Arrow IPC files (Feather 2) and streams."""

import re
import struct
from collections.abc import Iterable, Iterator

import pyarrow as pa

from coterie.io.formats.parquet import flatten_structs
from coterie.io.formats.raw_table import RawTable
from coterie.io.limits import check_bytes, check_shape
from coterie.messages import InputError

FILE_SIGNATURE = b"ARROW1\0\0"
# A stream starts with a continuation marker and the length of its schema.
_SIGNATURE = re.compile(re.escape(FILE_SIGNATURE) + rb"|\xff{4}...\x00", re.DOTALL)
# Field indices in the FlatBuffers tables of the format's File.fbs and Message.fbs.
_FOOTER_DICTIONARIES, _FOOTER_BATCHES = 2, 3
_MESSAGE_HEADER, _DICTIONARY_DATA = 2, 1
_BATCH_LENGTH, _BATCH_BUFFERS, _BATCH_COMPRESSION = 0, 2, 3


def is_arrow(content: bytes) -> bool:
    return bool(_SIGNATURE.match(content))


def read_arrow(name: str, content: bytes) -> RawTable:
    try:
        cells = _load_table(name, content)
        cells.validate(full=True)
        cells = _convert_string_views(flatten_structs(cells))
    except (pa.ArrowException, OSError, EOFError, UnicodeError, struct.error) as error:
        raise InputError(f"{name} is a damaged or truncated Arrow file.", "damaged-file") from error
    return RawTable(cells, {"format": "arrow"})


def _load_table(name: str, content: bytes) -> pa.Table:
    buffer, is_file = pa.py_buffer(content), content.startswith(FILE_SIGNATURE)
    reader = (pa.ipc.open_file if is_file else pa.ipc.open_stream)(buffer)
    messages = _iterate_file_messages(content) if is_file else pa.ipc.MessageReader.open_stream(buffer)
    row_count, byte_count = _measure_messages(messages)
    check_shape(name, row_count, len(reader.schema))
    check_bytes(name, byte_count)
    return reader.read_all()


def _convert_string_views(cells: pa.Table) -> pa.Table:
    """Return the table with plain strings in place of views, for which Arrow lacks most kernels."""
    return cells.cast(pa.schema([field.with_type(_replace_views(field.type)) for field in cells.schema]))


def _replace_views(data_type: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(data_type):
        return pa.dictionary(pa.int32(), _replace_views(data_type.value_type), data_type.ordered)
    if pa.types.is_large_list(data_type):
        return pa.large_list(_replace_views(data_type.value_type))
    if pa.types.is_binary_view(data_type):
        return pa.large_binary()
    return pa.large_string() if pa.types.is_string_view(data_type) else data_type


def _iterate_file_messages(content: bytes) -> Iterator[pa.Message]:
    """Yield the messages that the footer lists. The file ends with the footer, its size and "ARROW1"."""
    footer = content[-10 - struct.unpack_from("<I", content, len(content) - 10)[0] : -10]
    for field in (_FOOTER_DICTIONARIES, _FOOTER_BATCHES):
        if position := _find_field(footer, _follow_offset(footer, 0), field):
            blocks = _follow_offset(footer, position)
            for index in range(struct.unpack_from("<I", footer, blocks)[0]):
                offset = struct.unpack_from("<Q", footer, blocks + 4 + 24 * index)[0]
                yield pa.ipc.read_message(pa.py_buffer(content)[offset:])


def _measure_messages(messages: Iterable[pa.Message]) -> tuple[int, int]:
    """Return the row count and the decompressed size. PyArrow exposes neither without decompressing."""
    row_count = byte_count = 0
    for message in messages:
        if message.type not in ("record batch", "dictionary"):
            continue
        metadata = message.metadata.to_pybytes()
        batch = _follow_offset(metadata, _find_field(metadata, _follow_offset(metadata, 0), _MESSAGE_HEADER))
        if message.type == "dictionary":
            batch = _follow_offset(metadata, _find_field(metadata, batch, _DICTIONARY_DATA))
        elif length_position := _find_field(metadata, batch, _BATCH_LENGTH):
            row_count += struct.unpack_from("<Q", metadata, length_position)[0]
        is_compressed = _find_field(metadata, batch, _BATCH_COMPRESSION)
        buffers = _follow_offset(metadata, _find_field(metadata, batch, _BATCH_BUFFERS))
        for index in range(struct.unpack_from("<I", metadata, buffers)[0]):
            offset, size = struct.unpack_from("<QQ", metadata, buffers + 4 + 16 * index)
            # A compressed buffer starts with its decompressed size, or with -1 if it is stored as it is.
            declared_size = struct.unpack_from("<q", message.body, offset)[0] if is_compressed and size else 0
            byte_count += max(size, declared_size)
    return row_count, byte_count


def _find_field(metadata: bytes, table: int, index: int) -> int:
    """Return the position of a FlatBuffers table's field, or 0 if it is absent."""
    vtable, slot = table - struct.unpack_from("<i", metadata, table)[0], 4 + 2 * index
    is_listed = slot < struct.unpack_from("<H", metadata, vtable)[0]
    offset = struct.unpack_from("<H", metadata, vtable + slot)[0] if is_listed else 0
    return offset and table + offset


def _follow_offset(metadata: bytes, position: int) -> int:
    return position + struct.unpack_from("<I", metadata, position)[0]
