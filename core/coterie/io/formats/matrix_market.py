"""The reader for Matrix Market files, alone or zipped with the name files of 10x Genomics."""

import io
import re
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from coterie.io.cells import make_unique_names
from coterie.io.formats.raw_table import RawTable
from coterie.io.limits import check_sparse_shape
from coterie.io.sparse import build_sparse_matrix
from coterie.messages import InputError, Notice

TENX_FILE_SET = (r"\.mtx(\.gz)?$", r"(features|genes)\.tsv(\.gz)?$", r"barcodes\.tsv(\.gz)?$")
_CELL_RANGER_COMMENT = re.compile(rb"^%metadata_json.*software_version", re.MULTILINE)


def is_matrix_market(content: bytes) -> bool:
    return content[:14].lower() == b"%%matrixmarket"


def read_matrix_market(name: str, content: bytes, transpose: bool = False) -> RawTable:
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    transpose = transpose or bool(_CELL_RANGER_COMMENT.search(content[:1024]))
    try:
        row_count, column_count, entry_count = mminfo(io.BytesIO(content))[:3]
        shape = (column_count, row_count) if transpose else (row_count, column_count)
        check_sparse_shape(name, *shape, entry_count)
        values = coo_array(mmread(io.BytesIO(content), spmatrix=False))
    except InputError:
        raise
    except (ValueError, OverflowError, RuntimeError) as error:
        raise InputError(f"{name} is a damaged Matrix Market file: {error}", "damaged-file") from None
    text = "10x Genomics stores a cell in each column, so the matrix was transposed: each row is a cell."
    return RawTable(
        pa.table({}),
        {"format": "matrix market"},
        (Notice(text, "matrix-transposed"),) if transpose else (),
        matrix=build_sparse_matrix(name, values.T if transpose else values),
    )


def read_tenx_files(name: str, content: bytes, features: bytes, barcodes: bytes) -> RawTable:
    """Return the cells by genes, with each gene's symbol and each cell's barcode."""
    grid = read_matrix_market(name, content, transpose=True)
    assert grid.matrix
    row_count, column_count = grid.matrix.values.shape
    gene_names = make_unique_names(_read_names(name, features, column_count))
    return replace(
        grid,
        cells=pa.table({"barcode": _read_names(name, barcodes, row_count)}),
        matrix=replace(grid.matrix, column_names=tuple(gene_names)),
    )


def _read_names(name: str, content: bytes, expected_count: int) -> list[str]:
    """Return the second column of a tab-separated file, or its only one."""
    try:
        frame = pd.read_csv(
            io.BytesIO(content), sep="\t", header=None, dtype=str, na_filter=False, nrows=expected_count + 1
        )
    except ValueError as error:
        raise InputError(f"A list of names in {name} cannot be read: {error}", "damaged-file") from None
    if len(frame) != expected_count:
        raise InputError(
            f"A list of genes or barcodes in {name} does not have the matrix's {expected_count:,} names.",
            "damaged-file",
        )
    return frame.iloc[:, :2].iloc[:, -1].tolist()
