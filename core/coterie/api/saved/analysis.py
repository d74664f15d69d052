"""`coterie.load`, and the analysis that it returns."""

import os
from dataclasses import replace
from typing import Any

from coterie.api.basket_inputs import open_basket_source
from coterie.api.inputs import Data, create_runner
from coterie.api.joined_tables import Tables
from coterie.api.keywords import declare_keywords
from coterie.api.parameters import READ_KEYWORDS
from coterie.api.registry import get_specs
from coterie.api.saved.applied import Applied
from coterie.api.saved.applier import get_applier
from coterie.api.saved.contents import AnalysisContents
from coterie.engine.declarations import Settings
from coterie.engine.runner import Runner
from coterie.io.archive import guard_untrusted_content, pack_state, unpack_state
from coterie.io.files import write_bytes
from coterie.messages import InputError, Notice
from coterie.tables.source import Source, open_source


def load(path: str | os.PathLike[str] | Source) -> Analysis:
    """Open a saved analysis. No code in the file is ever run.

    Parameters
    ----------
    path : path
        A file from ``result.save``, ``--save`` or the dashboard.

    Returns
    -------
    Analysis
    """
    if not isinstance(path, str | os.PathLike | Source):
        raise InputError(f"Give the path of a saved analysis, not {type(path).__name__}.", "not-an-analysis")
    source = open_source(path)
    analysis = Analysis(
        unpack_state(source.name, source.read_bytes()), file=source.path, file_name=source.name
    )
    with guard_untrusted_content(source.name):
        for name in ("summary", "notices", "marks", "columns", "recipe", "steps"):
            getattr(analysis, name)
    return analysis


class Analysis(AnalysisContents):
    """What was fitted, as plain arrays and JSON values. It needs neither the table nor the cache."""

    def without_ids(self) -> Analysis:
        """Return the same analysis without the hashes of ids, by which it tells who changed cluster.

        The hashes of payees, by which it tells which are new, are removed too.
        """
        parts = {name: get_applier(name).remove_hashes(part) for name, part in self.state["parts"].items()}
        return replace(self, state=self.state | {"members": None, "parts": parts})

    def to_bytes(self) -> bytes:
        """Return the content of the file that `save` writes."""
        return pack_state(self.state)

    def save(self, path: str | os.PathLike[str], ids: bool = True) -> tuple[Notice, ...]:
        """Write the analysis to a file, atomically.

        Parameters
        ----------
        path : path
            The file to write.
        ids : bool, default True
            Whether to store the hashes of the rows' ids.

        Returns
        -------
        tuple of Notice
            What the file holds of the fitted rows.
        """
        analysis = self if ids else self.without_ids()
        write_bytes(analysis.to_bytes(), path, self._input_paths)
        return analysis.notices

    @declare_keywords(lambda: READ_KEYWORDS)
    def apply(self, data: Data, as_of: Any = None, tables: Tables = None, **options: Any) -> Any:
        """Give new rows the fitted clusters, anomaly scores, map coordinates and labels, or apply rules.

        Parameters
        ----------
        data : path, DataFrame, Table or list of these
            The new rows. They are read as the fitted ones were, unless a reading option is given.
        as_of : date, optional
            The date that recency counts from. Default: the last date in `data`.
        tables : dict or list, optional
            The tables to join: by their names in `joined_tables`, or a list of files with those names.
            Default: the fitted ones, unless the analysis was loaded from a file.

        Returns
        -------
        Applied, AppliedRules or AppliedRecommendations
        """
        source = open_basket_source(data) if "baskets" in self.state else open_source(data)
        return apply_analysis(create_runner(), self, source, as_of, options, tables)

    def __repr__(self) -> str:
        return f"<Analysis: {self.summary}>"


def apply_analysis(
    runner: Runner, analysis: AnalysisContents, source: Source, as_of: Any, reading: Settings, tables: Tables
) -> Any:
    """Return the computed result of `analysis` on `source`, as the class that suits what it holds."""
    if "baskets" not in analysis.state:
        return Applied(runner, source, analysis, as_of, reading, tables)._compute_eagerly()
    if as_of is not None:
        raise InputError(
            "as_of is the date to count recency from, and this analysis has none.", "bad-setting"
        )
    with guard_untrusted_content(analysis.file_name):
        result_class = get_specs()[analysis.state["baskets"]["name"]].load_component("applied")
        return result_class(runner, source, analysis, reading, tables)._compute_eagerly()
