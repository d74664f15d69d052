"""The declaration of the report. Its step takes each analysis that has a report section, under its name."""

from coterie.api.spec import AnalysisSpec, PageSpec, StepSchema

SPEC = AnalysisSpec(
    package="coterie.api.report",
    name="report",
    title="report",
    position=1000,
    kind="report",
    schema=StepSchema(
        optional_settings={"marks": dict, "display_names": dict}
        | dict.fromkeys(("title", "summary", "notes"), str)
        | dict.fromkeys(("sections", "id_columns", "pins"), list),
        row_settings=("marks",),
    ),
    function="function:report",
    parameters=None,
    planner="plan:plan_parts",
    result="result:Report",
    script="plan:build_report_call",
    builder=None,
    page=PageSpec("pages/11_Report.py", "Report", "to send", "summarize"),
)
