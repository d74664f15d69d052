"""`coterie projects [NAME] [--port N]`"""

import argparse
from datetime import datetime

from coterie.cli.dashboard import add_port_flag, start_dashboard
from coterie.cli.output import print_lines
from coterie.messages import InputError


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", metavar="NAME", nargs="?", help="the name or id of a project to open")
    add_port_flag(parser)


def run_command(arguments: argparse.Namespace) -> None:
    from coterie.storage.locations import get_data_directory, load_local_key
    from coterie.storage.store import ProjectStore

    entries = ProjectStore(load_local_key()).list_projects()
    if arguments.project is None:
        lines = [
            f"{entry.id}  {datetime.fromtimestamp(entry.last_used):%Y-%m-%d %H:%M}  "
            f"{entry.error or entry.name}"
            for entry in entries
        ]
        print_lines(*(lines or [f"There are no projects of yours in {get_data_directory()}."]))
        return
    entry = next((entry for entry in entries if arguments.project in (entry.id, entry.name)), None)
    if entry is None:
        raise InputError(
            f"There is no project {arguments.project!r}. `coterie projects` lists them.", "no-project"
        )
    if entry.error:
        raise entry.error
    start_dashboard(arguments.port, entry.id)
