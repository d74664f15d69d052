import numpy as np
import pandas as pd
from streamlit.testing.v1 import AppTest

from ui.server import ROOT_DIRECTORY


def test_markers_are_listed_and_a_poor_sample_is_left_out(inline_jobs, monkeypatch, tmp_path):
    rng = np.random.default_rng(0)
    means = np.tile(rng.lognormal(4, 1, (200, 1)), 10)
    means[:40, :5] *= 10
    means[:, 9] /= 10
    counts = pd.DataFrame(rng.poisson(means)).add_prefix("S").add_prefix("g", axis=0)
    counts.to_csv(tmp_path / "counts.csv", index_label="gene")
    monkeypatch.setenv("COTERIE_FILE", str(tmp_path / "counts.csv"))
    app = AppTest.from_file(ROOT_DIRECTORY / "app.py", default_timeout=120).switch_page("pages/3_Cluster.py")
    # The table comes from a background job, and a later run shows it.
    for _ in range(50):
        app.session_state["cluster tab"] = "Markers"
        if app.run().dataframe:
            break
    assert set(app.dataframe[0].value["gene"][:10]) < set(counts.index[:40])
    next(button for button in app.button if button.label == "Leave out 1 sample").click().run()
    assert any("2 clusters in 9 rows" in text.value for text in app.markdown)
    assert list(app.exception) == []
