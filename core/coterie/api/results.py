"""The base classes of results: their table, their notices and their export."""

import os
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from coterie.api.plans.features import get_features_step, get_unreduced_step, plan_features
from coterie.api.plans.rows import (
    has_file_rows,
    is_linked_to_file,
    is_recoded_only,
    join_to_file,
    plan_row_ids,
)
from coterie.api.plans.tables import (
    get_source,
    get_table_step,
    list_table_steps,
    plan_suggestions,
    plan_table,
)
from coterie.api.presentation import Presentation
from coterie.api.registry import get_step_spec
from coterie.arrays import Bools, Ints
from coterie.engine.cache import Cache, RecordingCache
from coterie.engine.recipe import Step, name_sources
from coterie.engine.runner import Runner
from coterie.features.matrix import Features
from coterie.io.files import write_bytes
from coterie.io.writers.export_table import ExportTable
from coterie.io.writers.output import write_table
from coterie.messages import Notice, format_list
from coterie.tables.annotated_copy import build_annotated_copy, is_h5ad_path
from coterie.tables.export import append_columns
from coterie.tables.row_ids import RowIds
from coterie.tables.source import Source
from coterie.tables.table import Table

MAX_NAMED_COLUMNS = 20


class Result(ABC):
    """A view of one step. Each attribute is computed on first use, through the runner's cache.

    Members with a leading underscore are private to Coterie's own packages.
    """

    _eager_attributes: ClassVar[tuple[str, ...]] = ("summary",)
    """The attributes whose first use runs the analysis."""
    _presentation = Presentation()

    def __init__(self, runner: Runner, step: Step) -> None:
        self._runner = runner
        self._step = step

    @cached_property
    def table(self) -> Table:
        """The table that was analysed, after any reshaping."""
        return self._runner.get(plan_table(get_table_step(self._step)))

    @property
    @abstractmethod
    def summary(self) -> str:
        """The result in a sentence."""

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Every automatic decision, as a sentence with a ``code``."""
        return self.table.notices

    @property
    def fingerprint(self) -> str:
        """A hash that changes whenever the fitted result may have changed."""
        return self._step.digest

    @abstractmethod
    def build_export(self) -> ExportTable:
        """Return the table that `export` writes."""

    def to_frame(self) -> pd.DataFrame:
        """Return the table that `export` writes, as a DataFrame."""
        return self.build_export().to_frame()

    def export(self, path: str | os.PathLike[str]) -> tuple[Notice, ...]:
        """Write the result to a file, atomically and never over its input.

        Parameters
        ----------
        path : path
            Its suffix decides the format: .csv, .tsv, .xlsx or .parquet.

        Returns
        -------
        tuple of Notice
            What had to be changed in writing.
        """
        return write_table(self.build_export(), path, self._input_paths)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary}>"

    def __getstate__(self) -> dict[str, Any]:
        """Return the state to pickle, with the cached values that the result rests on.

        The unpickled result then needs neither the input file nor a new fit.
        """
        cache = RecordingCache(self._runner.cache)
        replay = self._with_runner(Runner(cache, self._runner.owner))._compute_eagerly()
        for step in list_table_steps(self._step):
            replay._runner.get(plan_table(step))
        replay.notices  # noqa: B018 (this records the features and suggestions)
        return self._get_arguments() | {"_runner": cache.values}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _runner=Runner(RecordingCache(Cache(0), state["_runner"])))

    @property
    def _source(self) -> Source:
        return get_source(self._step)

    @property
    def _input_paths(self) -> tuple[Path, ...]:
        return tuple(path for source in name_sources(self._step) for path in source.paths)

    @property
    def _row_ids(self) -> RowIds:
        return self._runner.get(plan_row_ids(get_table_step(self._step)))

    def _compute_eagerly(self) -> Self:
        """Run the analysis now, so that bad input raises here and not on first use."""
        for name in self._eager_attributes:
            getattr(self, name)
        return self

    def _get_arguments(self) -> dict[str, Any]:
        """Return the instance's attributes, without the cached properties."""
        attributes, cls = vars(self).items(), type(self)
        return {
            name: value
            for name, value in attributes
            if not isinstance(getattr(cls, name, None), cached_property)
        }

    def _get_display_name(self, column: str) -> str:
        return self._presentation.display_names.get(column, column)

    def _with_presentation(self, presentation: Presentation) -> Self:
        """Return the same fit, whose sentences and names follow `presentation`."""
        if presentation == self._presentation:
            return self
        result = self._with_runner(self._runner)
        result._presentation = presentation
        return result

    def _with_runner(self, runner: Runner) -> Self:
        """Return the same result, computed through `runner`."""
        result = object.__new__(type(self))
        vars(result).update(self._get_arguments(), _runner=runner)
        return result


def create_result(runner: Runner, step: Step) -> Any:
    """Return the result of `step`, not yet computed, as the class that its spec declares."""
    return get_step_spec(step).load_component("result")(runner, step)


def describe_unused_columns(reasons: dict[str, str]) -> list[Notice]:
    """Return a notice that names the columns in `reasons`, if there are any."""
    if not reasons:
        return []
    names = format_list(reasons, MAX_NAMED_COLUMNS)
    return [Notice(f"Left out of the analysis by their role: {names}.", "columns-left-out")]


class RowResult(Result):
    """A result with a value for each row of its table."""

    _note_column: ClassVar[str] = "note"
    """The exported column that holds the reason for each row without a value."""
    _default_note: ClassVar[str] = "left out: it has gaps"

    @property
    @abstractmethod
    def left_out(self) -> Bools:
        """Whether each row took no part."""

    @property
    def can_join(self) -> bool:
        """Whether ``joined=True`` gives other rows: the file's own, from before a reshape."""
        return is_linked_to_file(self._step) and not (
            is_recoded_only(self._step) or has_file_rows(self._step)
        )

    def build_export(self, joined: bool = False) -> ExportTable:
        """Return the table that `export` writes."""
        if joined or is_recoded_only(self._step):
            return append_columns(
                *join_to_file(self._runner, self._step, self._added_columns, self._note_column)
            )
        return append_columns(self.table, self._added_columns)

    def to_frame(self, joined: bool = False) -> pd.DataFrame:
        """Return the rows with the result's columns, on the index of the input DataFrame.

        Parameters
        ----------
        joined : bool, default False
            After a reshape, return the file's own rows instead of the reshaped ones.
        """
        return self.build_export(joined).to_frame()

    def export(self, path: str | os.PathLike[str], joined: bool = False) -> tuple[Notice, ...]:
        """Write the rows with the result's columns, atomically and never over the input.

        Parameters
        ----------
        path : path
            Its suffix decides the format: .csv, .tsv, .xlsx or .parquet. For an .h5ad input, .h5ad writes a
            copy of it with the result added.
        joined : bool, default False
            After a reshape, write the file's own rows instead of the reshaped ones.

        Returns
        -------
        tuple of Notice
            What had to be changed in writing.
        """
        if not is_h5ad_path(path):
            return write_table(self.build_export(joined), path, self._input_paths)
        content, notices = self._build_h5ad()
        write_bytes(content, path, self._input_paths)
        return notices

    def _build_h5ad(self) -> tuple[bytes, tuple[Notice, ...]]:
        """Return a copy of the .h5ad input with the result added, and its notices."""
        embeddings = self._list_embeddings()
        return build_annotated_copy(
            self._source, self.table, {} if embeddings else self._added_columns, embeddings
        )

    def _list_embeddings(self) -> dict[str, np.ndarray]:
        """Return the arrays that an .h5ad export adds to obsm, in place of columns in obs."""
        return {}

    @abstractmethod
    def _build_columns(self) -> dict[str, Any]:
        """Return the columns that an export adds, with one value for each table row."""

    @cached_property
    def _added_columns(self) -> dict[str, Any]:
        """`_build_columns`, with missing values and a reason for the rows that took no part."""
        columns, left_out = self._build_columns(), self.left_out
        if left_out.any():
            columns = {
                name: pd.Series(values).convert_dtypes().mask(left_out) for name, values in columns.items()
            }
            columns[self._note_column] = pd.Series(self._build_notes(), dtype="str")
        return columns

    def _build_notes(self) -> np.ndarray:
        """Return the reason for each row that took no part, and None for the others."""
        notes = np.array([None, self._default_note])[self.left_out.astype(np.intp)]
        notes[self._list_excluded_rows()] = "left out on request"
        return notes

    def _list_excluded_rows(self) -> list[int]:
        return []

    def _get_index(self, rows: Ints) -> pd.Index:
        """Return the labels that the rows at these positions have in the input."""
        return pd.Index(rows) if self.table.index is None else self.table.index.take(rows)


class FeatureResult(RowResult):
    """A row result that was fitted on the `features` input of its step."""

    @property
    def left_out(self) -> Bools:
        """Whether each row took no part."""
        return self._expand_rows(np.zeros(len(self._features.rows), bool), True)

    @property
    def used_columns(self) -> list[str]:
        """The columns that were fitted on."""
        return list(dict.fromkeys(self._unreduced_features.sources))

    @property
    def unused_columns(self) -> dict[str, str]:
        """The reason for each column that was not fitted on."""
        reasons = self.table.unused_columns | self._unreduced_features.state.get("unused", {})
        used_columns = set(self.used_columns)
        return {
            name: reasons.get(name, "Not selected.") for name in self.table.roles if name not in used_columns
        }

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Every automatic decision, as a sentence with a ``code``."""
        return (*self._list_table_notices(), *self._features.notices)

    @property
    def _features_step(self) -> Step:
        return get_features_step(self._step)

    @cached_property
    def _features(self) -> Features:
        return self._runner.get(plan_features(self._features_step))

    @property
    def _unreduced_features(self) -> Features:
        return self._runner.get(plan_features(get_unreduced_step(self._features_step)))

    def _list_table_notices(self) -> list[Notice]:
        suggestions = self._runner.get(plan_suggestions(get_table_step(self._step)))
        accounted_for = set(self._list_accounted_columns())
        by_role = {
            name: reason for name, reason in self.table.unused_columns.items() if name not in accounted_for
        }
        suggested = (suggestion.notice for suggestion in suggestions)
        return [*self.table.notices, *suggested, *describe_unused_columns(by_role)]

    def _list_accounted_columns(self) -> list[str]:
        """Return the columns that are in use, and those that the preparation dropped with its own notice."""
        features = self._unreduced_features
        return [*features.sources, *features.state.get("unused", ())]

    def _list_excluded_rows(self) -> list[int]:
        return list(get_unreduced_step(self._features_step).settings.get("leave_out", ()))

    def _expand_rows(self, values: np.ndarray, missing_value: Any) -> np.ndarray:
        """Return a new array with one value for each table row, from one for each feature row."""
        if len(values) == len(self.table.frame):
            return values.copy()
        expanded = np.full((len(self.table.frame), *values.shape[1:]), missing_value, values.dtype)
        expanded[self._features.rows] = values
        return expanded
