"""An analysis that is added as one package and one page gets every interface with no other edit."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore
from streamlit.testing.v1 import AppTest

import coterie
from coterie import api
from coterie.api import registry
from coterie.api.saving import analysis_of
from coterie.cli import main

ROOT = Path(__file__).resolve().parents[2]
TOY_DIRECTORY = Path(__file__).with_name("toy_analysis")
FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)).round(4), columns=["a", "b", "c"])
EXPECTED = np.abs(zscore(FRAME.to_numpy())).sum(axis=1)
SUMMARY = f"The largest norm is {EXPECTED.max():.2f}."
OPTIONS = {"order": 1, "scale": "standard"}


def clear_registries():
    for function in (registry.get_specs, registry._index_step_kinds, coterie._index_exports):
        function.cache_clear()


@pytest.fixture(autouse=True)
def input_path(tmp_path, monkeypatch):
    """Put the package inside `coterie.api`, and the table in a file."""
    monkeypatch.setattr(api, "__path__", [*api.__path__, str(TOY_DIRECTORY)])
    monkeypatch.chdir(tmp_path)
    clear_registries()
    FRAME.to_csv("table.csv", index=False)
    yield tmp_path / "table.csv"
    for name in [name for name in sys.modules if name.startswith("coterie.api.norms")]:
        del sys.modules[name]
    clear_registries()


def test_function_and_result_class_are_exported():
    result = coterie.compute_norms(FRAME, **OPTIONS)
    assert isinstance(result, coterie.Norms)
    np.testing.assert_allclose(result.to_frame()["norm"], EXPECTED)
    with pytest.raises(coterie.InputError, match="order"):
        coterie.compute_norms(FRAME, ordre=1)


def test_command_writes_rows_analysis_and_report(capsys):
    flags = "--order 1 --scale standard -o rows.csv --save saved.coterie --report report.html"
    assert main(["norms", "table.csv", *flags.split()]) == 0
    assert SUMMARY in capsys.readouterr().out
    assert SUMMARY in Path("report.html").read_text("utf-8")
    assert main(["apply", "saved.coterie", "table.csv", "-o", "applied.csv"]) == 0
    for name in ("rows.csv", "applied.csv"):
        np.testing.assert_allclose(pd.read_csv(name)["norm"], EXPECTED)


def test_recipe_and_script_reproduce_the_result(input_path):
    result, namespace = coterie.compute_norms(input_path, **OPTIONS), {}
    np.testing.assert_allclose(coterie.run(result.recipe, input_path).values, EXPECTED)
    assert "coterie.compute_norms(" in result.script
    exec(result.script, namespace)
    np.testing.assert_allclose(namespace["norms"].values, EXPECTED)


def test_result_is_saved_and_reported_beside_clusters():
    results = coterie.cluster(FRAME, "kmeans", k=2), coterie.compute_norms(FRAME, **OPTIONS)
    analysis_of(*results).save("both.coterie")
    applied = coterie.load("both.coterie").apply(FRAME.head(20)).to_frame()
    np.testing.assert_allclose(applied["norm"], EXPECTED[:20])
    assert applied["cluster"].tolist() == results[0].labels[:20].tolist()
    assert SUMMARY in coterie.report(*results).html


@pytest.mark.usefixtures("inline_jobs")
def test_page_is_linked_and_its_settings_reach_the_report(input_path, tmp_path, monkeypatch, finish_jobs):
    shutil.copy(ROOT / "app.py", tmp_path)
    shutil.copy(TOY_DIRECTORY / "12_Norms.py", shutil.copytree(ROOT / "pages", tmp_path / "pages"))
    monkeypatch.setenv("COTERIE_FILE", str(input_path))
    app = AppTest.from_file(tmp_path / "app.py", default_timeout=120).switch_page("pages/12_Norms.py").run()
    assert any(link.proto.label.startswith("Norms") for link in app.sidebar.get("page_link"))
    app.number_input[0].set_value(1).run()
    summary = coterie.compute_norms(FRAME, order=1).summary
    assert summary in [text.value for text in app.markdown]
    finish_jobs(app.switch_page("pages/11_Report.py").run())
    assert (list(app.exception), list(app.error)) == ([], [])
    next(toggle for toggle in app.toggle if toggle.label == "Include the norms").set_value(True).run()
    assert summary in app.get("iframe")[0].proto.srcdoc
