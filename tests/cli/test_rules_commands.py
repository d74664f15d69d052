from pathlib import Path

import pandas as pd

import coterie
from coterie.cli import main

ORDERS = str(Path(__file__).parents[2] / "datasets" / "orders.csv")


def test_rules_match_python(tmp_path, capsys):
    flags = ["--min-support", "0.02", "--no-prune", "--max-length", "0", "--without", "milk", "bread"]
    assert main(["rules", ORDERS, *flags, "-o", str(tmp_path / "rules.csv")]) == 0
    expected = coterie.rules(
        ORDERS, min_support=0.02, max_length=None, prune=False, without=["milk", "bread"]
    ).frame
    assert pd.read_csv(tmp_path / "rules.csv")["sentence"].tolist() == expected["sentence"].tolist()
    assert expected["sentence"][9] in capsys.readouterr().out


def test_recommendations_match_python(tmp_path, capsys):
    flags = ["--top", "3", "--for-basket", "gin", "-o", str(tmp_path / "lists.csv")]
    assert main(["recommend", ORDERS, *flags]) == 0
    expected = coterie.recommend(ORDERS, top=3).frame
    assert pd.read_csv(tmp_path / "lists.csv")["item"].tolist() == expected["item"].tolist()
    assert "tonic (because you had gin)" in capsys.readouterr().out


def test_an_unknown_item_is_rejected_with_a_suggestion(capsys):
    assert main(["recommend", ORDERS, "--similar-to", "wine"]) == 2
    assert "red wine" in capsys.readouterr().err
