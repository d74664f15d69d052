"""The declaration of the dimensionality reduction analysis."""

from coterie.api.spec import CLUSTER_KINDS, FEATURE_KINDS, AnalysisSpec, CommandSpec, PageSpec, StepSchema

SPEC = AnalysisSpec(
    package="coterie.api.reduction",
    name="map",
    title="map",
    position=30,
    kind="reduce",
    schema=StepSchema(
        {"features": (*FEATURE_KINDS, "series")},
        {"clusters": CLUSTER_KINDS},
        optional_settings={"method": str},
        features="plan:plan_reduced_features",
    ),
    variable="reduction",
    function="function:reduce",
    parameters="parameters:PARAMETERS",
    planner="plan:plan_reduction",
    result="result:Reduction",
    applier="apply:ReductionApplier",
    script="script:build_reduction_call",
    report="report:MapSection",
    builder="builder:ReductionBuilder",
    command=CommandSpec(
        "reduce", "give each row a few coordinates, for a map or a model", "command:ReduceCommand"
    ),
    page=PageSpec("pages/4_Reduce.py", "Reduce", "maps"),
)
