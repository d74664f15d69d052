"""What the pages show of a project. It is typed, is not stored, and no result depends on it."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

from coterie.api.reduction.maps import MapView
from coterie.api.saved.analysis import Analysis
from coterie.api.saved.applied import Applied
from coterie.api.saved.applied_baskets import AppliedBaskets
from coterie.tables.source import Source

MapTopic = Literal["map", "reduce"]
"""The map that all pages share, or the one on the Reduce page."""
GROUPS_COLOUR = " My groups"
"""The "Colour by" option for the selections that were kept under a name."""


class ColumnView(TypedDict, total=False):
    find: str
    column: str
    typed: bool


class BulkRoleView(TypedDict, total=False):
    picked: list[str]
    patterns: str
    role: str


class ClusterView(TypedDict, total=False):
    column: str
    known: str
    first_compared: str
    second_compared: str
    outcome: str
    level: str
    first_group: int | str
    second_group: int | str
    marked: int
    annotation: str


class HeatmapView(TypedDict, total=False):
    columns: int
    pick: str


class ReduceView(TypedDict, total=False):
    colour: str
    biplot: bool
    compared: list[str]
    sample_seed: int
    sample_count: int


class ExploreView(TypedDict, total=False):
    chart: str
    colour: str
    size: str
    label: str
    columns: list[str]


class SharedMapView(TypedDict, total=False):
    has_tiles: bool
    """It is not stored, so no project that is opened or imported can request tiles unasked."""


class AnomalyView(TypedDict, total=False):
    check: str
    date: str
    label: str


class BasketView(TypedDict, total=False):
    is_form_open: bool
    view: str
    verdict: str
    item: str
    rule: str
    exceptions: bool
    user: str
    basket: list[str]


class SeriesView(TypedDict, total=False):
    aligned: bool
    steps_confirmed: bool


class TopicView(TypedDict, total=False):
    query: str


class LabelView(TypedDict, total=False):
    ask: int
    features: str


class ExportView(TypedDict, total=False):
    format: str
    joined: bool
    ids: bool
    analysis: str


class RowFocus(TypedDict, total=False):
    """The rows in focus, by position, so it is reset whenever the rows change."""

    search: str
    matches: list[int]
    row: int
    ranking: str
    """The fingerprint of the anomalies that `queue_row` and `queue_page` refer to."""
    queue_row: int
    queue_page: int
    event: int
    """The rank of the event in focus, from 0."""
    series: int
    reading: int


@dataclass
class ViewState:
    """What the pages show of the project. No result depends on it. An absent key takes its default."""

    data: ColumnView = field(default_factory=ColumnView)
    bulk_roles: BulkRoleView = field(default_factory=BulkRoleView)
    prepare: ColumnView = field(default_factory=ColumnView)
    cluster: ClusterView = field(default_factory=ClusterView)
    heatmap: HeatmapView = field(default_factory=HeatmapView)
    reduce: ReduceView = field(default_factory=ReduceView)
    explore: ExploreView = field(default_factory=ExploreView)
    map: SharedMapView = field(default_factory=SharedMapView)
    anomalies: AnomalyView = field(default_factory=AnomalyView)
    rules: BasketView = field(default_factory=BasketView)
    recommend: BasketView = field(default_factory=BasketView)
    series: SeriesView = field(default_factory=SeriesView)
    topics: TopicView = field(default_factory=TopicView)
    label: LabelView = field(default_factory=LabelView)
    export: ExportView = field(default_factory=ExportView)
    map_axes: dict[str, list[int]] = field(default_factory=dict)
    """The axes drawn of a reduction, by its method and dimensions."""
    saved_parts: dict[str, bool] = field(default_factory=dict)
    """Whether "Save analysis" includes each other analysis, where the user has said so."""
    reshape_form: dict[str, Any] = field(default_factory=dict)
    """The "method" chosen in the reshape form."""
    reshape_drafts: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The settings typed into that form and not yet applied, by reshape."""
    drawn_maps: dict[MapTopic, MapView] = field(default_factory=dict)
    """The last map that was ready, which is drawn while its successor is being fitted."""
    pending_maps: set[MapTopic] = field(default_factory=set)
    _focus: tuple[str, RowFocus] = field(default_factory=lambda: ("", RowFocus()))

    def get_focus(self, rows_key: str) -> RowFocus:
        if self._focus[0] != rows_key:
            self._focus = rows_key, RowFocus()
        return self._focus[1]


@dataclass
class ApplyState:
    """The inputs of the Apply page, which belong to no project, and its last result."""

    analysis: Analysis | None = None
    source: Source | None = None
    tables: dict[str, Source] = field(default_factory=dict)
    """The tables that the analysis joins, by name."""
    options: dict[str, Any] = field(default_factory=dict)
    result: Applied | AppliedBaskets | None = None
    result_inputs: tuple[object, ...] = ()
