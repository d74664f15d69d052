import numpy as np
import pandas as pd

import coterie
from coterie.api.saving import analysis_of


def make_customers(seed):
    rng = np.random.default_rng(seed)
    group = rng.integers(3, size=400)
    columns = {"age": 25 + 18 * group, "spend": 900 - 300 * group, "visits": 0 * group + 10}
    return pd.DataFrame(columns) + rng.normal(0, [2, 30, 2], (400, 3))


def upload_inputs(session, *paths):
    session.open_page("Apply")
    for path, label in zip(paths, ("Analysis:", "New rows:"), strict=True):
        session.page.locator("input[type=file]").first.set_input_files(path)
        session.expect_text(label)
        session.wait_until_idle()


def test_reopen_save_and_apply(open_session, tmp_path):
    old, new, model = tmp_path / "old.csv", tmp_path / "new.csv", tmp_path / "first.coterie"
    make_customers(0).to_csv(old, index=False)
    make_customers(1).eval("visits = visits + 2").to_csv(new, index=False)
    clusters = coterie.cluster(old, "kmeans", k=4, scale="standard").merge(2, 3).rename(0, "Regulars")
    anomalies = coterie.anomalies(old, "iforest", top=7, scale="standard", marks={5: "confirmed"})
    labels = coterie.label(old, scale="standard").answer({0: "a", 1: "b"})
    analysis_of(clusters, anomalies, labels).save(model)

    first = open_session()
    upload_inputs(first, model, old)
    first.click_button("Reopen the analysis")
    first.expect_text("back on their pages")
    first.navigate_to("Cluster")
    first.expect_text("and your edits give 3 clusters")
    first.page.get_by_text("Save analysis").click()
    saved = first.download_file("Download analysis", tmp_path)
    loaded = coterie.load(saved)
    assert (loaded.names[0], loaded.marks) == ("Regulars", {"5": "confirmed"})
    assert loaded.steps["labels"].settings["rounds"] == labels._step.settings["rounds"]
    assert (loaded.apply(old).flagged == anomalies.flagged).all()

    second = open_session()
    upload_inputs(second, saved, new)
    second.expect_text("visits rose")
    second.wait_for_chart("apply Map")
    rows = pd.read_csv(second.download_file("Download rows", tmp_path))
    assert (rows["cluster"] == clusters.apply(new).labels).all()
