"""A new feature block needs no change outside its own file."""

import subprocess
import sys

BLOCK = """
import numpy as np
from coterie.features.blocks.base import FeatureBlock

class LengthBlock(FeatureBlock):
    state_key, position = "lengths", 40

    def select_columns(self, table, candidates, options):
        return [name for name in candidates if table.roles[name] == "id"]

    def get_columns(self, state):
        return state["lengths"]

    def read_columns(self, table, names):
        return table.frame[names]

    def find_missing(self, data):
        return [data.isna().to_numpy(bool).T]

    def take_rows(self, data, rows):
        return data.iloc[rows]

    def fit(self, data, context):
        context.choices |= {name: ["length", "By its length."] for name in data}
        return {"lengths": list(data)}

    def get_feature_names(self, state):
        return {name: [f"{name}: length"] for name in state["lengths"]}

    def transform(self, state, data, out):
        out[:] = data.map(len)
"""
PROGRAM = """
import sys
import pandas as pd
import coterie
from coterie.features import blocks
from coterie.features.prepare import prepare, restore, transform

blocks.__path__.append(sys.argv[1])
table = coterie.read(pd.DataFrame({"id": ["a", "bb", "cccc"], "x": [1.5, 2.5, 9.5]}))
features = prepare(table, {})
restored = restore(features.state, features.values)
print(features.names, transform(features.state, table)[0][:, 1], list(restored))
"""


def test_a_block_in_a_new_file_is_fitted_and_applied(tmp_path):
    (tmp_path / "lengths.py").write_text(BLOCK)
    output = subprocess.run(
        [sys.executable, "-c", PROGRAM, tmp_path], capture_output=True, text=True, check=True
    )
    assert output.stdout.strip() == "('x', 'id: length') [1. 2. 4.] ['x']"
