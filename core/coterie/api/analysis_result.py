"""The base classes of the results that specs declare: each has a plan, a recipe and a script, and saves."""

import os
from functools import cached_property
from typing import Any

from coterie.api.inputs import Data
from coterie.api.recipes import write_recipe
from coterie.api.registry import get_step_spec
from coterie.api.results import FeatureResult, Result
from coterie.api.saved.analysis import Analysis
from coterie.api.saving import analysis_of
from coterie.api.script import write_script
from coterie.messages import Notice


class AnalysisResult[P](Result):
    """The result of an analysis whose planner returns a `P`."""

    @cached_property
    def _plan(self) -> P:
        return get_step_spec(self._step).load_component("planner")(self._runner, self._step)

    @property
    def recipe(self) -> str:
        """The steps that give this result, as JSON for `coterie.run`."""
        return write_recipe(self._runner, self._step)

    @property
    def script(self) -> str:
        """A Python script that reproduces this result."""
        return write_script(self._runner, self._step)

    @cached_property
    def analysis(self) -> Analysis:
        """What was fitted, without the table."""
        return analysis_of(self)

    def save(self, path: str | os.PathLike[str], ids: bool = True) -> tuple[Notice, ...]:
        """Write what was fitted to a file for `coterie.load`.

        Parameters
        ----------
        path : path
            The file to write.
        ids : bool, default True
            Whether to store a hash of each row's id, by which drift tells who changed cluster.

        Returns
        -------
        tuple of Notice
            What the file holds of the fitted rows.
        """
        return self.analysis.save(path, ids)

    def apply(self, data: Data, as_of: Any = None, **options: Any) -> Any:
        """Apply what was fitted to new rows. See `Analysis.apply`."""
        return self.analysis.apply(data, as_of, **options)


class RowAnalysisResult[P](AnalysisResult[P], FeatureResult):
    """The result of an analysis that is fitted on features and has a value for each row."""
