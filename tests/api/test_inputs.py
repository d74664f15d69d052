import argparse

import numpy as np
import pandas as pd
import pytest

from coterie import InputError
from coterie.api.inputs import start_analysis
from coterie.api.plans.features import plan_features
from coterie.api.plans.rows import is_linked_to_file, join_to_file
from coterie.api.plans.tables import get_source, get_table_step, plan_suggestions
from coterie.cli.options import add_input_flags, collect_input_options
from coterie.engine.recipe import MAIN_SOURCE, bind_sources, from_json, to_json

LOG = pd.DataFrame(
    {
        "customer_id": ["a", "b", "a", None, "c", "b", "c", "a"],
        "date": pd.date_range("2024-01-01", periods=8),
        "amount": [1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 800.5],
    }
)
AMOUNT_FILTER = {"how": "filter", "column": "amount", "test": "is below", "values": ["100"]}


def list_suggested_reshapes(runner, step):
    return [entry.settings["how"] for entry in runner.get(plan_suggestions(get_table_step(step)))]


def parse_flags(*words):
    parser = argparse.ArgumentParser()
    add_input_flags(parser)
    return collect_input_options(parser.parse_args(["file.csv", *words]))


def test_options_are_routed_to_steps_and_survive_json():
    options = {"scale": {"amount": "log"}, "weights": {"date": np.int64(2)}, "leave_out": np.array([3, 1])}
    runner, step, remaining = start_analysis(LOG, options | {"ignore": "customer_id", "k": 3, "seed": 1})
    assert remaining == {"k": 3, "seed": 1}
    features = runner.get(
        plan_features(bind_sources(from_json(to_json(step)), {MAIN_SOURCE: get_source(step)}))
    )
    assert features.sources == ("amount", "date")
    assert features.rows.tolist() == [0, 2, 4, 5, 6, 7]
    assert features.state["choices"]["amount"][0] == "log"


def test_reshape_is_suggested_until_applied():
    assert list_suggested_reshapes(*start_analysis(LOG, {})[:2]) == ["customers"]
    runner, step, _ = start_analysis(LOG, {"reshape": "auto", "ignore": ["frequency"]})
    assert list_suggested_reshapes(runner, step) == []
    assert step.inputs["table"].settings["customer"] == "customer_id"
    assert runner.get(plan_features(step)).sources == ("recency_days", "spend")


def test_labels_join_back_through_two_reshapes():
    runner, step, _ = start_analysis(LOG, {"reshape": [AMOUNT_FILTER, "customers"]})
    table, columns = join_to_file(runner, step, {"cluster": np.array([5, 6, 7])}, "reason")
    assert len(table.frame) == 8
    assert columns["cluster"].tolist() == [5, 6, 5, pd.NA, 7, 6, 7, pd.NA]
    assert columns["reason"].notna().tolist() == columns["cluster"].isna().tolist()
    assert columns["reason"].nunique() == 2


def test_a_transposed_table_does_not_join_back():
    assert is_linked_to_file(start_analysis(LOG, {"reshape": "customers"})[1])
    runner, step, _ = start_analysis(LOG, {"reshape": ["customers", "transpose"]})
    assert not is_linked_to_file(step)
    with pytest.raises(InputError) as error:
        join_to_file(runner, step, {}, "reason")
    assert error.value.code == "no-link"


def test_unknown_column_name_is_rejected():
    with pytest.raises(InputError) as error:
        runner, step, _ = start_analysis(LOG, {"reshape": "customers", "ignore": ["amuont"]})
        runner.get(plan_features(step))
    assert error.value.code == "unknown-column"


def test_flags_become_the_same_options():
    words = (
        "--where amount<100 --reshape customers mean=a mean=b order= --weight a=b=2 --role x=id --scale log"
    )
    assert parse_flags(*words.split()) == {
        "reshape": [AMOUNT_FILTER, {"how": "customers", "mean": ["a", "b"], "order": ""}],
        "weights": {"a=b": 2.0},
        "roles": {"x": "id"},
        "scale": "log",
    }
    assert parse_flags() == {}


@pytest.mark.parametrize("words", ["--weight a", "--weight a=x", "--where a", "--reshape customers a"])
def test_malformed_flags_are_refused(words):
    with pytest.raises(InputError):
        parse_flags(*words.split())
