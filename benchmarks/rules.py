"""Mining compared with mlxtend and pyfim, from a list of baskets to a collection of the same itemsets."""

import gzip
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

import coterie
from benchmarks.harness import (
    Rows,
    build_comparison_row,
    format_quantity,
    measure_in_subprocess,
    measure_time,
    require_data_directory,
)

REPEAT_COUNT = 5


def read_baskets(path: Path) -> list[list[str]]:
    separator = "," if ".csv" in path.name else " "
    with gzip.open(path, "rt") as file:
        return [[item.strip() for item in line.strip().split(separator)] for line in file]


def mine_with_coterie(baskets: list[list[str]], support: float) -> pd.DataFrame:
    return coterie.rules(baskets, min_support=support, max_length=None, prune=False).itemsets


def mine_with_mlxtend(baskets: list[list[str]], support: float) -> pd.DataFrame:
    from mlxtend.frequent_patterns import fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    encoder = TransactionEncoder().fit(baskets)
    flags = pd.DataFrame(encoder.transform(baskets), columns=encoder.columns_, copy=False)
    return fpgrowth(flags, support, use_colnames=True)


def mine_with_pyfim(
    baskets: list[list[str]], support: float, miner: str
) -> list[tuple[tuple[str, ...], int]]:
    import fim

    return getattr(fim, miner)(baskets, supp=100 * support, zmin=1, report="a")


def measure_best_time(function) -> float:
    return min(measure_time(function)[0] for _ in range(REPEAT_COUNT))


def compare_miners(directory: Path, name: str, support: float) -> Rows:
    baskets = read_baskets(directory / "basket" / name)
    itemsets, title = mine_with_coterie(baskets, support), f"{name.split('.')[0]} at {support:.1%}"
    mine_with_mlxtend(baskets[:9], 1)
    seconds = measure_best_time(partial(mine_with_coterie, baskets, support))
    peer_seconds, expected = measure_time(partial(mine_with_mlxtend, baskets, support))
    assert set(itemsets["itemsets"]) == set(expected["itemsets"])
    yield build_comparison_row(title, seconds, "mlxtend", peer_seconds, note=f"{len(itemsets):,} itemsets")
    if find_spec("fim"):
        # pyfim omits the itemsets of items that are in every basket.
        non_universal = itemsets[itemsets["support"] < 1]
        expected = {frozenset(items): count for items, count in mine_with_pyfim(baskets, support, "eclat")}
        assert dict(non_universal[["itemsets", "count"]].to_numpy()).items() <= expected.items()
        pyfim_seconds = min(
            measure_best_time(partial(mine_with_pyfim, baskets, support, miner))
            for miner in ("eclat", "fpgrowth")
        )
        yield build_comparison_row(title, seconds, "pyfim", pyfim_seconds)
        array_seconds = measure_best_time(
            lambda: coterie.rules(baskets, min_support=support, max_length=None, prune=False)._mined
        )
        yield build_comparison_row(
            f"{title}, without building frozensets", array_seconds, "pyfim", pyfim_seconds
        )


def measure_mining(data_directory: Path | None) -> Rows:
    for name, support in (("retail.dat.gz", 0.001), ("groceries.csv.gz", 0.001), ("mushroom.dat.gz", 0.2)):
        yield from compare_miners(require_data_directory(data_directory), name, support)


def measure_memory(data_directory: Path | None) -> Rows:
    path = require_data_directory(data_directory) / "basket" / "retail.dat.gz"
    peaks = [
        measure_in_subprocess(lambda miner=miner: len(miner(read_baskets(path), 0.001)))[1]
        for miner in (mine_with_coterie, mine_with_mlxtend)
    ]
    yield build_comparison_row("retail at 0.1%, peak memory", peaks[0], "mlxtend", peaks[1], "MB")


def measure_scaling(data_directory: Path | None) -> Rows:
    """Time the defaults on generated order lines, from a DataFrame to the top ten."""
    coterie.rules([["warm", "up"]]).top()
    for order_count in (100_000, 1_000_000):
        rng = np.random.default_rng(0)
        order = np.repeat(np.arange(order_count), rng.integers(1, 8, order_count))
        item = np.minimum(rng.pareto(0.5, len(order)) * 20, 1e9).astype(int) % 20_000
        paired_indices = np.flatnonzero(rng.random(len(order) - 1) < 0.1)
        item[paired_indices + 1] = item[paired_indices] ^ 1
        lines = pd.DataFrame({"order_id": order, "product_id": item})
        seconds, _ = measure_time(lambda lines=lines: coterie.rules(lines).top())
        threshold_seconds, _ = measure_time(
            lambda lines=lines: coterie.rules(lines, min_confidence=0.2).top(), cold_cache=False
        )
        size = f"{order_count:,} orders, {len(lines):,} lines"
        yield {
            "Table": size,
            "To the top ten": format_quantity(seconds),
            "A new threshold": format_quantity(threshold_seconds),
        }


CASES = {"mining": measure_mining, "memory": measure_memory, "scaling": measure_scaling}
