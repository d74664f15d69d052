"""The declaration of the association rules analysis."""

from coterie.api.spec import CLUSTER_KINDS, AnalysisSpec, CommandSpec, PageSpec, StepSchema

SPEC = AnalysisSpec(
    package="coterie.api.rules",
    name="rules",
    title="rules",
    position=40,
    kind="rules",
    schema=StepSchema({"baskets": ("baskets",)}, {"clusters": CLUSTER_KINDS}),
    function="function:rules",
    parameters="parameters:PARAMETERS",
    planner="plan:plan_rules",
    result="result:Rules",
    applied="apply:AppliedRules",
    script="script:build_rules_call",
    report="report:RuleSection",
    builder="builder:RuleBuilder",
    command=CommandSpec("rules", "find the items that go together in baskets or rows", "command:RuleCommand"),
    page=PageSpec("pages/6_Rules.py", "Rules", "bundles", "shopping_basket"),
)
