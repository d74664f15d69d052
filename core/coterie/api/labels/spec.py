"""The declaration of the label spreading analysis."""

from coterie.api.spec import FEATURE_KINDS, AnalysisSpec, CommandSpec, PageSpec, StepSchema

SPEC = AnalysisSpec(
    package="coterie.api.labels",
    name="labels",
    title="labels",
    position=70,
    kind="label",
    schema=StepSchema(
        {"features": FEATURE_KINDS},
        settings={"method": str},
        optional_settings={"given": dict, "rounds": list},
        row_settings=("given", "rounds"),
    ),
    function="function:label",
    parameters="parameters:PARAMETERS",
    planner="plan:plan_labels",
    result="result:Labelling",
    applier="apply:LabelApplier",
    script="script:build_label_call",
    report="report:LabelSection",
    builder="builder:LabelBuilder",
    command=CommandSpec("label", "label every row from a few labels", "command:LabelCommand"),
    page=PageSpec("pages/9_Label.py", "Label", "from a few"),
)
