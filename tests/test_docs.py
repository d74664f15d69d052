"""Every example in the manual is run on the shipped samples or, where it cannot run here, checked."""

import re
import shlex
import shutil
import tomllib
from contextlib import nullcontext
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import coterie
from benchmarks.__main__ import find_cases
from coterie.cli import build_parser, dashboard, list_commands, main, parse_arguments
from coterie.distributed import scheduling
from coterie.kernels.points import build_points
from docs import api_reference, settings_reference, type_stub

ROOT = Path(__file__).resolve().parents[1]
MANUAL = sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/*.md"))
PAGES = ["README.md", "CHANGELOG.md", "datasets/README.md", *MANUAL]
BENCHMARKS = "".join(path.read_text("utf-8") for path in ROOT.glob("benchmarks/*.py"))
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


def read_page(page):
    return (ROOT / page).read_text("utf-8")


def read_prose(page):
    return FENCE.sub("", read_page(page))


def list_anchors(page):
    """Return the anchors that GitHub derives from the page's headings."""
    titles = re.findall(r"^#+ (.*)", read_prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@cache
def list_flags():
    return set(re.findall(r"--[\w-]+", " ".join(map(format_help, [None, *list_commands()]))))


def format_help(command):
    parser = build_parser(command)
    return (parser._subparsers._group_actions[0].choices[command] if command else parser).format_help()


def check_command(words):
    """Assert that everything named by a command that installs, serves or measures exists."""
    match words:
        case ["coterie", *rest]:
            parse_arguments(rest)
        case ["make", *targets]:
            assert set(targets) <= set(re.findall(r"^(\w+):", read_page("Makefile"), re.MULTILINE))
        case ["pip", "install", "-r", file] | ["streamlit", "run", file]:
            assert (ROOT / file).is_file()
        case ["pip", "install", *_, peer] if f"import {peer}" in BENCHMARKS or f"from {peer}" in BENCHMARKS:
            pass
        case ["pip", "install", "pyfim"]:
            assert "import fim" in BENCHMARKS
        case ["python", "-m", "benchmarks", *rest]:
            names = [word for word in rest if word not in ("--data", "FOLDER")]
            assert [name for name in names if not find_cases(name)] == []
        case ["pip", "install", "-e", project] | ["pip", "install", project]:
            extras = tomllib.loads(read_page("pyproject.toml"))["project"]["optional-dependencies"]
            assert project in (".", "git+URL", *(f".[{extra}]" for extra in extras))
        case ["python", "-m", module]:
            assert find_spec(module)
        case ["docker", "build", "-t", "coterie", "."]:
            assert (ROOT / "Dockerfile").is_file()
        case ["docker", "run", "-p", ports, "-v", volume, "coterie"]:
            assert f"VOLUME {volume.partition(':')[2]}" in read_page("Dockerfile")
            (port,) = re.findall(r"^EXPOSE (\d+)", read_page("Dockerfile"), re.MULTILINE)
            assert ports == f"127.0.0.1:{port}:{port}"
        case ["py", "-m", "venv", ".venv"] | ["pytest"]:
            pass
        case [script, *_] if script.startswith(".ci/"):
            assert (ROOT / script).is_file()
        case _:
            pytest.fail(f"Nothing runs or checks `{shlex.join(words)}`.")


def run_command(line):
    words = shlex.split(line, comments=True)
    if words[0] != "coterie" or (arguments := parse_arguments(words[1:])).run is dashboard.run_command:
        return check_command(words)
    assert main(words[1:]) == 0, line
    if questions := getattr(arguments, "questions", None):
        # Answer the questions, as the reader of the page would.
        sheet = pd.read_csv(questions)
        sheet.assign(label_answer=np.where(sheet["Vibration"] > 4, "worn", "sound")).to_csv(
            questions, index=False
        )
    return None


def run_page(text, capsys):
    """Run a page's blocks in one namespace. A `text` block must quote the previous block's output."""
    namespace, printed = {"__name__": "__main__"}, ""
    for language, block in FENCE.findall(text):
        lines = list(filter(None, map(str.strip, block.splitlines())))
        match language:
            case "python":
                exec(block, namespace)
            case "sh":
                list(map(run_command, lines))
            case "bat":
                for line in lines:
                    check_command(shlex.split(line.removeprefix(".venv\\Scripts\\")))
            case "text":
                assert [line for line in lines if line.strip(". ") not in printed] == []
            case _:
                pytest.fail(f"Nothing runs or checks this block:\n{block}")
        printed = capsys.readouterr().out
    return namespace


@pytest.fixture
def sample_directory(tmp_path, monkeypatch):
    """A working directory that holds the samples, as a clone does.

    A page's Dask examples share one cluster.
    """
    shutil.copytree(ROOT / "datasets", tmp_path / "datasets")
    monkeypatch.chdir(tmp_path)
    cluster_context = scheduling.start_local_cluster(1)
    start_cluster = cache(cluster_context.__enter__)
    monkeypatch.setattr(scheduling, "start_local_cluster", lambda: nullcontext(start_cluster()))
    yield
    if start_cluster.cache_info().currsize:
        cluster_context.__exit__(None, None, None)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, sample_directory, capsys):
    assert read_page(page).count("```") == 2 * len(FENCE.findall(read_page(page)))
    run_page(read_page(page), capsys)


@pytest.mark.parametrize(
    "block",
    [
        "```\ncoterie inspect datasets/iris.csv\n```",
        "```sh\ncurl somewhere\n```",
        "```sh\nmake nothing\n```",
        "```sh\ncoterie inspect absent.csv\n```",
        "```sh\ncoterie --no-such-flag\n```",
        "```sh\npython -m benchmarks.absent\n```",
        "```sh\ncoterie inspect datasets/iris.csv\n```\n```text\n151 rows\n```",
    ],
)
def test_a_wrong_or_unchecked_example_fails(block, sample_directory, capsys):
    with pytest.raises((AssertionError, ValueError, pytest.fail.Exception)):
        run_page(block, capsys)


@pytest.mark.parametrize("page", PAGES)
def test_commands_flags_and_names_in_the_prose_exist(page):
    for span in re.findall(r"`([^`]+)`", read_prose(page)):
        if re.fullmatch(r"coterie \w+( --help)?", span):
            assert span.split()[1] in (*list_commands(), "FILE", "COMMAND")
        elif (
            re.match(r"(coterie|make|pip install|streamlit|python -m|docker|\.ci/\w+)( |$)", span)
            and span != "coterie"
        ):
            if span not in ("coterie --help", "coterie --version"):
                check_command(shlex.split(span))
        elif flag := re.match(r"--[\w-]+", span):
            assert flag[0] in list_flags() or page == "docs/performance.md"
        elif name := re.match(r"coterie((\.\w+)+)", span):
            *modules, last = name[1].split(".")[1:]
            directory = ROOT.joinpath("core/coterie", *modules)
            if modules and not (directory / f"{last}.py").exists():
                assert f"def {last}(" in directory.with_suffix(".py").read_text("utf-8")
            elif not modules:
                assert last in dir(coterie)
        elif re.fullmatch(r"[\w/]+(/|\.py|\.js)(: \w+)?", span) and "architecture" in page:
            file, _, function = span.partition(": ")
            path, *_ = [
                candidate
                for directory in (".", "core/coterie")
                if (candidate := ROOT / directory / file).exists()
            ]
            assert not function or re.search(rf"def {function}\b", path.read_text("utf-8"))


@pytest.mark.parametrize("page", ["README.md", "docs/walkthrough.md"])
def test_controls_named_in_bold_are_in_the_dashboard(page):
    files = [ROOT / "app.py", *ROOT.glob("pages/*.py"), *ROOT.glob("ui/**/*.py"), *ROOT.glob("core/**/*.py")]
    code = "".join(file.read_text("utf-8") for file in files)
    labels = [" ".join(label.split()) for label in re.findall(r"\*\*([^*]+)\*\*", read_prose(page))]
    assert labels
    assert [label for label in labels if f'"{label}"' not in code] == []


def test_links_resolve_and_the_readme_lists_every_page():
    broken, listed = [], set()
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read_prose(page)):
            target = ((ROOT / page).parent / file).resolve() if file else ROOT / page
            if not target.exists() or (anchor and anchor not in list_anchors(target)):
                broken.append(f"{page}: {file}#{anchor}")
            if page == "README.md":
                listed.add(file)
    assert broken == []
    assert set(MANUAL) <= listed


@pytest.mark.parametrize(
    ("path", "build_text"),
    [
        (settings_reference.PATH, settings_reference.build_page),
        (api_reference.PATH, api_reference.build_page),
        (type_stub.PATH, type_stub.build_stub),
    ],
)
def test_generated_file_is_up_to_date(path, build_text):
    assert path.read_text("utf-8") == build_text(), "Run `python -m docs.reference`."


def test_every_public_member_is_documented():
    assert [line for line in api_reference.build_page().splitlines() if line.endswith("|  |")] == []


def test_the_example_method_works(capsys):
    method = run_page(read_page("docs/adding-a-method.md"), capsys)["Slices"]()
    points = build_points(np.arange(12.0)[:, None])
    partition = method.cut_partition(points, method.fit(points, {}, {}), method.resolve_settings({"k": 3}))
    assert partition.labels.tolist() == [0] * 4 + [1] * 4 + [2] * 4
