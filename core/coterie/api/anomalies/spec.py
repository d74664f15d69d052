"""The declaration of the anomaly detection analysis."""

from coterie.api.spec import CLUSTER_KINDS, FEATURE_KINDS, AnalysisSpec, CommandSpec, PageSpec, StepSchema

SPEC = AnalysisSpec(
    package="coterie.api.anomalies",
    name="anomalies",
    title="anomalies",
    position=20,
    kind="anomalies",
    schema=StepSchema(
        {"features": FEATURE_KINDS},
        {"clusters": CLUSTER_KINDS},
        settings={"method": str},
        optional_settings={"marks": dict},
        row_settings=("marks",),
    ),
    function="function:anomalies",
    parameters="parameters:PARAMETERS",
    planner="plan:plan_anomalies",
    result="result:Anomalies",
    applier="apply:AnomalyApplier",
    report="report:AnomalySection",
    builder="builder:AnomalyBuilder",
    command=CommandSpec(
        "anomalies", "rank the odd rows of a table, each with its reason", "command:AnomalyCommand"
    ),
    page=PageSpec("pages/5_Anomalies.py", "Anomalies", "odd rows", "crisis_alert"),
)
