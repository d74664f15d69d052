"""The declaration of the topic analysis."""

from coterie.api.spec import TABLE_KINDS, AnalysisSpec, CommandSpec, PageSpec, StepSchema

SPEC = AnalysisSpec(
    package="coterie.api.topics",
    name="topics",
    title="topics",
    position=15,
    kind="topics",
    schema=StepSchema({"features": ("texts",)}, settings={"method": str}),
    other_steps={
        "texts": StepSchema(
            {"table": TABLE_KINDS}, settings={"text": list, "model": str}, features="plan:plan_text_features"
        )
    },
    function="function:topics",
    parameters="parameters:PARAMETERS",
    planner="plan:plan_topics",
    result="result:Topics",
    applier="apply:TopicApplier",
    script="script:build_topics_call",
    report="report:TopicSection",
    builder="builder:TopicBuilder",
    command=CommandSpec(
        "topics", "find the topics in free text, and how they rise and fall", "command:TopicCommand"
    ),
    page=PageSpec("pages/13_Topics.py", "Topics", "in free text"),
)
