"""Run benchmarks, and write each one's figures into its section of docs/performance.md."""

import argparse
import subprocess
import sys
import traceback
from importlib import import_module
from pathlib import Path

from benchmarks.document import parse_sections, update_section
from benchmarks.harness import Case, MissingDataError, clear_cache

ROOT = Path(__file__).resolve().parents[1]
DOCUMENT = ROOT / "docs" / "performance.md"
SUITES = (
    *(
        "reading",
        "assembling",
        "preparing",
        "clustering",
        "choice",
        "verdicts",
        "reduction",
        "anomalies",
        "events",
        "auditing",
        "rules",
    ),
    *("recommendations", "series", "text", "topics", "labelling", "drift", "parts", "dashboard"),
    *("workflows", "wide", "expression", "visitors", "start", "sweep.python", "sweep.cli", "sweep.page"),
)


def find_cases(name: str) -> dict[str, Case]:
    """Return the cases that `name` equals or is a dotted prefix of. Only matching suites are imported."""
    suites = [suite for suite in SUITES if _has_prefix(suite, name) or _has_prefix(name, suite)]
    cases = {
        f"{suite}.{case_name}": case
        for suite in suites
        for case_name, case in import_module(f"benchmarks.{suite}").CASES.items()
    }
    return {
        qualified_name: case for qualified_name, case in cases.items() if _has_prefix(qualified_name, name)
    }


def _has_prefix(name: str, prefix: str) -> bool:
    return f"{name}.".startswith(f"{prefix}.")


def record_case(name: str, case: Case, data_directory: Path | None, document: Path) -> None:
    """Run `case` and write its section of `document`, if there is one.

    If it raises, the section is unchanged.
    """
    commit = subprocess.run(["git", "rev-parse", "--short", "HEAD"], cwd=ROOT, capture_output=True, text=True)
    parts = []
    for part in case(data_directory):
        print(part if isinstance(part, str) else " | ".join(part.values()), flush=True)
        parts.append(part)
    parts.append(f"<sub>Case `{name}`, at commit {commit.stdout.strip() or 'unknown'}.</sub>")
    if name in parse_sections(text := document.read_text("utf-8")):
        document.write_text(update_section(text, name, parts), "utf-8")


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    names_help = f"A case, such as clustering.ward, or a whole suite: {', '.join(SUITES)}. Default: all."
    parser.add_argument("names", nargs="*", metavar="NAME", help=names_help)
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="Public data, which some cases need.")
    arguments = parser.parse_args()
    cases: dict[str, Case] = {}
    for name in arguments.names or SUITES:
        cases |= find_cases(name) or parser.error(f"unknown case or suite {name!r}")
    failed_cases = []
    for name, case in cases.items():
        print(f"# {name}", flush=True)
        try:
            record_case(name, case, arguments.data, DOCUMENT)
        except MissingDataError:
            print("Skipped: it needs --data.")
        except Exception:  # noqa: BLE001 (one failure must not abort the other cases, which take hours)
            traceback.print_exc()
            failed_cases.append(name)
        clear_cache()
    if failed_cases:
        print(f"Failed, with their sections unchanged: {' '.join(failed_cases)}", file=sys.stderr)
    return bool(failed_cases)


if __name__ == "__main__":
    sys.exit(main())
