"""The declaration of the recommendation analysis."""

from coterie.api.spec import AnalysisSpec, CommandSpec, PageSpec, StepSchema

SPEC = AnalysisSpec(
    package="coterie.api.recommendations",
    name="recommend",
    title="recommendations",
    position=50,
    kind="recommend",
    schema=StepSchema({"baskets": ("baskets",)}, settings={"method": str}),
    variable="recommendations",
    function="function:recommend",
    parameters="parameters:PARAMETERS",
    planner="plan:plan_recommendations",
    result="result:Recommendations",
    applied="apply:AppliedRecommendations",
    builder="builder:RecommendationBuilder",
    command=CommandSpec("recommend", "suggest items from purchases or ratings", "command:RecommendCommand"),
    page=PageSpec("pages/7_Recommend.py", "Recommend", "offers"),
)
