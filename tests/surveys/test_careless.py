import numpy as np
import pandas as pd

import coterie


def list_checked_rows(data):
    return coterie.anomalies(data).checks.groupby("check")["row"].agg(set).to_dict()


def test_planted_respondents_are_listed(items):
    frame = items.copy()
    frame.loc[0], frame.loc[1], frame.loc[2] = 3, [1, 2, 3, 4] * 3, [5, 5, 4, 5, 4, 5, 5, 5, 5, 5, 5, 4]
    rows = list_checked_rows(frame)
    assert (0 in rows["straight line"], 1 in rows["pattern"], 2 in rows["contradiction"]) == (
        True,
        True,
        True,
    )


def test_attentive_respondents_are_seldom_listed(build_survey):
    assert coterie.anomalies(build_survey(2000, 3)).checks["row"].nunique() <= 10


def test_common_sincere_straight_lines_are_not_listed():
    rng = np.random.default_rng(0)
    symptoms = np.digitize(rng.normal(size=(600, 1)) + 0.6 * rng.normal(size=(600, 9)), [0.5, 1.2, 2])
    assert (symptoms.max(axis=1) == 0).mean() > 0.2
    frame = pd.DataFrame(symptoms).add_prefix("phq")
    assert coterie.read(frame).rating_items
    assert "straight line" not in list_checked_rows(frame)
