"""Joins, formulas and grouping on typed tables, compared with pandas on the same frames."""

import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import coterie
from benchmarks.harness import Rows, build_comparison_row
from coterie.tables.reshaping import reshape_table

ROW_COUNT, KEY_COUNT = 1_000_000, 100_000


def list_jobs() -> Iterator[tuple[str, Callable[[], Any], Callable[[], Any]]]:
    """Yield each job's title, and a function that does it in Coterie and in pandas."""
    rng = np.random.default_rng(0)
    numbers = {"spend": rng.lognormal(size=ROW_COUNT), "visits": rng.integers(0, 9, ROW_COUNT)}
    choices, order = rng.integers(0, KEY_COUNT, ROW_COUNT), np.arange(KEY_COUNT)
    keys_by_kind = {
        "consecutive integers": rng.permutation(order),
        "scattered integers": rng.choice(10**12, KEY_COUNT, replace=False),
        "text": np.array([f"SKU-{number:07}" for number in rng.permutation(order)]),
    }
    for kind, keys in keys_by_kind.items():
        left = pd.DataFrame({"sku": keys[choices], **numbers})
        right = pd.DataFrame(
            {"sku": keys, "price": rng.lognormal(size=KEY_COUNT), "size": rng.choice(list("SML"), KEY_COUNT)}
        )
        table, lookup = coterie.read(left), coterie.read(right)
        yield (
            f"Join on {kind}",
            partial(reshape_table, table, {"how": "join", "on": "sku"}, lookup),
            partial(left.merge, right, "left", "sku", validate="many_to_one"),
        )
    formulas = {
        "spend / visits": lambda rows: (rows.spend / rows.visits).replace([np.inf, -np.inf], np.nan),
        "spend * visits": lambda rows: rows.spend * rows.visits,
        "if(visits > 2, log(spend), 0)": lambda rows: np.log(rows.spend).where(rows.visits > 2, 0),
        "lower(right(sku, 2))": lambda rows: rows.sku.str[-2:].str.lower(),
    }
    for expression, function in formulas.items():
        request = {"how": "formula", "name": "new", "expression": expression}
        yield f"`{expression}`", partial(reshape_table, table, request), partial(left.assign, new=function)
    yield (
        "Group by text: a total and a mean",
        partial(reshape_table, table, {"how": "group", "by": "sku", "total": "spend", "mean": "visits"}),
        lambda: left.groupby("sku").agg(
            rows=("spend", "size"), total=("spend", "sum"), mean=("visits", "mean")
        ),
    )


def measure_speed(data_directory: Path | None) -> Rows:
    for title, *functions in list_jobs():
        own_time, peer_time = (
            1000 * min(timeit.repeat(function, number=1, repeat=5)) for function in functions
        )
        yield build_comparison_row(title, own_time, "pandas", peer_time, "ms")


CASES = {"speed": measure_speed}
