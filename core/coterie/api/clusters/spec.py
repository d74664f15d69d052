"""The declaration of the clustering analysis."""

from coterie.api.spec import CLUSTER_KINDS, FEATURE_KINDS, AnalysisSpec, CommandSpec, PageSpec, StepSchema

EDITABLE = {"clusters": (*CLUSTER_KINDS, "cluster series", "topics")}

SPEC = AnalysisSpec(
    package="coterie.api.clusters",
    name="clusters",
    title="clusters",
    position=10,
    kind="cluster",
    schema=StepSchema(
        {"features": FEATURE_KINDS},
        settings={"method": str},
        optional_settings={"pinned": dict, "level_names": dict},
        pin_settings=("pinned", "level_names"),
    ),
    other_steps={
        "merge": StepSchema(EDITABLE, settings={"clusters": list}, is_edit=True),
        "split": StepSchema(
            {"clusters": (*CLUSTER_KINDS, "topics")}, settings={"cluster": int, "method": str}, is_edit=True
        ),
        "name": StepSchema(EDITABLE, settings={"cluster": int, "name": object}, is_edit=True),
    },
    function="function:cluster",
    parameters="parameters:PARAMETERS",
    planner="plan:plan_clusters",
    result="result:Clustering",
    applier="apply:ClusterApplier",
    script="script:build_cluster_call",
    report="report:ClusterSection",
    builder="builder:ClusterBuilder",
    command=CommandSpec("cluster", "find the groups in a table and label its rows", "command:ClusterCommand"),
    page=PageSpec("pages/3_Cluster.py", "Cluster", "groups", "bubble_chart"),
)
