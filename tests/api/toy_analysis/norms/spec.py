"""The declaration of the analysis."""

from coterie.api.spec import AnalysisSpec, CommandSpec, PageSpec

SPEC = AnalysisSpec(
    package="coterie.api.norms",
    name="norms",
    title="norms",
    kind="norms",
    function="analysis:compute_norms",
    parameters="analysis:PARAMETERS",
    planner="analysis:plan_centre",
    result="analysis:Norms",
    applier="analysis:NormApplier",
    report="coterie.api.section:ReportSection",
    command=CommandSpec(
        "norms", "measure each row's distance from the centre", "coterie.api.command:Command"
    ),
    page=PageSpec("pages/12_Norms.py", "Norms", "distances"),
)
