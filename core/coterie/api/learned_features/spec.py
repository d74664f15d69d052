"""The declaration of learned features, which are reached through a labelling's `learned_features`."""

from coterie.api.spec import FEATURE_KINDS, AnalysisSpec, StepSchema

SPEC = AnalysisSpec(
    package="coterie.api.learned_features",
    name="features",
    title="learned features",
    position=80,
    kind="learn",
    schema=StepSchema({"features": FEATURE_KINDS}, settings={"kind": str, "seed": int}),
    function=None,
    parameters=None,
    planner="result:plan_learning",
    result="result:LearnedFeatures",
    applier="apply:FeatureApplier",
    builder=None,
)
