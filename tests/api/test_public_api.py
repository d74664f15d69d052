"""What a pandas or scikit-learn user expects of the public functions and their results."""

import inspect
import pickle
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import coterie
from coterie.api.inputs import CACHE
from coterie.api.registry import get_specs

ROOT = Path(__file__).resolve().parents[2]
FUNCTION_NAMES = ["read", *filter(None, (spec.function_name for spec in get_specs().values()))]
IRIS = load_iris(as_frame=True).data
SHUFFLED = IRIS.sample(frac=1, random_state=0)
ROW_ANALYSES = {
    "cluster": (lambda data: coterie.cluster(data, "kmeans", k=3), "cluster"),
    "anomalies": (lambda data: coterie.anomalies(data, "mahalanobis"), "anomaly_score"),
    "reduce": (lambda data: coterie.reduce(data, "pca"), "pca_1"),
    "label": (lambda data: coterie.label(data, given={0: "a", 70: "b"}), "final_label"),
    "series": (lambda data: coterie.cluster_series(data, "kmeans", k=2), "cluster"),
    "apply": (lambda data: coterie.cluster(IRIS, "kmeans", k=3).apply(data), "cluster"),
}
FILE_ANALYSES = {
    "cluster": ("iris", lambda path: coterie.cluster(path, "kmeans", k=3).rename(0, "Largest")),
    "anomalies": ("iris", lambda path: coterie.anomalies(path, marks={3: "confirmed"})),
    "reduce": ("iris", coterie.reduce),
    "label": ("iris", lambda path: coterie.label(path, "species")),
    "rules": ("orders", coterie.rules),
    "recommend": ("orders", coterie.recommend),
    "series": ("store_sales", lambda path: coterie.cluster_series(path, "kmeans", k=4)),
    "apply": ("iris", lambda path: coterie.cluster(path, "kmeans", k=3).apply(path)),
    "report": ("iris", lambda path: coterie.report(coterie.cluster(path, "kmeans", k=3))),
}


def test_version_and_exports():
    assert coterie.__version__ == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert {"Clustering", "Anomalies", "Reduction", "Rules", "SeriesClustering"} <= set(coterie.__all__)
    assert [getattr(coterie, name).__name__ for name in coterie.__all__] == coterie.__all__


def test_import_loads_no_numerical_library():
    code = "import sys, coterie; coterie.__all__; print({'numpy', 'pandas'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("name", FUNCTION_NAMES)
def test_every_parameter_is_typed_and_documented(name):
    function = getattr(coterie, name)
    parameters = inspect.signature(function).parameters.values()
    documented = (
        inspect.getdoc(function).partition("Parameters\n----------")[2].partition("Returns\n-------")[0]
    )
    assert all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters)
    assert all(parameter.annotation is not parameter.empty for parameter in parameters)
    assert [entry.name for entry in parameters if f"{entry.name} : " not in documented] == []
    assert inspect.signature(function).parameters["encoding"].kind is inspect.Parameter.KEYWORD_ONLY


@pytest.mark.parametrize(
    ("name", "keyword", "hint"),
    [
        ("cluster", "n_clusters", "k"),
        ("cluster", "random_state", "seed"),
        ("cluster", "min_sample", "min_samples"),
        ("anomalies", "contamination", "share"),
        ("reduce", "n_components", "dims"),
        ("rules", "min_suport", "min_support"),
        ("read", "sep", "separator"),
    ],
)
def test_unknown_keyword_gets_a_hint(name, keyword, hint):
    with pytest.raises(coterie.InputError, match=rf"Did you mean '?{hint}\b"):
        getattr(coterie, name)(IRIS, **{keyword: 3})


@pytest.mark.parametrize("name", ROW_ANALYSES)
def test_frames_align_with_the_input_index(name):
    analyse, column = ROW_ANALYSES[name]
    expected = analyse(SHUFFLED.reset_index(drop=True)).to_frame()[column]
    assigned = SHUFFLED.assign(value=analyse(SHUFFLED).to_frame()[column])
    assert assigned["value"].tolist() == expected.tolist()


def test_named_index_is_exported(tmp_path):
    coterie.cluster(SHUFFLED.rename_axis("flower"), "kmeans", k=3).export(tmp_path / "rows.csv")
    assert pd.read_csv(tmp_path / "rows.csv")["flower"].tolist() == SHUFFLED.index.tolist()


def test_given_series_is_aligned_by_label():
    result = coterie.label(SHUFFLED, given=pd.Series({0: "setosa", 140: "virginica"}))
    assert result.to_frame()["given_label"].dropna().to_dict() == {0: "setosa", 140: "virginica"}


def test_list_of_paths_is_not_read_as_cells():
    table = coterie.read([ROOT / "datasets/iris.csv", str(ROOT / "datasets/iris.csv")])
    assert table.frame["source_file"].value_counts().tolist() == [150, 150]


@pytest.mark.parametrize("name", FILE_ANALYSES)
def test_pickled_result_needs_neither_file_nor_cache(name, tmp_path):
    sample, analyse = FILE_ANALYSES[name]
    path = Path(shutil.copy(ROOT / f"datasets/{sample}.csv", tmp_path))
    result = analyse(path)
    expected_frame, expected_summary, content = result.to_frame(), result.summary, pickle.dumps(result)
    path.unlink()
    CACHE.evict_owner("")
    unpickled = pickle.loads(content)
    assert (type(unpickled), unpickled.summary) == (type(result), expected_summary)
    pd.testing.assert_frame_equal(unpickled.to_frame(), expected_frame)


@pytest.mark.parametrize("name", ["cluster", "anomalies", "reduce", "label"])
def test_result_names_the_columns_that_it_left_out(name):
    result = ROW_ANALYSES[name][0](IRIS.assign(flower_id=np.arange(150), source="garden"))
    assert result.unused_columns.keys() == {"flower_id", "source"}
    assert all(any(column in notice for notice in result.notices) for column in result.unused_columns)
