"""`coterie report FILE`"""

import argparse
from itertools import count
from pathlib import Path

from coterie.api.clusters.parameters import PARAMETERS
from coterie.cli.flags import add_method_flags, collect_method_settings
from coterie.cli.options import add_input_flags, collect_input_options
from coterie.cli.output import check_outputs, print_lines, print_notices
from coterie.messages import InputError


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        metavar="OUT",
        help="Write the page (.html), the workbook (.xlsx) or the slides (.pptx); repeat it for several. "
        "Default: NAME-report.html in this folder, numbered if that is taken.",
    )
    parser.set_defaults(writes_pages=True)
    parser.add_argument("--as-is", action="store_true", help="Do not take a suggested reshape.")
    parser.add_argument("--against", metavar="MODEL", help="Also say whether this saved analysis still fits.")
    _add_composition_flags(parser)
    add_method_flags(parser, PARAMETERS)
    add_input_flags(parser)


def _add_composition_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("what the report says")
    group.add_argument("--title", metavar="TEXT", help="Default: what was looked for.")
    group.add_argument("--summary", metavar="TEXT", help="Your own text, before the findings.")
    group.add_argument("--notes", metavar="TEXT", help="Your own text, before the method.")
    group.add_argument(
        "--sections",
        nargs="+",
        metavar="NAME",
        help="The sections to keep, in order: findings, outcomes, map, clusters, ..., method.",
    )
    group.add_argument(
        "--display-name",
        nargs=2,
        action="append",
        metavar=("COLUMN", "NAME"),
        help="Show a column under another name; repeat it for several.",
    )
    group.add_argument("--id-columns", nargs="+", metavar="COLUMN", help="The columns that identify a row.")
    group.add_argument(
        "--pin",
        nargs="+",
        action="extend",
        metavar="CHART",
        help="Add charts: heatmap, profile, silhouettes, ...",
    )
    group = parser.add_argument_group("figures")
    group.add_argument(
        "--chart",
        nargs=2,
        action="append",
        metavar=("CHART", "OUT"),
        help="Write a chart as .svg, or as .png at 300 dpi; repeat it for several.",
    )
    group.add_argument(
        "--chart-width", type=float, metavar="MM", help="The width of those files. Default: 170."
    )
    group.add_argument(
        "--chart-height", type=float, metavar="MM", help="Their height. Default: in proportion."
    )


def run_command(arguments: argparse.Namespace) -> None:
    first_file = arguments.file[0] if isinstance(arguments.file, list) else arguments.file
    if not arguments.output and not arguments.chart:
        arguments.output = [_find_unused_name(Path("query" if arguments.query else first_file))]
    documents, charts = arguments.output or [], arguments.chart or []
    for path in documents:
        if Path(path).suffix.lower() not in (".html", ".htm", ".xlsx", ".pptx"):
            raise InputError(
                f"End {path} in .html for the page, .xlsx for the workbook, or .pptx for the slides.",
                "unknown-format",
            )
    arguments.output = [*documents, *(path for _, path in charts)]
    check_outputs(arguments)
    from coterie.api.report.function import report
    from coterie.io.files import write_bytes

    settings = collect_method_settings(arguments, PARAMETERS)
    # Naming a method asks for clusters on any table, which the default must not do.
    if settings["method"] == PARAMETERS.default_method:
        del settings["method"]
    result = report(
        arguments.file,
        as_is=arguments.as_is,
        against=arguments.against,
        title=arguments.title,
        summary=arguments.summary,
        notes=arguments.notes,
        sections=arguments.sections,
        display_names=dict(arguments.display_name or ()),
        id_columns=arguments.id_columns,
        pins=arguments.pin,
        **settings,
        **collect_input_options(arguments),
    )
    # Every chart is drawn before any file is written, so that an error leaves no file behind.
    images = {
        path: result.draw_chart(name).render(
            Path(path).suffix.lower()[1:], arguments.chart_width, arguments.chart_height
        )
        for name, path in charts
    }
    for path in documents:
        result.export(path)
    for path, content in images.items():
        write_bytes(content, path)
    for remark in result.remarks:
        hint = " To keep the file's own rows, add --as-is." * (remark.code == "reshape-taken")
        print_notices(f"{remark}{hint}")
    print_notices(*(notice for notice in result.notices if notice.code == "columns-unused"))
    print_lines(result.summary)


def _find_unused_name(file: Path) -> str:
    """Return a default output name that no file has: a name that nobody chose must replace nothing."""
    names = (f"{file.name.split('.')[0]}-report{f'-{copy}' * (copy > 1)}.html" for copy in count(1))
    return next(name for name in names if not Path(name).exists())
