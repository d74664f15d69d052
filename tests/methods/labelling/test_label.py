"""Label spreading, question selection, accuracy estimates and learned features."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, make_blobs, make_circles, make_moons

import coterie
from coterie.api.labels import plan
from coterie.cli import main
from coterie.features import prepare
from coterie.methods.labelling import learned
from coterie.methods.labelling.base import get_spreaders
from coterie.methods.labelling.spreading import assign_labels
from tests.methods.user_data import assert_user_data_declared


def to_labelled_frame(values, classes):
    return pd.DataFrame(values).add_prefix("x"), classes.astype(str).astype(object)


def make_labelled_blobs(row_count=150, cluster_std=0.6):
    return to_labelled_frame(
        *make_blobs(row_count, centers=[[0, 0], [6, 0], [0, 6]], cluster_std=cluster_std, random_state=0)
    )


def answer_questions(result, truth, count):
    return result.answer({row: truth[row] for row in result.ask(count).rows})


def get_model(result):
    return result.analysis.state["parts"]["labels"]["model"]


def compute_accuracy(result, truth):
    return np.mean((result.labels == truth)[result.inferred])


@pytest.mark.parametrize("method", get_spreaders())
def test_three_typical_rows_label_three_groups(method):
    table, truth = make_labelled_blobs()
    result = answer_questions(coterie.label(table, method=method), truth, 3)
    assert (result.given.sum(), compute_accuracy(result, truth), result.estimate) == (3, 1, None)
    assert (assign_labels(get_model(result), result._features.values)[0] == result.labels).all()
    json.dumps(get_model(result), default=np.ndarray.tolist)
    assert (coterie.run(result.recipe, table).labels == result.labels).all()


def test_graph_spreading_separates_moons_from_one_label_per_class():
    table, truth = to_labelled_frame(*make_moons(2000, noise=0.04, random_state=0))
    given = {int(np.argmax(truth == name)): name for name in "01"}
    assert compute_accuracy(coterie.label(table, given=given), truth) == 1


def test_digits_accuracy_is_high_and_errors_have_low_confidence():
    table, truth = to_labelled_frame(*load_digits(return_X_y=True))
    result = answer_questions(coterie.label(table), truth, 50)
    assert compute_accuracy(result, truth) > 0.95
    is_wrong = result.labels != truth
    assert np.median(result.confidence[is_wrong]) < np.quantile(result.confidence[~is_wrong], 0.15)


def test_accuracy_estimate_has_no_upward_bias_on_overlapping_classes():
    table, truth = make_labelled_blobs(400, cluster_std=2.4)
    errors, covered = [], []
    for seed in range(12):
        result = coterie.label(table, seed=seed)
        for count in (6, 30, 30):
            result = answer_questions(result, truth, count)
        estimate, actual = result.estimate, compute_accuracy(result, truth)
        assert [entry.round for entry in result.estimates] == [1, 2, 3]
        errors.append(estimate.accuracy - actual)
        covered.append(estimate.low <= actual <= estimate.high)
    assert -0.08 < np.mean(errors) < 0.02
    assert sum(covered) >= 10


def test_given_labels_are_preserved_on_mislabelled_duplicate_and_excluded_rows():
    table, truth = make_labelled_blobs()
    table.loc[1], table.loc[2] = table.loc[0], np.nan
    cells = np.where(np.arange(150) < 40, truth, None)
    cells[:3] = "odd", "other", "unplaced"
    result = coterie.label(table.assign(kind=cells), "kind")
    assert "kind" not in result._features.sources
    assert not set(result.ask(50).rows) & set(range(40))
    output = answer_questions(result, truth, 4).to_frame()
    assert output["given_label"][:40].tolist() == output["final_label"][:40].tolist() == cells[:40].tolist()
    assert (output["given_label"].isna() == output["inferred_label"].notna()).all()
    assert output["given_label"].count() == 44


def test_a_skipped_row_is_not_asked_again_and_a_skip_erases_nothing():
    table, truth = make_labelled_blobs(12)
    result = answer_questions(coterie.label(table), truth, 3)
    skipped = result.answer(dict.fromkeys(range(12)))
    assert (len(skipped.ask().rows), skipped.given.sum()) == (0, 3)


def test_skipped_spot_checks_widen_the_confidence_interval():
    table, truth = make_labelled_blobs()
    first = answer_questions(coterie.label(table), truth, 3)
    rows = first.ask(40).rows
    complete = first.answer({row: truth[row] for row in rows[:-10]})
    with_skips = complete.answer(dict.fromkeys(rows[-10:]))
    assert complete.estimate.checks == with_skips.estimate.checks == 10
    assert with_skips.estimate.low < 0.5 < complete.estimate.low


@pytest.mark.parametrize("missing_text", ["", "NA"])
def test_numeric_label_column_keeps_spelling_and_missing_values(tmp_path, missing_text):
    table, truth = make_labelled_blobs()
    table.assign(kind=np.where(np.arange(150) < 30, truth, missing_text)).to_csv(
        tmp_path / "rows.csv", index=False
    )
    result = coterie.label(tmp_path / "rows.csv", "kind")
    assert (result.classes, result.given.sum()) == (("0", "1", "2"), 30)


def test_missing_value_tokens_are_labels_in_a_text_column(tmp_path):
    table, truth = make_labelled_blobs()
    faults = np.array(["none", "unknown", "leak"])[truth.astype(int)]
    table.assign(fault=np.where(np.arange(150) < 30, faults, "")).to_csv(tmp_path / "rows.csv", index=False)
    assert (coterie.label(tmp_path / "rows.csv", "fault").labels == faults).all()


def test_rows_outside_the_subsample_are_labelled_by_nearest_neighbours(monkeypatch):
    monkeypatch.setattr(plan, "MAX_GRAPH_ROWS", 90)
    table, truth = make_labelled_blobs(400)
    result = answer_questions(answer_questions(coterie.label(table), truth, 3), truth, 12)
    assert "sampled" in {notice.code for notice in result.notices}
    assert (compute_accuracy(result, truth), result.estimate.checks) == (1, 6)


@pytest.mark.parametrize("method", get_spreaders())
@pytest.mark.parametrize("row_count", [2, 3, 7])
def test_tables_with_few_rows_are_labelled(method, row_count):
    result = coterie.label(make_labelled_blobs()[0][:row_count], given={0: "a", 1: "b"}, method=method)
    assert set(result.labels) == {"a", "b"}
    assert len(result.ask(9).rows) == row_count - 2


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"given": {999: "a"}}, "bad-setting"),
        ({"given": {-1: "a"}}, "bad-setting"),
        ({"given": ["a"]}, "bad-setting"),
        ({"column": "absent"}, "unknown-column"),
        ({"column": "x0"}, "too-many-classes"),
    ],
)
def test_invalid_settings_raise_input_error(options, code):
    with pytest.raises(coterie.InputError) as error_info:
        coterie.label(make_labelled_blobs(300)[0], **options)
    assert error_info.value.code == code


def test_learned_features_help_on_rings_without_test_fold_leakage(monkeypatch):
    table, truth = to_labelled_frame(*make_circles(100, noise=0.05, factor=0.4, random_state=0))
    result = coterie.label(table.assign(ring=truth), "ring")
    fitted, tested, sizes = [], [], []

    def spy_on(module, name, record_call):
        original = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *args: (record_call(*args), original(*args))[1])

    spy_on(prepare, "prepare", lambda fold, _: fitted.append(set(fold.frame["x0"])))
    spy_on(prepare, "transform", lambda _, fold: tested.append(set(fold.frame["x0"])))
    spy_on(learned, "fit_features", lambda kind, points, seed: sizes.append(len(points)))
    comparison = result.compare_features()
    assert comparison.helps
    assert comparison.results[0].accuracy < 0.7 < 0.95 < comparison.best.accuracy
    assert [len(training & test) for training, test in zip(fitted, tested, strict=True)] == [0] * 5
    assert set(sizes) == {80}
    output = result.learned_features("centres").to_frame()
    assert list(output.columns[:4]) == ["x0", "x1", "ring", "centre_1"]


@pytest.mark.parametrize("method", get_spreaders())
def test_model_arrays_with_user_data_are_declared(method):
    values = np.random.default_rng(0).random((120, 2))
    result = coterie.label(values, given={0: "a", 1: "b"}, method=method, scale="none")
    assert_user_data_declared(get_spreaders()[method], get_model(result), values)


def test_cli_round_trips_question_and_answer_files(tmp_path, capsys):
    table, truth = make_labelled_blobs()
    source, output = str(tmp_path / "rows.csv"), str(tmp_path / "out.csv")
    table.to_csv(source, index=False)
    answer_arguments = []
    for name in ("first.csv", "second.csv"):
        path = str(tmp_path / name)
        assert main(["label", source, "--ask", "12", "--questions", path, *answer_arguments]) == 0
        assert main(["label", source, "--answers", path]) == 2
        questions = pd.read_csv(path)
        questions.assign(label_answer=truth[questions["label_row"] - 1]).to_csv(path, index=False)
        answer_arguments += ["--answers", path]
    assert (
        main(["label", source, "--questions", path])
        == main(["label", source, "-o", path, *answer_arguments])
        == 2
    )
    assert main(["label", source, "-o", output, *answer_arguments]) == 0
    assert "spot checks" in capsys.readouterr().out
    labelled = pd.read_csv(output, dtype=str)
    assert (labelled["final_label"].tolist(), labelled["given_label"].count()) == (truth.tolist(), 24)
