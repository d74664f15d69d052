import io

import numpy as np
import pandas as pd
import pytest

import coterie
from benchmarks.ledgers import PLANTERS, generate_ledger
from coterie.cli import main


@pytest.fixture(scope="module")
def ledger():
    rng = np.random.default_rng(0)
    clean = generate_ledger("currencies", 600, 90, rng)
    bunched = PLANTERS["under_limit"](clean, rng)
    repeated = [bunched[:3], clean[clean["Currency"] == "HUF"][:2]]
    return pd.concat([clean, bunched, *repeated], ignore_index=True)


@pytest.fixture(scope="module")
def result(ledger):
    return coterie.anomalies(ledger)


def test_money_is_summed_by_currency_and_each_row_once(ledger, result):
    is_bunched = (ledger["Currency"] == "GBP") & ledger["Amount"].between(4750, 5000)
    splits = result.checks.loc[result.checks["check"] == "split", "row"]
    assert ledger.duplicated()[splits].any()
    expected = (
        ledger[is_bunched | ledger.duplicated() | ledger.index.isin(splits)]
        .groupby("Currency")["Amount"]
        .sum()
    )
    assert result.at_stake == pytest.approx(expected.to_dict())
    assert list(result.checks)[:4] == ["check", "row", "amount", "reason"]
    assert result.check_settings["limits"] == {"GBP": [5000]}


def test_scores_do_not_depend_on_a_currencys_unit(ledger, result):
    is_forint = ledger["Currency"] == "HUF"
    rescaled = coterie.anomalies(ledger.assign(Amount=ledger["Amount"] / np.where(is_forint, 512, 1)))
    assert np.corrcoef(rescaled.scores, result.scores)[0, 1] > 0.99
    row, changed = is_forint.idxmax(), ledger.copy()
    changed.loc[row, "Amount"] = 9e7
    median = changed["Amount"][is_forint].median()
    outlying = coterie.anomalies(changed)
    assert outlying.explain([row])[0].startswith("Amount 90,000,000 HUF")
    assert outlying.profile(row).loc["Amount", "median"] == pytest.approx(median, rel=1e-3)


def test_amounts_in_a_rare_currency_do_not_lead():
    frame = generate_ledger("invoices", 500, 90, np.random.default_rng(1))
    frame.loc[:2, ["Amount", "Currency"]], frame.loc[3, "Amount"] = (9e6, "HUF"), 20 * frame["Amount"].max()
    billed = frame.assign(**{"Billing amount": frame["Amount"].where(frame["Currency"] == "GBP", 120)})
    for table in (frame, billed):
        result = coterie.anomalies(table)
        assert result.ranks[3] == 1
        assert not any("mount" in reason for reason in result.explain([0, 1, 2]))


def test_queue_by_money_identifies_source_rows_after_a_filter(ledger):
    only_pounds = {"how": "filter", "column": "Currency", "test": "is", "values": ["GBP"]}
    queue = coterie.anomalies(ledger, reshape=only_pounds, rank_by="money").queue(30)
    assert queue["at_stake"].is_monotonic_decreasing
    source = ledger.iloc[queue["source_row"] - 1]
    assert (
        queue[["payee", "amount"]].to_numpy().tolist() == source[["Supplier", "Amount"]].to_numpy().tolist()
    )
    assert queue["date"].tolist() == source["Date"].dt.date.tolist()


def test_report_leads_with_the_checks_and_has_their_sheets(ledger, result):
    report = coterie.report(result)
    assert report.findings[0].topic == "checks"
    sheets = pd.read_excel(io.BytesIO(report.build_workbook()), sheet_name=None, engine="openpyxl")
    assert sorted(sheets["Duplicates"]["source_row"] - 1) == [*ledger.index[ledger.duplicated(keep=False)]]
    assert set(sheets["To review"]["source_row"] - 1) == {*result.checks["row"], *result.to_review}


def test_other_tables_have_no_checks_until_columns_are_named(ledger):
    renamed = ledger.rename(columns={"Supplier": "Who"})
    for other in (coterie.anomalies(renamed), coterie.anomalies(ledger, payments=False)):
        assert other.checks.empty
        assert "checks" not in {*other.to_frame(), *other.queue()}
    with pytest.raises(coterie.InputError, match="no payee column"):
        coterie.anomalies(renamed, limit=100)
    with pytest.raises(coterie.InputError, match="column of numbers"):
        coterie.anomalies(ledger, amount="Card")
    with pytest.raises(coterie.InputError, match="needs a table of payments"):
        coterie.anomalies(renamed).queue(rank_by="money")


def test_command_recipe_and_script_carry_the_settings(ledger, tmp_path):
    ledger.rename(columns={"Supplier": "Who"}).to_csv(path := tmp_path / "ledger.csv", index=False)
    result = coterie.anomalies(path, payee="Who", payer="none", limit=5000)
    flags = ["--payee", "Who", "--payer", "none", "--limit", "5000", "--checks", str(tmp_path / "checks.csv")]
    assert main(["anomalies", str(path), *flags]) == 0
    assert pd.read_csv(tmp_path / "checks.csv")["reason"].tolist() == result.checks["reason"].tolist()
    pd.testing.assert_frame_equal(coterie.run(result.recipe, path).checks, result.checks)
    assert all(text in result.script for text in ('payee="Who"', 'payer="none"', "limit=5000"))


def test_saved_analysis_keeps_the_limit_and_the_payees(ledger, result, tmp_path):
    assert "holds-payees" in {notice.code for notice in result.save(tmp_path / "saved.coterie")}
    analysis = coterie.load(tmp_path / "saved.coterie")
    again = analysis.apply(ledger)
    pd.testing.assert_frame_equal(again.checks, result.checks)
    assert again.scores == pytest.approx(result.scores, abs=1e-6)

    known = ledger.loc[ledger["Currency"] == "GBP", "Supplier"].mode()[0]
    payments = [(known, 3e6), ("Newcomer", 3e6), *(("Splitter", 4000.5 + index) for index in range(4))]
    later = ledger[ledger["Currency"] == "GBP"][:100].assign(Date=lambda f: f["Date"] + pd.Timedelta(days=90))
    planted = pd.DataFrame(payments, columns=["Supplier", "Amount"])
    later = pd.concat([planted.assign(Date=later["Date"].min(), Card="card 0", Currency="GBP"), later])
    checks = analysis.apply(later).checks
    expected = {"split": [2, 3, 4, 5], "first_payment": [1], "sudden_large": [0]}
    assert checks.groupby("check")["row"].agg(sorted).to_dict() == expected
    assert "holds-payees" not in {notice.code for notice in analysis.without_ids().notices}
    assert "sudden_large" not in set(analysis.without_ids().apply(later).checks["check"])


def test_a_ledger_with_one_row_a_day_is_neither_readings_nor_a_log_of_customers():
    frame = generate_ledger("invoices", 200, 90, np.random.default_rng(0)).rename(
        columns={"Card": "Customer ID"}
    )
    report = coterie.report(frame.assign(Date=pd.date_range("2025-01-01", periods=200)), method="kmeans", k=2)
    assert (report.anomalies.time_axis, len(report.anomalies.check_summary)) == (None, 8)


def test_duplicates_ignore_the_time_of_day_and_name_their_file(tmp_path):
    frame = generate_ledger("invoices", 300, 60, np.random.default_rng(3)).drop_duplicates()
    date = frame.select_dtypes("datetime").columns[0]
    repeat = frame.iloc[[5]].assign(**{date: frame[date].iloc[5].normalize() + pd.Timedelta(hours=15)})
    frame.iloc[:200].to_csv(first := tmp_path / "first.csv", index=False, date_format="%F %T")
    pd.concat([repeat, frame.iloc[200:]]).to_csv(
        second := tmp_path / "second.csv", index=False, date_format="%F %T"
    )
    workbook = coterie.report(coterie.anomalies([first, second])).build_workbook()
    hits = pd.read_excel(io.BytesIO(workbook), sheet_name="Duplicates")
    assert sorted(hits[["source_file", "row_in_file"]].to_numpy().tolist()) == [
        ["first.csv", 6],
        ["second.csv", 1],
    ]


def test_report_title_opens_with_the_checks(result):
    assert coterie.report(result).title == "Checks and unusual rows"
