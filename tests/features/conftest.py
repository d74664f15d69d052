import numpy as np
import pandas as pd
import pytest

from coterie.tables.table import Table


@pytest.fixture
def build_table():
    """A function that builds a table whose roles follow from the dtypes, unless given."""

    def build_from_columns(columns, **roles):
        frame = pd.DataFrame(columns).rename(columns=str)
        by_kind = {"i": "number", "f": "number", "M": "date"}
        inferred = {name: by_kind.get(dtype.kind, "category") for name, dtype in frame.dtypes.items()}
        return Table("The table", frame, inferred | roles, {})

    return build_from_columns


@pytest.fixture
def mixed_table(build_table):
    random = np.random.default_rng(0)
    columns = {
        "plan": random.choice(["basic", "plus", "pro"], 200),
        "age": np.where(random.random(200) < 0.1, np.nan, random.normal(40, 9, 200)),
        "spend": random.lognormal(5, 1.2, 200),
        "balance": random.normal(0, 50, 200),
        "member": random.choice(["yes", "no"], 200),
        "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, 200), "D"),
    }
    return build_table(columns)
