"""Oversized input is rejected before it is parsed or fully decompressed."""

import gzip
import json
import tracemalloc

import pytest

from coterie.io import limits
from coterie.io.formats import compression, records


@pytest.mark.parametrize("extra_rows", [0, 1])
def test_compressed_cells_are_counted_while_streaming(read, refusal, monkeypatch, extra_rows):
    monkeypatch.setattr(compression, "_CHUNK_BYTES", 2**17)
    monkeypatch.setattr(compression, "_MAX_BUFFERED_BYTES", 2**17)
    monkeypatch.setattr(limits, "MAX_CELLS", 500_000)
    text = b"a,b\n" + (b"x" * 40 + b",1\n" + b"y" * 40 + b",2\n") * 125_000 + b"z,3\n" * extra_rows
    content = gzip.compress(text, 1)
    if not extra_rows:
        assert read(content).frame.size == 500_000
        return
    tracemalloc.start()
    code = refusal(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert code == "too-large"
    assert peak < len(text) / 2


@pytest.mark.parametrize(
    "serialise",
    [
        json.dumps,
        lambda rows: json.dumps({"meta": {}, "rows": rows}),
        lambda rows: "\n".join(map(json.dumps, rows)),
    ],
    ids=["list", "wrapped", "lines"],
)
def test_json_records_are_counted_before_parsing(read, refusal, monkeypatch, serialise):
    for module in (limits, records):
        monkeypatch.setattr(module, "MAX_ROWS", 1200)
    monkeypatch.setattr(records, "_CHUNK_BYTES", 101)
    rows = [{"text": '{"[\\', "nested": {"n": index % 7}, "more": {}} for index in range(1201)]
    assert len(read(serialise(rows[:-1])).frame) == 1200
    monkeypatch.delattr(records, "_iterate_documents")
    assert refusal(serialise(rows)) == "too-large"
