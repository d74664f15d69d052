"""The result of `coterie.reduce`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from coterie.api.analysis_result import RowAnalysisResult
from coterie.api.reduction.column_axes import ColumnAxes
from coterie.api.reduction.factor import Factor
from coterie.api.reduction.factor_solution import FactorSolution
from coterie.api.reduction.plan import ReductionPlan
from coterie.arrays import Floats, Ints, State
from coterie.diagnostics import Diagnostic, Images, Patterns
from coterie.engine.declarations import SEED, Param
from coterie.engine.tasks import Task
from coterie.evaluation.images import find_pixel_columns
from coterie.evaluation.map_quality import Quality, compute_misplacement
from coterie.evaluation.similar import Similar, find_similar_rows, find_similar_texts, get_feature_index
from coterie.features.encoding import restore
from coterie.kernels.points import Points
from coterie.messages import InputError, Notice, format_count, format_list
from coterie.methods.factors.scales import read_scale_scores
from coterie.methods.reduction.base import Decoder, Sampler, get_reducers
from coterie.methods.reduction.linear import Projection
from coterie.tables.export import append_columns

MAX_IMAGES = 32
MAX_SAMPLED_CELLS = 20_000_000


class Reduction(RowAnalysisResult[ReductionPlan]):
    """A few coordinates for each row of a table."""

    _note_column = "map_note"
    _eager_attributes = ("_fit",)

    @property
    def summary(self) -> str:
        """The result in a sentence."""
        if isinstance(self._plan.method, ColumnAxes):
            rows = format_count(self._points.rows, "row")
            return f"The map shows {rows} by {format_list(self._fit['axis_columns'])}, in their own units."
        if factors := self.factors:
            return (
                f"The {format_count(len(factors.loadings), 'item')} of "
                f"{format_count(self._points.rows, 'row')} form "
                f"{format_count(len(factors.reliability), 'scale')}."
            )
        columns = format_count(len(set(self._features.sources)), "column")
        return (
            f"{self._plan.method.title} puts {format_count(self._points.rows, 'row')} of {columns} "
            f"into {format_count(self.dims, 'dimension')}."
        )

    @property
    def method(self) -> str:
        """The method that was fitted."""
        return self._plan.method.id

    @property
    def dims(self) -> int:
        """The number of coordinates."""
        return self._fit["coordinates"].shape[1]

    @cached_property
    def coordinates(self) -> Floats:
        """One row for each table row. NaN for a row that was left out."""
        return self._expand_rows(self._fit["coordinates"][self._points.inverse], np.nan)

    @property
    def column_names(self) -> list[str]:
        """The name of each coordinate in an export."""
        return [f"{self.method}_{axis + 1}" for axis in range(self.dims)]

    @property
    def axes(self) -> list[str]:
        """What each coordinate shows."""
        return self._plan.method.get_axis_names(self._fit, self._features.sources)

    @property
    def loadings(self) -> pd.DataFrame | None:
        """Each feature's weight on each axis, if the axes are linear combinations of the features."""
        if self.factors:
            return self.factors.loadings
        method = self._plan.method
        loadings = method.get_loadings(self._fit) if isinstance(method, Projection) else None
        return (
            None
            if loadings is None
            else pd.DataFrame(loadings.T, list(self._features.names), self.column_names)
        )

    @cached_property
    def factors(self) -> FactorSolution | None:
        """Under "factor": its ``items``, ``communalities``, ``correlations``, ``kmo`` and ``sphericity``."""
        return FactorSolution(self._fit) if isinstance(self._plan.method, Factor) else None

    @property
    def reliability(self) -> pd.DataFrame | None:
        """Under "factor": each scale's ``items``, those that are ``reversed``, its ``alpha`` and
        ``omega``."""
        return self.factors.reliability if self.factors else None

    @cached_property
    def scores(self) -> pd.DataFrame | None:
        """Under "factor": each row's mean of the answered items of each scale, on the input's index."""
        if not self.factors:
            return None
        scores = pd.DataFrame(
            read_scale_scores(self._model, self.table), self._get_index(np.arange(len(self.left_out)))
        )
        scores.loc[self.left_out] = np.nan
        return scores

    @property
    def used_columns(self) -> list[str]:
        """The columns that were fitted on."""
        return list(self._fit["items"]) if self.factors else super().used_columns

    @property
    def quality(self) -> Quality:
        """How well the coordinates preserve neighbours and distances."""
        return self._runner.get(self._plan.quality)

    @property
    def misplacement(self) -> Floats:
        """For each row, the fraction of rows that are more like it than its median mapped neighbour."""
        coordinates = self._runner.get(self._plan.comparable_coordinates)
        return self._expand_rows(
            compute_misplacement(self._points, coordinates)[self._points.inverse], np.nan
        )

    def similar(self, row: int | str, count: int = 10) -> pd.DataFrame:
        """Find the rows that are most like a row or a text.

        Parameters
        ----------
        row : int or str
            A row's position, or words to compare with the free-text columns.
        count : int, default 10
            How many rows to return.

        Returns
        -------
        DataFrame
            The rows with their ``distance``, the nearest first, on the input's index.
        """
        nearest = self.find_neighbours(row, count)
        frame = append_columns(self.table, {"distance": nearest.distances}, nearest.rows).to_frame()
        return frame.set_axis(self._get_index(nearest.rows))

    def find_neighbours(self, row: int | str, count: int = 10) -> Similar:
        """Return the positions and distances of the rows that `similar` lists."""
        if isinstance(row, str):
            return find_similar_texts(self.table, row, count)
        get_feature_index(self._features, row)
        return self._runner.get(Task(find_similar_rows, self._plan.features, int(row), int(count)))

    def reconstruct(self, rows: Ints | Sequence[int] | None = None) -> pd.DataFrame:
        """Rebuild the used columns from the coordinates, in their own units.

        Parameters
        ----------
        rows : sequence of int, optional
            The positions of the rows to rebuild. Default: all that were fitted.

        Returns
        -------
        DataFrame
            On the input's index.
        """
        feature_rows = (
            slice(None) if rows is None else [get_feature_index(self._features, row) for row in rows]
        )
        return self._decode_rows(feature_rows).set_axis(self._get_index(self._features.rows[feature_rows]))

    def denoised(self) -> pd.DataFrame:
        """Return the table with each used number, date and category rebuilt. All other cells stay."""
        frame = append_columns(self.table, {}).to_frame()
        rebuilt = self._decode_rows(slice(None)).set_axis(self._features.rows)
        for name in rebuilt:
            if self.table.roles[name] != "text":
                column = rebuilt[name]
                if len(column) < len(frame):
                    unfitted = self.table.frame[name][self.left_out]
                    column = pd.concat(
                        [column, unfitted if column.dtype.kind in "fM" else unfitted.astype("str")]
                    )
                frame[name] = column.sort_index().array
        return frame

    def sample(self, count: int = 100, seed: int = 0) -> pd.DataFrame:
        """Draw `count` new rows from the model, in the table's own units."""
        method: Sampler = self._require_capability(Sampler, "draw new rows")
        count_param = Param("count", "Rows", int, None, "", low=1, high=self.max_samples)
        return self._restore_units(
            method.sample_rows(self._model, count_param.check_value(count), SEED.check_value(seed))
        )

    @property
    def max_samples(self) -> int:
        """The highest `count` that `sample` takes."""
        return max(1000, MAX_SAMPLED_CELLS // max(self.dims, len(self._features.names)))

    @cached_property
    def pixel_columns(self) -> list[str]:
        """If each row is a square image, the columns of its pixels."""
        return find_pixel_columns(self.table)

    def build_images(self, caption: str, rows: pd.DataFrame, labels: list[str]) -> Images:
        """Return `rows`, in the table's units, as images.

        Constant pixels, which took no part, are filled in.
        """
        constants = self.table.frame[self.pixel_columns].iloc[0]
        pixels = rows.reindex(columns=self.pixel_columns).astype(float).fillna(constants)
        return Images("", caption, "", "", pixels.to_numpy(float), labels, signed=False)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Chart data about the method's own fit."""
        return [
            self._convert_to_images(chart) if isinstance(chart, Patterns) and self.pixel_columns else chart
            for chart in self._plan.method.build_diagnostics(self._fit, self._features.names)
        ]

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Every automatic decision, as a sentence with a ``code``."""
        inherited = (
            [*self._list_table_notices(), *self._list_factor_notices()] if self.factors else super().notices
        )
        notices = [*inherited, *self._plan.method.list_notices(self._fit, self._plan.settings)]
        if constant_count := int((np.ptp(self._fit["coordinates"], axis=0) == 0).sum()):
            text = (
                f"The rows do not differ along {constant_count:,} of the "
                f"{format_count(self.dims, 'dimension')}."
            )
            notices.append(Notice(text, "flat-dimensions"))
        return tuple(notices)

    @property
    def findings(self) -> list[str]:
        """What the method reports about its fit, in sentences."""
        return self._plan.method.list_findings(self._fit)

    @cached_property
    def _points(self) -> Points:
        return self._runner.get(self._plan.points)

    @cached_property
    def _fit(self) -> State:
        return self._runner.get(self._plan.fit)

    @cached_property
    def _model(self) -> State:
        return self._plan.method.build_model(self._fit)

    def _list_factor_notices(self) -> list[Notice]:
        """Return the preparation's notices on rows. Those on scaling and gaps do not apply to items."""
        codes = ("rows-left-out", "incomplete-rows")
        notices = [notice for notice in self._features.notices if notice.code in codes]
        if self.table.frame[self.used_columns].isna().any(axis=None):
            notices.append(Notice("Each correlation is taken on the rows that have both items.", "pairwise"))
        return notices

    def _build_columns(self) -> dict[str, Any]:
        scores = (
            {} if self.scores is None else {name: column.to_numpy() for name, column in self.scores.items()}
        )
        return scores | dict(zip(self.column_names, self.coordinates.T, strict=True))

    def _list_embeddings(self) -> dict[str, np.ndarray]:
        return {f"X_{self._plan.method.id}": self.coordinates}

    def _decode_rows(self, feature_rows: slice | list[int]) -> pd.DataFrame:
        method: Decoder = self._require_capability(Decoder, "rebuild rows")
        return self._restore_units(
            method.inverse_transform(
                self._model, self._fit["coordinates"][self._points.inverse[feature_rows]]
            )
        )

    def _restore_units(self, values: Floats) -> pd.DataFrame:
        if self._features_step.kind != "prepare":
            raise InputError("Rows cannot be rebuilt through two reductions.", "cannot-decode")
        return restore(self._features.state, values)

    def _convert_to_images(self, patterns: Patterns) -> Images:
        weights = pd.DataFrame(patterns.weights[:MAX_IMAGES], columns=list(patterns.features))
        labels = [str(index + 1) for index in range(len(weights))]
        pixels = weights.reindex(columns=self.pixel_columns, fill_value=0).to_numpy(float)
        return Images(patterns.title, patterns.caption, "", "", pixels, labels, signed=True)

    def _require_capability(self, capability: type, action: str) -> Any:
        """Return the method, or raise an InputError that lists the methods which are a `capability`."""
        if not isinstance(self._plan.method, capability):
            capable = [name for name, method in get_reducers().items() if isinstance(method, capability)]
            raise InputError(
                f"{self._plan.method.title} cannot {action}; {format_list(capable, 9)} can.", "cannot-decode"
            )
        return self._plan.method
