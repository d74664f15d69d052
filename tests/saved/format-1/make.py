"""Wrote this folder, under Coterie 0.1.0 and from the synthetic samples. Never run it under a later one."""

import json
from pathlib import Path

import pandas as pd
from coterie.anomaly.base import detectors
from coterie.choice.auto import cluster_methods
from coterie.labelling.base import spreaders
from coterie.reduction.base import reducers
from coterie.series.base import series_methods

import coterie

HERE = Path(__file__).parent
SMALL = {"steps": 50, "width": 8, "trees": 10}


def write_tables():
    read = {name: pd.read_csv(f"datasets/{name}.csv") for name in ("customers", "orders", "store_sales")}
    sales = read["store_sales"]
    read["customers"] = read["customers"].head(40)
    read["orders"] = read["orders"].head(250)
    read["store_sales"] = sales[sales["Store"] <= "S012"].groupby("Store").nth(slice(None, None, 4))
    read["reviews"] = pd.read_csv("datasets/reviews.csv").head(16)
    read["payments"] = pd.read_csv("datasets/payments.csv").head(40)
    for name, table in read.items():
        table.to_csv(HERE / f"{name}.csv", index=False)
    return [HERE / f"{name}.csv" for name in read]


def results(customers, orders, sales, reviews, payments):
    for analyse, methods in [
        (coterie.cluster, cluster_methods()),
        (coterie.reduce, reducers()),
        (coterie.anomalies, detectors()),
    ]:
        for name, method in methods.items():
            small = {param.name: SMALL[param.name] for param in method.params if param.name in SMALL}
            small |= {"top": 3} if analyse is coterie.anomalies else {}
            yield f"{analyse.__name__}-{name}", analyse(customers, name, **small)
    for name in series_methods():
        yield f"series-{name}", coterie.cluster_series(sales, name, k=3)
    for name in spreaders():
        yield f"label-{name}", coterie.label(customers, given={0: "a", 1: "b"}, method=name).answer({5: "a"})
    yield "learn", coterie.label(customers).learned_features("pca")
    found = coterie.cluster(customers, "kmeans", k=4, reduce="pca", missing="neighbours", leave_out=[3])
    yield "edits", found.merge(1, 2).split(0, "kmeans", k=2).rename(1, "Regulars")
    yield "reshaped", coterie.cluster(orders, "kmeans", k=3, reshape="customers")
    yield "text", coterie.cluster(reviews, "kmeans", k=2, use_text=True)
    yield "within", coterie.anomalies(payments, within="Paid by", top=3, label="Planted")
    yield "rules", coterie.rules(orders, min_support=0.06, prune=False)
    yield "recommend", coterie.recommend(orders, top=1)
    yield "report", coterie.report(customers, method="kmeans", k=3)


if __name__ == "__main__":
    expected = {}
    for name, result in results(*write_tables()):
        result.save(HERE / f"{name}.coterie")
        source = result.runner.source.path
        frame = result.apply(source).sheet().added if result.analysis.columns else result.to_frame()
        columns = {key: json.loads(frame[key].to_json(orient="values", double_precision=6)) for key in frame}
        expected[name] = {"table": source.name, "columns": columns}
        if name in ("edits", "report"):
            (HERE / f"{name}.json").write_text(result.recipe)
    lines = (f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in expected.items())
    (HERE / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
