"""Removal of isolated cells far outside an xlsx table.

calamine allocates every cell of the rectangle that encloses a sheet's values, so one cell at XFD5000
costs gigabytes. Such cells have to be removed from the XML before it is loaded.
"""

import io
import re
import zipfile
from typing import Any

import numpy as np

from coterie.arrays import Bools, Ints
from coterie.io.limits import check_shape
from coterie.messages import InputError

_SHEET_PATH = re.compile(r"xl/worksheets/[^/]+\.xml")
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(
    rb'<((?:\w+:)?c)(?= )[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>\s*<(?:\w+:)?[vif].*?</\1>',
    re.DOTALL,
)
# The declared dimension is trusted only where checking it would take noticeable time.
_ALWAYS_SCANNED_BYTES = 2**20
_MIN_BYTES_PER_CELL = 10
_MIN_ROW_GAP, _MIN_COLUMN_GAP = 1000, 50
_MAX_STRAY_CELLS = 20
_MAX_EMPTY_CELLS = 30_000_000


def remove_stray_cells(name: str, content: bytes) -> tuple[bytes, list[str]]:
    """Return the workbook without its stray cells, and their references. Other formats pass through."""
    if not content.startswith(b"PK"):
        return content, []
    archive, cleaned, references = zipfile.ZipFile(io.BytesIO(content)), {}, []
    for path in filter(_SHEET_PATH.fullmatch, archive.namelist()):
        if _is_dense(archive, path):
            continue
        xml = archive.read(path)
        cells: Any = np.fromiter(
            ((int(match[3]), _parse_column(match[2]), *match.span()) for match in _FILLED_CELL.finditer(xml)),
            np.dtype((np.int64, 4)),
        )
        if not len(cells):
            continue
        is_stray = _flag_outliers(cells[:, 0], _MIN_ROW_GAP) | _flag_outliers(cells[:, 1], _MIN_COLUMN_GAP)
        _check_extent(name, cells[~is_stray, :2])
        for _, _, start, end in cells[is_stray][::-1]:
            references.append(re.findall(rb'\br="(\w+)"', xml[start:end])[0].decode())
            cleaned[path] = xml = xml[:start] + xml[end:]
    if not cleaned:
        return content, []
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as output:
        for path in archive.namelist():
            output.writestr(path, cleaned.get(path) or archive.read(path))
    return buffer.getvalue(), references[::-1]


def _is_dense(archive: zipfile.ZipFile, path: str) -> bool:
    size = archive.getinfo(path).file_size
    with archive.open(path) as file:
        dimension = _DIMENSION.search(file.read(4096))
    if size < _ALWAYS_SCANNED_BYTES or not dimension:
        return False
    return _parse_column(dimension[1]) * int(dimension[2]) * _MIN_BYTES_PER_CELL < size


def _parse_column(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - 64
    return number


def _flag_outliers(positions: Ints, min_gap: int) -> Bools:
    """Flag the few cells that lie beyond a gap of `min_gap` rows or columns, at most two to each."""
    distinct, counts = np.unique(positions, return_counts=True)
    for index in np.flatnonzero(np.diff(distinct) > min_gap):
        beyond = counts[index + 1 :]
        if beyond.sum() <= min(_MAX_STRAY_CELLS, len(positions) / 4) and beyond.max() <= 2:
            return positions > distinct[index]
    return np.zeros(len(positions), bool)


def _check_extent(name: str, positions: Ints) -> None:
    height, width = (np.ptp(positions, axis=0) + 1).tolist()
    check_shape(name, height, width)
    if height * width > max(_MAX_EMPTY_CELLS, 100 * len(positions)):
        raise InputError(
            f"A sheet of {name} spreads {len(positions):,} values over {height:,} x {width:,} cells. "
            "Delete the cells outside the table, or copy the table to a new workbook.",
            "too-large",
        )
