"""The declaration of the time series clustering analysis."""

from coterie.api.spec import TABLE_KINDS, AnalysisSpec, CommandSpec, PageSpec, StepSchema

SPEC = AnalysisSpec(
    package="coterie.api.series",
    name="series",
    title="series clusters",
    position=60,
    kind="cluster series",
    schema=StepSchema({"features": ("series",)}, settings={"method": str}),
    other_steps={"series": StepSchema({"table": TABLE_KINDS}, features="plan:plan_series_features")},
    function="function:cluster_series",
    parameters="parameters:PARAMETERS",
    planner="plan:plan_series",
    result="result:SeriesClustering",
    applier="apply:SeriesApplier",
    script="script:build_series_call",
    report="report:SeriesSection",
    builder="builder:SeriesBuilder",
    command=CommandSpec("series", "group time series by their shape", "command:SeriesCommand"),
    page=PageSpec("pages/8_Series.py", "Series", "shapes in time"),
)
