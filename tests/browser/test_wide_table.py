import numpy as np
import pandas as pd
from playwright.sync_api import expect
from sklearn.metrics import adjusted_rand_score


def test_a_gene_matrix_is_transposed_clustered_and_drawn_as_a_heatmap(session, tmp_path):
    rng = np.random.default_rng(0)
    kind, genes = np.arange(24) % 3, pd.Index([f"G{number}" for number in range(900)], name="gene")
    levels = rng.normal(8, 0.5, (900, 24))
    levels[:150] += 3 * (np.arange(150)[:, None] % 3 == kind)
    matrix = pd.DataFrame(levels.round(2), genes, [f"S{number}" for number in range(24)])
    matrix.to_csv(tmp_path / "genes.csv")

    session.open_page("Cluster")
    session.load_file(tmp_path / "genes.csv")
    session.expect_text("3 clusters in 24 rows")
    expect(session.wait_for_chart("heatmap").locator(".ytick text").first).to_contain_text("G")
    assert (
        adjusted_rand_score(kind, pd.read_csv(session.download_file("Download labels", tmp_path))["cluster"])
        == 1
    )
    cells = pd.read_csv(session.download_file("Download cells", tmp_path), index_col=0)
    assert set(cells.index) < set(genes[:150])
    np.testing.assert_array_equal(cells, matrix.loc[cells.index, cells.columns])

    session.page.get_by_text("One row per column").click()
    session.expect_text("in 900 rows")
