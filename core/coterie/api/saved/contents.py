"""What the state of a saved analysis holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from coterie.api.joined_tables import list_joined_names
from coterie.api.recipes import validate_step
from coterie.api.registry import get_specs
from coterie.api.saved.applier import get_applier
from coterie.arrays import State
from coterie.engine import recipe
from coterie.engine.recipe import Step
from coterie.messages import Notice, format_count, format_list
from coterie.tables.source import Source


@dataclass(frozen=True, eq=False, repr=False)
class AnalysisContents:
    state: State
    """What was fitted, as plain arrays and JSON values."""
    fitted_path: Path | None = field(default=None, kw_only=True)
    """The file that it was fitted on, which `save` never overwrites."""
    _input_paths: tuple[Path, ...] = field(default=(), kw_only=True)
    """`fitted_path`, with any files that were appended or joined."""
    _joined_sources: Mapping[str, Source] = field(default_factory=dict, kw_only=True)
    """The tables that were joined, by their names in its recipe. A saved file holds none of them."""
    file: Path | None = field(default=None, kw_only=True)
    """The file that it was loaded from, unless that was an upload."""
    file_name: str | None = field(default=None, kw_only=True)
    """The name of the file or upload that it was loaded from."""

    @property
    def steps(self) -> dict[str, Step]:
        """The final step of each part's recipe: "clusters", "anomalies", "map", "labels", ..."""
        steps = {name: validate_step(recipe.from_json(text)) for name, text in self.state["recipes"].items()}
        if self.marks and "anomalies" in steps:
            # Format 1 may hold the marks beside the recipe only.
            steps["anomalies"] = steps["anomalies"].with_settings(marks=self.marks)
        return steps

    @property
    def recipe(self) -> str:
        """The recipe of the first part, as JSON."""
        return self.state["recipes"][next(iter(self.state["parts"] or self.state["recipes"]))]

    @property
    def names(self) -> list[str]:
        """The clusters' names."""
        return list(get_cluster_part(self.state).get("names", ()))

    @property
    def marks(self) -> Mapping[str, str]:
        """The marks on anomalies, by row position."""
        return dict(self.state["marks"])

    @property
    def columns(self) -> list[str]:
        """The columns that a new file must have."""
        return list(self.state["reading"]["required"]) if "reading" in self.state else []

    @property
    def joined_tables(self) -> list[str]:
        """The names of the other files that it joins. It holds none of their rows."""
        return list(dict.fromkeys(name for step in self.steps.values() for name in list_joined_names(step)))

    @property
    def notices(self) -> tuple[Notice, ...]:
        """What it holds of the fitted rows. Empty if it holds summaries only."""
        return tuple(_list_privacy_notices(self.state))

    @property
    def summary(self) -> str:
        """Its parts and what they were fitted on, in a sentence."""
        specs, fitted_on = get_specs(), self.state["fitted_on"]
        parts = [
            format_count(len(self.names), "cluster") if _assigns_clusters(name) else specs[name].title
            for name in self.state["recipes"]
        ]
        rows = format_count(fitted_on["rows"], "row")
        return f"{format_list(parts).capitalize()}, fitted on {rows} from {fitted_on['name']}."


def get_cluster_part(state: State) -> State:
    """Return the part that assigns clusters, or an empty one."""
    return next((part for name, part in state["parts"].items() if _assigns_clusters(name)), {})


def _assigns_clusters(name: str) -> bool:
    return bool(get_specs()[name].applier) and get_applier(name).assigns_clusters


def _list_privacy_notices(state: State) -> list[Notice]:
    notices, total = [], state["fitted_on"]["rows"]
    counts = {
        get_specs()[name].title: get_applier(name).count_user_data(part)
        for name, part in state["parts"].items()
    }
    if row_counts := {title: row_count for title, (row_count, _) in counts.items() if row_count}:
        text = (
            f"The saved file holds the prepared values of up to {min(sum(row_counts.values()), total):,} of "
            f"your {format_count(total, 'row')}, to place new rows for the {format_list(row_counts)}. Share "
            "it as you would them."
        )
        notices.append(Notice(text, "holds-rows"))
    if value_counts := {title: value_count for title, (_, value_count) in counts.items() if value_count}:
        text = (
            f"The saved file holds {format_count(sum(value_counts.values()), 'prepared value')} from your "
            "columns, sorted and not linked into rows, to score new rows for the "
            f"{format_list(value_counts)}. Share it as you would them."
        )
        notices.append(Notice(text, "holds-values"))
    if part := state.get("baskets"):
        notices += get_specs()[part["name"]].load_component("applied")._list_privacy_notices(part)
    for name, part in state["parts"].items():
        notices += get_applier(name).describe_hashes(part)
    if members := state["members"]:
        text = (
            f"The saved file holds a hash of each {members['column']} with its cluster, to tell who moved. "
            "Anyone who knows or guesses one can look it up."
        )
        notices.append(Notice(text, "holds-ids"))
    return notices
