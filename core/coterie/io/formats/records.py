"""The reader for JSON Lines, and for JSON documents that hold a list of records."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from coterie.engine.declarations import Settings
from coterie.io.cells import make_unique_names
from coterie.io.formats.raw_table import RawTable
from coterie.io.formats.workbook import build_raw_table
from coterie.io.limits import MAX_ROWS, check_shape
from coterie.messages import InputError

type FieldPath = tuple[str, ...]

_VALUE_SEPARATOR = re.compile(r"(?:[\s,]+|(?://|```)[^\r\n]*)*")
_JSON_START = re.compile(rb'(?:\s|(?://|```)[^\r\n]*+)*+(\{\s*["}]|\[\s*[{\["]|\[[-\d., ]+\]\s*[\r\n])')
_CHUNK_BYTES = 2**22
_NON_STRUCTURAL_BYTES = bytes(set(range(256)) - set(b'"[]{}'))
_MAX_RECORD_DEPTH = 4
# Fewer containers than this at one depth may be a wrapper around the records.
_MIN_RECORD_COUNT = 1000


def is_json(content: bytes) -> bool:
    return bool(_JSON_START.match(content))


def read_records(name: str, content: bytes, options: Settings) -> RawTable:
    # Parsed records take ten times the memory of their text.
    if content.count(b"{") + content.count(b"[") > MAX_ROWS:
        check_shape(name, _count_records(content), 1)
    records = list(_iterate_documents(name, content.decode()))
    if len(records) == 1:
        records = _extract_records(records[0])
    if all(isinstance(record, list) for record in records):
        width = max(map(len, records), default=0)
        check_shape(name, len(records), width)
        rows = [[*map(_convert_to_cell, record), *[None] * (width - len(record))] for record in records]
        grid = build_raw_table(rows, options, merged_ranges=[])
        return RawTable(grid.cells, {**grid.reading, "format": "json"}, grid.notices)
    columns: dict[FieldPath, Any] = {}
    for row, record in enumerate(records):
        if not isinstance(record, dict):
            raise InputError(f"Record {row + 1:,} of {name} is not a JSON object.", "damaged-file")
        for path, value in _iterate_fields(record):
            if path not in columns:
                check_shape(name, len(records), len(columns) + 1)
                columns[path] = np.full(len(records), None, object)
            columns[path][row] = value
    names = make_unique_names(map(".".join, columns))
    cells = pd.DataFrame(dict(zip(names, columns.values(), strict=True)), dtype=object)
    return RawTable(cells, {"format": "json"})


def _count_records(content: bytes) -> int:
    """Count the objects and arrays at the shallowest depth that has many, without parsing them."""
    counts, depth, quote_count, start = np.zeros(_MAX_RECORD_DEPTH + 2, int), 0, 0, 0
    while start < len(content):
        end = start + _CHUNK_BYTES
        while content[end - 1 : end] == b"\\":
            end += 1
        chunk = content[start:end].replace(b"\\\\", b"").replace(b'\\"', b"")
        symbols = np.frombuffer(chunk.translate(None, _NON_STRUCTURAL_BYTES), np.uint8)
        is_quote = symbols == ord('"')
        brackets = symbols[~is_quote & ((quote_count + np.cumsum(is_quote, dtype=np.int32)) % 2 == 0)]
        steps = np.where(np.isin(brackets, list(b"[{")), 1, -1)
        depths = depth + np.cumsum(steps)
        counts += np.bincount(depths[steps > 0].clip(0, len(counts) - 1), minlength=len(counts))
        depth, quote_count, start = depth + int(steps.sum()), (quote_count + int(is_quote.sum())) % 2, end
    return next((int(count) for count in counts[:-1] if count >= _MIN_RECORD_COUNT), 0)


def _iterate_documents(name: str, text: str) -> Iterator[Any]:
    decode, end = json.JSONDecoder(strict=False).raw_decode, 0
    while (separator := _VALUE_SEPARATOR.match(text, end)) and separator.end() < len(text):
        try:
            document, end = decode(text, separator.end())
        except (ValueError, RecursionError) as error:
            line_number = text.count("\n", 0, getattr(error, "pos", separator.end())) + 1
            cause = getattr(error, "msg", "it is nested too deeply or a number is too long")
            raise InputError(
                f"Line {line_number:,} of {name} is not valid JSON: {cause}.", "damaged-file"
            ) from None
        yield document


def _extract_records(document: Any) -> list[Any]:
    """Return the document if it is a list, else its only list of objects, else its columns as rows."""
    if isinstance(document, list):
        return document
    members = list(document.values())
    lists = [
        member for member in members if isinstance(member, list) and member and isinstance(member[0], dict)
    ]
    if len(lists) == 1:
        return lists[0]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    if members and all(isinstance(member, list) and len(member) == len(members[0]) for member in members):
        return [dict(zip(document, row, strict=True)) for row in zip(*members, strict=True)]
    if members and all(isinstance(member, dict) and member.keys() == members[0].keys() for member in members):
        if all(map(str.isdecimal, members[0])):
            return [{name: column[row] for name, column in document.items()} for row in members[0]]
        return [{"id": key} | record for key, record in document.items()]
    return [document]


def _iterate_fields(record: dict[str, Any]) -> Iterator[tuple[FieldPath, Any]]:
    """Yield the path and cell of every leaf. A stack replaces recursion, so depth has no limit."""
    stack: list[tuple[FieldPath, Iterator[tuple[str, Any]]]] = [((), iter(record.items()))]
    while stack:
        path, items = stack[-1]
        for key, value in items:
            if isinstance(value, dict):
                stack.append(((*path, key), iter(value.items())))
                break
            yield (*path, key), _convert_to_cell(value)
        else:
            stack.pop()


def _convert_to_cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
