"""Selecting the columns and rows of a table that are fitted on, with a reason for each exclusion."""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Ints
from coterie.features.blocks.base import NO_VARIATION, AnyBlock, discover_blocks
from coterie.features.encoding import DataByBlock, find_usable_rows, stack_missing_masks, take_block_rows
from coterie.features.options import Preparation
from coterie.io.values.vectors import is_vector_dtype
from coterie.messages import InputError, Notice, format_count, format_list, format_percent
from coterie.tables.rare_sentinels import find_sentinel_rows, select_rare_sentinels
from coterie.tables.table import Role, Table
from coterie.tables.text_columns import is_mainly_text

NON_TEXT_ROLES: tuple[Role, ...] = ("number", "date", "category", "vector")
MAX_MISSING_SHARE = 0.5
"""An emptier column would be mostly imputed. It is excluded while fuller ones are most of the table."""


@dataclass(frozen=True)
class FitInputs:
    data: DataByBlock
    rows: Ints
    unused: dict[str, str]
    """Why each column that has a usable role is excluded."""
    notices: list[Notice]
    sentinels: dict[str, list[float]]
    """By column, the sentinels whose rows are kept."""


def select_inputs(table: Table, options: Preparation, unused: dict[str, str]) -> FitInputs:
    """Return the columns and rows to fit on, without the columns in `unused`."""
    _validate_options(table, options)
    unused = unused | {name: "A weight of 0." for name, weight in options.weights.items() if not weight}
    unused |= dict.fromkeys(_list_text_dates(table, options), "It only dates the texts.")
    non_text = [name for name in table.get_columns(*NON_TEXT_ROLES) if name not in unused]
    texts = [name for name in table.get_columns("text") if name not in unused]
    if non_text and not options.use_text:
        unrequested = [name for name in texts if name not in options.weights]
        try:
            return _converge_selection(
                table, options, unused | dict.fromkeys(unrequested, "Free text is used only on request.")
            )
        except InputError as error:
            if error.code not in ("nothing-varies", "no-usable-column") or not unrequested:
                raise
    return _converge_selection(table, options, unused)


def uses_text(table: Table, options: Preparation) -> bool:
    """Return whether free text will be used, as far as the roles tell."""
    non_text = {name for name in table.get_columns(*NON_TEXT_ROLES) if options.weights.get(name, 1)}
    non_text -= set(_list_text_dates(table, options))
    return any(
        options.weights.get(name, options.use_text or not non_text) for name in table.get_columns("text")
    )


def _list_text_dates(table: Table, options: Preparation) -> list[str]:
    """Return the dates of a table that is mainly text, unless a setting asks for them."""
    has_text = any(options.weights.get(name, 1) for name in table.get_columns("text"))
    if options.dates or not has_text or not is_mainly_text(table):
        return []
    return [name for name in table.get_columns("date") if name not in options.weights]


def _validate_options(table: Table, options: Preparation) -> None:
    rows = len(table.frame)
    if rows < 2:
        raise InputError(
            f"{table.name} has {format_count(rows, 'row')}; it takes at least two.", "too-few-rows"
        )
    table.require_columns([*options.scales, *options.weights])
    if options.leave_out and options.leave_out[-1] >= rows:
        raise InputError(
            f"Row {options.leave_out[-1]:,} in leave_out does not exist: rows run from 0 to {rows - 1:,}.",
            "bad-setting",
        )


def _assign_columns(table: Table, options: Preparation, unused: dict[str, str]) -> dict[AnyBlock, list[str]]:
    """Return each block's columns. Later blocks are the more specialised, and choose first."""
    candidates = [name for name in table.roles if name not in unused and name != table.label]
    claimed = {}
    for block in reversed(discover_blocks()):
        claimed[block] = block.select_columns(table, candidates, options)
        taken = set(claimed[block])
        candidates = [name for name in candidates if name not in taken]
    return dict(reversed(claimed.items()))


def _converge_selection(table: Table, options: Preparation, unused: dict[str, str]) -> FitInputs:
    """Exclude columns and rows until neither changes: each exclusion can cause one of the other kind."""
    row_count = len(table.frame)
    is_requested = np.ones(row_count, dtype=bool)
    is_requested[options.leave_out] = False
    while True:
        names_by_block = _assign_columns(table, options, unused)
        if not (names := [name for block_names in names_by_block.values() for name in block_names]):
            raise _build_no_column_error(table, unused)
        data: DataByBlock = {block: block.read_columns(table, n) for block, n in names_by_block.items()}
        is_missing = stack_missing_masks(data)
        dropped = _find_sparse_columns(
            names, np.count_nonzero(is_missing, axis=1).tolist(), row_count, options
        )
        if not dropped:
            sentinels = select_rare_sentinels(table, names) if options.keep_sentinel_rows else {}
            is_usable = find_usable_rows(is_missing, options.missing) | find_sentinel_rows(table, sentinels)
            rows = np.flatnonzero(is_requested & is_usable)
            if len(rows) < 2:
                raise InputError(
                    f"Only {format_count(len(rows), 'row')} of {row_count:,} would be left to analyse with "
                    f"missing={options.missing!r}. Fill the missing values, or leave fewer rows out.",
                    "too-few-rows",
                )
            data = take_block_rows(data, rows, row_count)
            for block, columns in data.items():
                dropped |= block.find_uninformative(columns)
        if not dropped:
            notices = _build_row_notices(row_count, int(is_requested.sum()), len(rows), options)
            return FitInputs(data, rows, unused, notices, sentinels)
        unused = unused | dropped


def _find_sparse_columns(
    names: list[str], missing_counts: list[int], rows: int, options: Preparation
) -> dict[str, str]:
    missing_shares = dict(zip(names, np.array(missing_counts) / rows, strict=True))
    if empty := [name for name, fraction in missing_shares.items() if fraction == 1]:
        return dict.fromkeys(empty, "No values.")
    sparse = [name for name, fraction in missing_shares.items() if fraction > MAX_MISSING_SHARE]
    if 2 * len(sparse) >= len(names):
        return {}
    return {
        name: f"{format_percent(missing_shares[name])} gaps; such a column is used only if given a weight."
        for name in sparse
        if name not in options.weights
    }


def _build_no_column_error(table: Table, unused: dict[str, str]) -> InputError:
    candidates = [name for name, role in table.roles.items() if role != "id" and name != table.label]
    has_vectors = any(map(is_vector_dtype, table.frame.dtypes))
    if candidates and not has_vectors and (table.frame[candidates].nunique() < 2).all():
        return InputError(
            f"Nothing varies: every row is the same in {format_list(candidates)}.", "nothing-varies"
        )
    reasons = {**table.reasons, **unused}
    causes = " ".join(
        f"{name}: {reasons.get(name, role).rstrip('.')}." for name, role in list(table.roles.items())[:5]
    )
    if NO_VARIATION in unused.values():
        return InputError(f"Nothing varies in the columns that are used. {causes}", "nothing-varies")
    return InputError(f"No column can be analysed; give one a role. {causes}", "no-usable-column")


def _build_row_notices(total: int, requested: int, kept: int, options: Preparation) -> list[Notice]:
    notices = []
    if requested < total:
        notices.append(
            Notice(f"Left out {format_count(total - requested, 'row')}, as asked.", "rows-left-out")
        )
    if kept < requested:
        cause = "with a gap" if options.missing == "drop" else "with no value in any used column"
        notices.append(
            Notice(f"Left out {format_count(requested - kept, 'row')} {cause}.", "incomplete-rows")
        )
    return notices
