import subprocess
import sys

import pandas as pd
import pytest

import coterie
from coterie.api.registry import get_specs
from coterie.api.results import RowResult
from coterie.api.section import get_section
from coterie.cli import list_commands, main

CUSTOMERS = "datasets/customers.csv"


@pytest.mark.parametrize(
    "options",
    [{}, {"method": "kmeans", "k": 4}, {"method": "dbscan", "eps": 0.7, "min_samples": 6, "scale": "robust"}],
)
def test_cli_and_python_api_give_the_same_labels(tmp_path, options):
    flags = [
        argument
        for name, value in options.items()
        for argument in (f"--{name.replace('_', '-')}", str(value))
    ]
    assert main(["cluster", CUSTOMERS, *flags, "-o", str(tmp_path / "out.csv")]) == 0
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)
    result = coterie.cluster(CUSTOMERS, **options)
    assert written["cluster"].astype(int).tolist() == result.labels.tolist()
    assert "Customer ID" not in result.used_columns
    original = pd.read_csv(CUSTOMERS, dtype=str)
    pd.testing.assert_frame_equal(written[original.columns], original)


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (b"", [], "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), [], "picture"),
        (b"a,b\n1,2\n", [], "row"),
        (b"a,b\n1,2\n1,2\n1,2\n", [], "varies"),
        (b"a,b\n1.5,2\n3.5,1\n1.5,2\n", ["--k", "3"], "2 distinct rows"),
        (b"a,b\n1.5,2\n3.5,1\n", ["--k", "many"], "--k"),
        (b"a,b\n1.5,2\n3.5,1\n", ["--ignore", "c"], "no column 'c'"),
    ],
)
def test_invalid_input_prints_one_message_and_exits_with_status_two(tmp_path, capsys, content, flags, cause):
    (tmp_path / "in.csv").write_bytes(content)
    assert main(["cluster", str(tmp_path / "in.csv"), *flags, "-o", str(tmp_path / "out.csv")]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert not (tmp_path / "out.csv").exists()


def test_help_imports_no_numerical_library_or_streamlit():
    script = (
        "import sys; from coterie.cli import build_parser\n"
        f"for name in {list(list_commands())}: build_parser(name).format_help()\n"
        "print(*{'pandas', 'pyarrow', 'scipy', 'sklearn', 'numba', 'streamlit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


@pytest.mark.parametrize("name", [name for name, spec in get_specs().items() if spec.command])
def test_command_declarations_match_the_result_and_report_section(name):
    spec = get_specs()[name]
    handler = spec.resolve_reference(spec.command.handler)
    assert handler.is_by_row == issubclass(spec.load_component("result"), RowResult)
    assert not spec.report or handler.writes_report != get_section(name).is_illustration
