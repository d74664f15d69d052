"""Runs on a real cluster of two worker processes."""

import time
from concurrent.futures import ThreadPoolExecutor

import dask
import numpy as np
import pandas as pd
import psutil
import pytest

import coterie
from benchmarks.harness import generate_mixture
from coterie.cli import main
from coterie.distributed import chunks


@pytest.fixture
def table():
    frame = pd.DataFrame(generate_mixture(6000, 3, 4).round(3), columns=list("abc")).sort_values(
        "a", ignore_index=True
    )
    return frame.assign(row_id=np.arange(6000), shop=np.random.default_rng(0).choice(["x", "y"], 6000))


def write_parts(table, directory, count=6, suffix="parquet"):
    directory.mkdir()
    for number, rows in enumerate(np.array_split(np.arange(len(table)), count)):
        getattr(table.take(rows), f"to_{suffix}")(directory / f"p{number}.{suffix}", index=False)
    return directory


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_labels_equal_those_in_memory(suffix, client, table, tmp_path):
    table.loc[5000:, "b"] = table["b"].round()
    table.loc[3, ["a", "b", "c", "shop"]] = None
    table["note"] = pd.Series("late", index=range(5900, 6000))
    directory = write_parts(table, tmp_path / "in", 12, suffix)
    options = {"scheduler": client, "sample": 500, "k": 4, "ignore": "note"}
    run = coterie.cluster_parts(directory, tmp_path / "out", "kmeans", **options)
    written, applied = pd.read_parquet(tmp_path / "out"), run.analysis.apply(table)
    pd.testing.assert_frame_equal(written[list(table)], table, check_dtype=False)
    assert (written["cluster"].fillna(-1) == applied.labels).all()
    assert (run.placed, list(run.sizes)) == (5999, np.bincount(applied.labels + 1)[1:].tolist())
    # The file is sorted by a, so only a sample from all parts has its mean.
    assert abs(run.fitted.table.frame["a"].mean() - table["a"].mean()) < 0.15 * table["a"].std()


def test_refinement_converges_to_the_means_of_all_rows(client, table, tmp_path):
    options = {"scheduler": client, "sample": 100, "k": 4, "scale": "none", "ignore": "shop"}
    run = coterie.cluster_parts(write_parts(table, tmp_path / "in"), None, "kmeans", **options)
    means = table[list("abc")].groupby(run.analysis.apply(table).labels).mean().to_numpy()
    errors = [
        np.abs(np.sort(model["state"]["centres"], axis=0) - np.sort(means[:, model["columns"]], axis=0)).max()
        for model in (run.analysis.state["parts"]["clusters"]["model"], run.fitted._model)
    ]
    assert errors[0] < 0.05 < errors[1]


@pytest.fixture
def tls_configuration(client):
    """The cluster's credentials in Dask's configuration, for a client that has only its address."""
    credentials = {
        "distributed.comm.tls.ca-file": client.security.tls_ca_file,
        "distributed.comm.tls.client.cert": client.security.tls_client_cert,
        "distributed.comm.tls.client.key": client.security.tls_client_key,
    }
    with dask.config.set(credentials):
        yield


def test_commands_accept_a_glob_a_filter_and_an_address(client, tls_configuration, table, tmp_path):
    parts, model = str(write_parts(table, tmp_path / "in") / "*.parquet"), str(tmp_path / "m.coterie")
    scheduler_flags, out = ["--scheduler", client.scheduler.address], str(tmp_path / "out")
    assert (
        main(["anomalies", parts, "--method", "iforest", "--where", "a>0", "--save", model, *scheduler_flags])
        == 0
    )
    assert main(["apply", model, parts, "-o", out, "--fail-on-drift", *scheduler_flags]) == 0
    written, expected = pd.read_parquet(out), coterie.load(model).apply(table).to_frame(joined=True)
    np.testing.assert_allclose(written["anomaly_score"], expected["anomaly_score"].astype(float))
    assert (written["apply_note"].notna() == (table["a"] <= 0)).all()
    assert main(["apply", model, parts, "-o", out, *scheduler_flags]) == 2
    assert main(["cluster", parts, "--reshape", "customers", *scheduler_flags]) == 2


def test_partition_columns_are_restored(client, table, tmp_path):
    table.to_parquet(tmp_path / "in", partition_cols=["shop"])
    analysis = coterie.cluster(table, "kmeans", k=4).analysis
    coterie.apply_parts(analysis, tmp_path / "in", tmp_path / "out", scheduler=client)
    written = pd.read_parquet(tmp_path / "out").sort_values("row_id")
    assert written["shop"].tolist() == table["shop"].tolist()
    assert written["cluster"].tolist() == written["previous_cluster"].tolist()


def test_a_bad_part_is_named_and_leaves_no_output(client, table, tmp_path):
    directory = write_parts(table, tmp_path / "in")
    table.drop(columns="b").to_parquet(directory / "p9.parquet")
    with pytest.raises(coterie.InputError, match=r"p9\.parquet lacks b"):
        coterie.apply_parts(coterie.reduce(table).analysis, directory, tmp_path / "out", scheduler=client)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_long_parquet_file_is_read_in_chunks(table, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_CELLS", 3500)
    table.to_parquet(tmp_path / "one.parquet", row_group_size=1600)
    row_ids = [
        chunks.read_chunk(chunk, {}).cells["row_id"]
        for chunk in chunks.split_file(tmp_path / "one.parquet", {})
    ]
    assert (len(row_ids), np.concatenate(row_ids).tolist()) == (9, list(range(6000)))


def test_killing_a_worker_loses_and_repeats_no_row(client, table, tmp_path):
    directory, analysis = (
        write_parts(table, tmp_path / "in", 40),
        coterie.cluster(table, "kmeans", k=4).analysis,
    )
    worker = psutil.Process(min(client.run(lambda: psutil.Process().pid).values()))
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(coterie.apply_parts, analysis, directory, tmp_path / "out", scheduler=client)
        while not (written_parts := list(tmp_path.glob(".coterie-*/part-*"))) and not running.done():
            time.sleep(0.002)
        worker.kill()
        assert 0 < len(written_parts) < 40
        assert running.result().rows == 6000
    written = pd.read_parquet(tmp_path / "out")
    assert written["row_id"].tolist() == list(range(6000))
    assert (written["cluster"] == analysis.apply(table).labels).all()
