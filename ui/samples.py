"""The sample tables. Their sources are in datasets/README.md."""

from dataclasses import dataclass

from coterie.tables.source import Source
from ui.server import ROOT_DIRECTORY


@dataclass(frozen=True)
class Sample:
    file_name: str
    description: str
    label: str | None = None
    """The column of known classes."""

    @property
    def source(self) -> Source:
        return Source.from_bytes(self.file_name, (ROOT_DIRECTORY / "datasets" / self.file_name).read_bytes())

    @property
    def read_settings(self) -> dict[str, str]:
        return {"label": self.label} if self.label else {}


SAMPLES = {
    "Customers (synthetic)": Sample("customers.csv", "Made-up shoppers, with mixed columns and gaps."),
    "Orders (synthetic)": Sample(
        "orders.csv", "A made-up grocer's order lines, for rules and recommendations."
    ),
    "Payments (synthetic)": Sample(
        "payments.csv", "Made-up invoices, a few of them planted to be odd.", "Planted"
    ),
    "Store sales (synthetic)": Sample("store_sales.csv", "Made-up weekly sales, one line a store and week."),
    "Reviews (synthetic)": Sample("reviews.csv", "Made-up product reviews, in free text.", "Stars"),
    "Survey (synthetic)": Sample("survey.csv", "A made-up staff survey, with worded answers."),
    "Machines (synthetic)": Sample("machines.csv", "Made-up sensor readings; only a few have a diagnosis."),
    "Iris": Sample("iris.csv", "150 flowers of three species, measured four ways.", "species"),
    "Wine": Sample("wine.csv", "The chemistry of 178 wines from three cultivars.", "cultivar"),
    "Digits": Sample("digits.csv", "1,797 handwritten digits of 8 x 8 pixels.", "digit"),
    "Half-moons": Sample("moons.csv", "Two synthetic arcs that k-means cannot part and DBSCAN can.", "moon"),
}
