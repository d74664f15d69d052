from coterie.cli import main


def test_inspect_requires_date_order_for_ambiguous_dates_and_lists_column_roles(tmp_path, capsys):
    path = tmp_path / "a.csv"
    path.write_text("order_id;day;amount\n11;03/04/2020;2,5\n12;05/04/2020;7,25\n")
    assert main(["inspect", str(path)]) == 2
    assert "03/04/2020" in capsys.readouterr().err
    assert main(["inspect", str(path), "--date-order", "day-first"]) == 0
    output = capsys.readouterr().out
    assert [line.split()[:2] for line in output.splitlines()[4:7]] == [
        ["order_id", "id"],
        ["day", "date"],
        ["amount", "number"],
    ]
    assert "separator: semicolon" in output
    assert "2020-04-03" in output
