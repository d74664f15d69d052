"""The reader for SPSS, Stata and SAS files, with their labels and declared missing values."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coterie.io.cells import make_unique_names, to_arrow_array
from coterie.io.extras import require_extra
from coterie.io.formats.isolation import read_isolated
from coterie.io.formats.raw_table import RawTable
from coterie.io.limits import check_shape, get_max_rows
from coterie.io.value_labels import ValueLabels, convert_to_labels
from coterie.messages import InputError, Notice, format_list

SAS_FILE_SET = (r"\.sas7bdat$", r"\.sas7bcat$")
"""SAS stores value labels in a catalog, which a zip archive can hold beside the data."""

_SIGNATURES = {
    "sav": rb"\$FL[23](@\(#\)|.{60}[\x00\x02\x03]\x00\x00)",
    # Before version 117 a file starts with its version, its byte order and a file type of 1.
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB(RARY|V8  ) HEADER RECORD",
}
_PACKAGES = {"sav": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}


def detect_statistical_format(content: bytes) -> str | None:
    """Return pyreadstat's name for the format of `content`, if it is one of these."""
    return next((kind for kind, pattern in _SIGNATURES.items() if re.match(pattern, content, re.S)), None)


def read_statistical(
    name: str, content: bytes, kind: str, encoding: str | None, catalog: bytes | None = None
) -> RawTable:
    """Return the cells, with labels in place of codes where a column is categorical."""
    require_extra("stats", f"Reading the {_PACKAGES[kind]} file {name}", "pyreadstat")
    contents = [content] if catalog is None else [content, catalog]
    return read_isolated(_read_copy, name, contents, kind=kind, encoding=encoding)


def _read_copy(
    name: str, path: Path, catalog: Path | None = None, *, kind: str, encoding: str | None
) -> RawTable:
    frame, metadata, declared_missing = _load_file(name, path, kind, encoding)
    label_sets = metadata.value_labels | (_load_catalog(name, catalog) if catalog else {})
    names = make_unique_names(frame.columns)
    columns, column_labels, value_labels = [], {}, {}
    for column_name, (variable, values) in zip(names, frame.items(), strict=True):
        cells = _restore_integers(to_arrow_array(values))
        if label := " ".join((metadata.column_names_to_labels.get(variable) or "").split()):
            column_labels[column_name] = label
        is_coded = values.dtype.kind in "iuf" or values.dtype == "str" or pa.types.is_integer(cells.type)
        if is_coded and (declared := label_sets.get(metadata.variable_to_label.get(variable))):
            labels = value_labels[column_name] = _disambiguate_labels(declared)
            measure, codes = metadata.variable_measure.get(variable), cells.unique().drop_null().to_pylist()
            is_labelled = [code in labels for code in codes if code != ""]
            # A scale with labels at its ends only, or an age with "90 or older", remains a number.
            if all(is_labelled) or (measure == "nominal" and 2 * sum(is_labelled) > len(is_labelled)):
                cells = convert_to_labels(cells, labels, ordered=measure != "nominal")
        columns.append(cells)
    notices = []
    if declared_missing:
        text = f"The values that the file declares as missing are gaps in {format_list(declared_missing, 3)}."
        notices.append(Notice(text, "declared-missing"))
    return RawTable(
        pa.table(columns, names=names),
        {"format": _PACKAGES[kind].lower()},
        tuple(notices),
        column_labels=column_labels,
        value_labels=value_labels,
    )


def _load_file(name: str, path: Path, kind: str, encoding: str | None) -> tuple[Any, Any, list[str]]:
    """Return the frame, the metadata, and the variables that declare missing values."""
    import pyreadstat

    read_file = getattr(pyreadstat, f"read_{kind}")
    try:
        # Only with user_missing does the metadata list the declarations.
        keywords = {"user_missing": True} if kind == "sav" else {}
        _, header = read_file(path, metadataonly=True, encoding=encoding, **keywords)
        check_shape(name, header.number_rows or 0, header.number_columns)
        # A transport file does not state its row count.
        row_limit = 0 if header.number_rows else get_max_rows(header.number_columns) + 1
        frame, metadata = read_file(path, encoding=encoding, row_limit=row_limit)
    except UnicodeError:
        raise InputError(
            f"{name} has text in an encoding that it does not declare. Set its encoding, such as cp1252.",
            "encoding",
        ) from None
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
        raise InputError(
            f"{name} cannot be read as a file of {_PACKAGES[kind]}: {error}.",
            "encoding" if encoding else "damaged-file",
        ) from None
    check_shape(name, *frame.shape)
    return frame, metadata, list(header.missing_ranges)


def _load_catalog(name: str, catalog: Path) -> dict[str, Any]:
    import pyreadstat

    try:
        return dict(pyreadstat.read_sas7bcat(catalog)[1].value_labels)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"The format catalog in {name} cannot be read: {error}.", "damaged-file") from None


def _restore_integers(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return whole numbers as integers. SPSS and SAS store every number as a double."""
    if pa.types.is_floating(cells.type):
        is_whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 2.0**53))
        if pc.all(is_whole).as_py():
            return cells.cast(pa.int64())
    return cells


def _disambiguate_labels(declared: Mapping[Any, str]) -> ValueLabels:
    """Return the non-blank labels, with the code appended to any that several codes share."""
    labels = {
        int(code) if isinstance(code, float) and code.is_integer() else code: label.strip()
        for code, label in declared.items()
        if label.strip()
    }
    counts = Counter(map(str.casefold, labels.values()))
    return {
        code: label if counts[label.casefold()] == 1 else f"{label} ({code})"
        for code, label in labels.items()
    }
