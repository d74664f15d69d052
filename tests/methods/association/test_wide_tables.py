import numpy as np
import pandas as pd

import coterie
from coterie.methods.association import mining


def test_wide_table_of_numbers_gives_its_pairs_where_exploration_cannot_count_them(monkeypatch):
    monkeypatch.setattr(mining, "EXPLORATION_BUDGET", mining.Budget(2000, 1000))
    monkeypatch.setattr(mining, "MAX_EXPLORED_PAIRS", 500)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(301, 120))).add_prefix("x")
    frame["x1"] = frame["x0"]
    best = coterie.rules(frame).to_frame().iloc[0]
    assert best["confidence"] == 1
    assert all(name in best["sentence"] for name in ("x0", "x1"))
