import numpy as np
import pandas as pd

import coterie


def test_log_is_aggregated_clustered_and_joined_back(session, tmp_path):
    rng = np.random.default_rng(0)
    lines = {
        "customer_id": [f"{number:04}" for number in rng.integers(1, 61, 600)],
        "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, 600), "D"),
        "amount": rng.lognormal(3, 1, 600).round(2),
    }
    log = pd.DataFrame(lines)
    log.loc[[3, 4], "customer_id"] = None
    log.to_csv(path := tmp_path / "orders.csv", index=False)

    session.open_page("Prepare")
    session.load_file(path)
    session.expect_text("Left out 2 lines")
    session.expect_text("60 rows are compared on 3 of 4 columns")
    session.select_option("Its own scaling", "Robust")
    session.expect_text("Robust. As chosen.")
    session.click_button("Back to the defaults")
    session.select_option("Scaling", "Quantile")
    session.expect_text("Quantile. As chosen.")
    session.wait_for_chart("after")

    session.navigate_to("Cluster")
    session.wait_for_chart()
    customers = pd.read_csv(session.download_file("Download labels", tmp_path), dtype={"customer_id": str})
    assert (
        customers.cluster.tolist() == coterie.cluster(path, reshape="auto", scale="quantile").labels.tolist()
    )

    session.page.get_by_text("Join back to the file's rows").click()
    session.wait_until_idle()
    joined = pd.read_csv(session.download_file("Download labels", tmp_path), dtype={"customer_id": str})
    expected = log.customer_id.map(customers.set_index("customer_id").cluster)
    np.testing.assert_array_equal(joined.cluster, expected)
    assert joined.cluster_note.dropna().to_dict() == {3: "no customer_id", 4: "no customer_id"}

    session.navigate_to("Prepare")
    session.click_button("Remove")
    session.expect_text("This looks like a log")
