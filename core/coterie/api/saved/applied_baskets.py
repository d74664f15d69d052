"""The base class for the results of applying saved rules or recommendations to new baskets."""

import os
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from coterie.api.basket_inputs import ListSource
from coterie.api.joined_tables import Tables, match_tables
from coterie.api.plans.tables import create_read_step
from coterie.api.results import Result
from coterie.api.saved.contents import AnalysisContents
from coterie.api.saved.table_steps import build_table_step
from coterie.arrays import Ints, State
from coterie.engine.declarations import Settings
from coterie.engine.recipe import MAIN_SOURCE
from coterie.engine.runner import Runner
from coterie.io.archive import guard_untrusted_content
from coterie.io.files import write_bytes
from coterie.io.values.words import get_level_key
from coterie.io.writers.export_table import ExportTable, build_export_table
from coterie.messages import Notice, format_count, format_number, format_percent
from coterie.methods.association.baskets import Baskets
from coterie.methods.association.fitted import extract_as_fitted
from coterie.reporting.markup import render_document, render_list, render_note, render_table, render_tag
from coterie.tables.source import Source

MAX_FAILING_SHARE = 0.2
"""A refit is due when more than this share of the rules are weaker, or of the entries are of unknown
items."""
MAX_REPORTED_ROWS = 200


class AppliedBaskets(Result):
    """New baskets under a saved analysis."""

    _eager_attributes: ClassVar[tuple[str, ...]] = ("summary", "drift_reasons")
    _reported_columns: ClassVar[Sequence[str]]

    def __init__(
        self,
        runner: Runner,
        source: Source,
        analysis: AnalysisContents,
        reading: Settings,
        tables: Tables = None,
    ) -> None:
        self._analysis, self._part = analysis, analysis.state["baskets"]
        with guard_untrusted_content(analysis.file_name):
            sources = match_tables(analysis.joined_tables, tables, analysis._joined_sources)
            self._sources = sources | {MAIN_SOURCE: source}
            # A caller's list of baskets has no columns to be read as the fitted ones.
            step, self._step_notices = create_read_step(source, reading), tuple[Notice, ...]()
            if not (self._part["is_list"] or isinstance(source, ListSource)):
                step, self._step_notices = build_table_step(
                    runner, self._sources, analysis.state, reading, None
                )
        super().__init__(runner, step)

    @classmethod
    @abstractmethod
    def _build_model(cls, result: Any) -> State:
        """Return what is saved of `result`. Its "items" names the items that it knows."""

    @classmethod
    def _list_privacy_notices(cls, part: State) -> list[Notice]:
        return []

    @property
    def analysis(self) -> AnalysisContents:
        """The analysis that was applied."""
        return self._analysis

    @cached_property
    def baskets(self) -> Baskets:
        """The new baskets."""
        return extract_as_fitted(
            self.table, self._part["form"], self._part["is_list"] or isinstance(self._source, ListSource)
        )

    @property
    @abstractmethod
    def frame(self) -> pd.DataFrame:
        """The table that `export` writes."""

    @property
    def drift_reasons(self) -> list[str]:
        """Why the analysis should be fitted again. Empty if nothing speaks for that."""
        unknown = self.baskets.counts[~np.isin(self.baskets.names, self._list_known_names())].sum()
        if (share := unknown / self.baskets.counts.sum()) <= MAX_FAILING_SHARE:
            return []
        return [f"{format_percent(share)} of the new entries are of items that the fitted file did not have."]

    @property
    def verdict(self) -> Literal["refit", "still fits", "cannot tell"]:
        """Whether the analysis still fits these baskets."""
        return "refit" if self.drift_reasons else "still fits"

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Every automatic decision, as a sentence with a ``code``."""
        return (*self.table.notices, *self._step_notices, *self.baskets.notices)

    @property
    def html(self) -> str:
        """The verdict and the first rows of `frame`, as one HTML page that opens offline."""
        shown = self.frame[list(self._reported_columns)]
        text_count = len(shown.select_dtypes(exclude="number").columns)
        rows = (
            [
                "" if pd.isna(cell) else format_number(cell) if isinstance(cell, float) else cell
                for cell in row
            ]
            for row in shown.head(MAX_REPORTED_ROWS).itertuples(index=False)
        )
        return render_document(
            f"Drift: {self._source.name}",
            render_tag("h1", f"Does the analysis still fit {self._source.name}?"),
            render_note(f"The analysis: {self.analysis.summary}"),
            render_list([f"Verdict: {self.verdict}.", self.summary, *self.drift_reasons]),
            render_table(list(shown), rows, text_count),
            render_note(f"{min(len(shown), MAX_REPORTED_ROWS):,} of {format_count(len(shown), 'row')}."),
            render_list(self.notices),
        )

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write `html` to `path`."""
        write_bytes(self.html.encode(errors="replace"), path, self._input_paths)

    def build_export(self) -> ExportTable:
        """Return the table that `export` writes: `frame`."""
        return build_export_table(self.frame)

    @property
    def _input_paths(self) -> tuple[Path, ...]:
        return (*super()._input_paths, *filter(None, [self.analysis.file]))

    def _list_known_names(self) -> list[str]:
        indices = self._match_items(self.baskets)
        return [self.baskets.names[index] for index in indices[indices >= 0]]

    def _match_items(self, baskets: Baskets) -> Ints:
        """Return the index in `baskets` of each fitted item, or -1. Spellings match as within a file."""
        by_key = {get_level_key(name): index for name, index in reversed(baskets.index_by_name.items())}
        names = map(str, self._part["model"]["items"])
        return np.array(
            [baskets.index_by_name.get(name, by_key.get(get_level_key(name), -1)) for name in names]
        )
