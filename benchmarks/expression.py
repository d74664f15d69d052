"""Single-cell matrices from an .h5ad file to labels and a UMAP, beside scanpy's standard pipeline.

scanpy is no dependency. COTERIE_SCANPY_PYTHON names the Python of an environment with scanpy and igraph.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import anndata
import numpy as np
import pandas as pd
import psutil
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Rows, format_quantity, require_data_directory, sample_memory

CELL_COUNT, GENE_COUNT, TYPE_COUNT, MARKERS_PER_TYPE, MEDIAN_READS = 50_000, 20_000, 12, 150, 2500
BATCH_CELLS = 1000

COTERIE_SCRIPT = """
import sys, numpy, coterie
for path in sys.argv[2:]:
    numpy.save(path + ".npy", coterie.cluster(path).labels)
    if sys.argv[1] == "umap":
        coterie.reduce(path, "umap").coordinates
"""
# The steps and settings of scanpy's tutorial "Preprocessing and clustering", without its doublet detection.
SCANPY_SCRIPT = """
import sys, numpy, scanpy as sc
for path in sys.argv[2:]:
    cells = sc.read_h5ad(path)
    sc.pp.filter_genes(cells, min_cells=3)
    if not (cells.X.data[:100_000] % 1).any():
        sc.pp.normalize_total(cells)
        sc.pp.log1p(cells)
    sc.pp.highly_variable_genes(cells, n_top_genes=2000)
    sc.tl.pca(cells)
    sc.pp.neighbors(cells)
    sc.tl.leiden(cells, flavor="igraph", n_iterations=2)
    numpy.save(path + ".npy", cells.obs["leiden"].astype(int))
    if sys.argv[1] == "umap":
        sc.tl.umap(cells)
"""


def generate_cells(cell_count: int = CELL_COUNT, seed: int = 0) -> tuple[sparse.csr_array, np.ndarray]:
    """Generate overdispersed UMI counts of cell types of unequal size, at unequal depths."""
    rng = np.random.default_rng(seed)
    profiles = np.tile(rng.lognormal(0, 2, GENE_COUNT), (TYPE_COUNT, 1))
    for profile in profiles:
        profile[rng.choice(GENE_COUNT, MARKERS_PER_TYPE, replace=False)] *= 2 ** rng.normal(
            1, 1.5, MARKERS_PER_TYPE
        )
    profiles /= profiles.sum(axis=1, keepdims=True)
    types = rng.choice(TYPE_COUNT, cell_count, p=rng.dirichlet(np.full(TYPE_COUNT, 2.0)))
    batches = []
    for start in range(0, cell_count, BATCH_CELLS):
        means = profiles[types[start : start + BATCH_CELLS]]
        means *= MEDIAN_READS * rng.lognormal(0, 0.4, (len(means), 1)) * rng.gamma(3, 1 / 3, means.shape)
        batches.append(sparse.csr_array(rng.poisson(means).astype(np.float32)))
    return sparse.vstack(batches, format="csr"), types


def write_cells(path: Path, values: sparse.csr_array) -> Path:
    anndata.AnnData(sparse.csr_matrix(values)).write_h5ad(path)
    return path


def list_pipelines() -> dict[str, list[str]]:
    """Return the command of each pipeline that can run here."""
    pipelines = {"Coterie": [sys.executable, "-c", COTERIE_SCRIPT]}
    if python := os.environ.get("COTERIE_SCANPY_PYTHON"):
        pipelines["scanpy"] = [python, "-W", "ignore", "-c", SCANPY_SCRIPT]
    return pipelines


def run_pipeline(
    command: list[str], paths: list[Path], has_umap: bool
) -> tuple[dict[str, str], list[np.ndarray]]:
    """Run a pipeline in a new process. Return its cost, imports included, and the labels for each file."""
    start, times = time.perf_counter(), os.times()
    arguments = [*command, "umap" * has_umap, *map(str, paths)]
    with subprocess.Popen(arguments) as child, sample_memory(psutil.Process(child.pid)) as samples:
        child.wait()
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command[0])
    end_times = os.times()
    cpu_seconds = (
        end_times.children_user + end_times.children_system - times.children_user - times.children_system
    )
    cost = {
        "Time": format_quantity(time.perf_counter() - start),
        "CPU time": format_quantity(cpu_seconds),
        "Peak memory": format_quantity(max(samples), "MB"),
    }
    return cost, [np.load(f"{path}.npy") for path in paths]


def measure_cells(data_directory: Path | None) -> Rows:
    with TemporaryDirectory() as directory:
        values, types = generate_cells()
        path = write_cells(Path(directory, "cells.h5ad"), values)
        # Both sides cache compiled code on disk, which a first run on part of the matrix fills.
        warm_up_path = write_cells(Path(directory, "warm-up.h5ad"), values[:9000])
        entry_count = values.nnz
        del values
        for name, command in list_pipelines().items():
            run_pipeline(command, [warm_up_path], True)
            cost, [labels] = run_pipeline(command, [path], True)
            agreement = {
                "Clusters": str(len(set(labels))),
                "ARI": f"{adjusted_rand_score(types, labels):.3f}",
            }
            yield {"Pipeline": name} | cost | agreement
    yield (
        f"{CELL_COUNT:,} generated cells of {TYPE_COUNT} types by {GENE_COUNT:,} genes, with "
        f"{entry_count:,} entries."
    )


def measure_agreement(data_directory: Path | None) -> Rows:
    sources = sorted((require_data_directory(data_directory) / "cluster").glob("wide_sc_*"))
    with TemporaryDirectory() as directory:
        paths, classes = [], []
        for source in sources:
            frame = pd.read_csv(source)
            classes.append(frame.pop("label").to_numpy())
            paths.append(
                write_cells(
                    Path(directory, f"{source.name}.h5ad"), sparse.csr_array(frame.to_numpy(np.float32))
                )
            )
        for name, command in list_pipelines().items():
            scores = list(
                map(adjusted_rand_score, classes, run_pipeline(command, paths, False)[1], strict=True)
            )
            titles = [source.name.split(".")[0].removeprefix("wide_sc_") for source in sources]
            cells = zip([*titles, "Mean"], [*scores, np.mean(scores)], strict=True)
            yield {"ARI": name} | {title: f"{score:.3f}" for title, score in cells}


CASES = {"cells": measure_cells, "agreement": measure_agreement}
