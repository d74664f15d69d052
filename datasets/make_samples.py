"""Write the sample files beside this script: `python datasets/make_samples.py`."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

# Fraction of customers, age, income, yearly spend, monthly visits, P(online), P(member).
SEGMENTS = [
    (0.34, 44, 52_000, 2_600, 4.0, 0.15, 0.8),
    (0.26, 25, 27_000, 1_100, 7.5, 0.9, 0.2),
    (0.22, 63, 88_000, 900, 1.2, 0.1, 0.2),
    (0.18, 38, 115_000, 7_400, 10.0, 0.8, 0.9),
]


def generate_customers(row_count: int = 1200) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    segments = np.array(SEGMENTS)
    _, age, income, spend, visits, online, member = segments[rng.choice(4, row_count, p=segments[:, 0])].T
    table = pd.DataFrame(
        {
            "Customer ID": [f"C{number:05}" for number in range(1, row_count + 1)],
            "Age": pd.array(rng.normal(age, 5).clip(18).round(), "Int64"),
            "Income": pd.array((income * rng.lognormal(0, 0.15, row_count)).round(-2), "Int64"),
            "Yearly spend": (spend * rng.lognormal(0, 0.2, row_count)).round(2),
            "Visits a month": (visits * rng.lognormal(0, 0.2, row_count)).round(1),
            "Channel": np.where(rng.random(row_count) < online, "Online", "Store"),
            "Member": np.where(rng.random(row_count) < member, "Yes", "No"),
            "Region": rng.choice(["North", "South", "East", "West"], row_count),
        }
    )
    for column, missing_fraction in [("Age", 0.02), ("Income", 0.04), ("Region", 0.02)]:
        table[column] = table[column].mask(rng.random(row_count) < missing_fraction)
    return table


# By aisle: each item's price, and its base purchase probability.
CATALOGUE = {
    "Bakery": {"bread": (1.4, 0.2), "bagels": (1.8, 0.03), "tortillas": (1.2, 0.02), "scones": (2, 0.02)},
    "Dairy": {"milk": (1.1, 0.25), "eggs": (2.3, 0.12), "butter": (2.1, 0.06), "parmesan": (3.6, 0.02)}
    | {"cream cheese": (1.5, 0.02), "mozzarella": (1.3, 0.02), "yoghurt": (0.9, 0.08), "brie": (2.9, 0.02)},
    "Produce": {"bananas": (0.9, 0.15), "apples": (1.7, 0.1), "tomatoes": (1.2, 0.06), "basil": (0.8, 0.01)}
    | {"avocados": (1.9, 0.03), "limes": (0.6, 0.02), "onions": (0.7, 0.08), "grapes": (2.2, 0.03)},
    "Pantry": {"pasta": (1, 0.04), "passata": (0.8, 0.02), "flour": (1.1, 0.02), "sugar": (1, 0.03)}
    | {"jam": (1.9, 0.02), "salsa": (1.6, 0.01), "rice": (1.8, 0.04), "crackers": (1.4, 0.03)},
    "Drinks": {"coffee": (4.5, 0.08), "tea": (2.4, 0.07), "red wine": (9, 0.04), "beer": (6, 0.05)}
    | {"gin": (18, 0.005), "tonic": (1.2, 0.01)},
    "Home": {"nappies": (7, 0.01), "wipes": (1.5, 0.01), "baby food": (1.1, 0.005), "candles": (3, 0.005)}
    | {"matches": (0.5, 0.003), "soap": (1.3, 0.04)},
}
# By customer type: bundles, each as the purchase probability of its items and the items.
BUNDLES = [
    [(0.7, ["pasta", "passata", "parmesan"]), (0.65, ["tomatoes", "mozzarella", "basil"])],
    [(0.7, ["flour", "sugar", "butter", "eggs"]), (0.6, ["scones", "jam", "tea"])],
    [(0.7, ["nappies", "wipes", "baby food"]), (0.75, ["bagels", "cream cheese"])],
    [(0.65, ["tortillas", "salsa", "avocados"]), (0.7, ["gin", "tonic", "limes"])],
    [(0.6, ["red wine", "brie", "crackers", "grapes"])],
]


def generate_orders(order_count: int = 2000, customer_count: int = 600) -> pd.DataFrame:
    """Generate order lines with planted bundles, a few returns, and postage on every gift box."""
    rng = np.random.default_rng(0)
    stock = {
        item: (aisle, *attributes)
        for aisle, products in CATALOGUE.items()
        for item, attributes in products.items()
    }
    stock |= {"gift box": ("Home", 25, 0.02), "postage": ("Charges", 3.5, 0.01)}
    days = np.datetime64("2025-01-01") + np.sort(rng.integers(365, size=order_count))
    lines = []
    for order, (day, customer) in enumerate(
        zip(days, rng.integers(customer_count, size=order_count), strict=True)
    ):
        items = [item for item, (_, _, base_rate) in stock.items() if rng.random() < base_rate]
        for probability, bundle in BUNDLES[customer % len(BUNDLES)]:
            if rng.random() < 0.4:
                items += [item for item in bundle if rng.random() < probability]
        items += ["postage"] * ("gift box" in items)
        items += ["candles", "matches"] * (rng.random() < 0.006)
        for item in dict.fromkeys(items):
            units = 1 if item == "postage" else -1 if rng.random() < 0.01 else rng.geometric(0.7)
            lines.append((10_001 + order, day, f"C{customer + 1:03}", item, *stock[item][:2], units))
    columns = ["Order ID", "Date", "Customer ID", "Item", "Aisle", "Unit price", "Quantity"]
    return pd.DataFrame(lines, columns=columns)


# By vendor: the price of one item, and the mean number of items.
VENDORS = {
    "Paper": (6, 30),
    "Catering": (14, 25),
    "Couriers": (35, 6),
    "Cleaning": (60, 5),
    "Hardware": (180, 8),
}


def generate_payments(row_count: int = 3000) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    vendor = rng.choice(list(VENDORS), row_count)
    price, mean_items = np.array([VENDORS[name] for name in vendor]).T
    items = np.ceil(mean_items * rng.uniform(0.4, 1.6, row_count)).astype(int)
    amount = items * price * rng.lognormal(0, 0.08, row_count)
    day = np.sort(rng.choice(pd.bdate_range("2025-01-01", "2025-06-30"), row_count))
    hour, days = rng.uniform(8, 18, row_count), rng.normal(30, 4, row_count).round().astype(int)
    method = rng.choice(["Transfer", "Card", "Cheque"], row_count, p=[0.65, 0.3, 0.05])
    decimal_errors, inflated, night, same_day, cash = anomalous_rows = rng.choice(
        row_count, (5, 3), replace=False
    )
    amount[decimal_errors] *= 100
    amount[inflated] *= 4
    hour[night], days[same_day], method[cash] = rng.uniform(2, 4, 3), 0, "Cash"
    return pd.DataFrame(
        {
            "Invoice": [f"INV-{number:04}" for number in range(1, row_count + 1)],
            "Entered": day + pd.to_timedelta((hour * 60).astype(int), "min"),
            "Vendor": vendor,
            "Items": items,
            "Amount": amount.round(2),
            "Days to pay": days,
            "Paid by": method,
            "Planted": np.where(np.isin(np.arange(row_count), anomalous_rows), "yes", "no"),
        }
    )


def generate_store_sales(store_count: int = 120, week_count: int = 52) -> pd.DataFrame:
    """Generate four yearly patterns with random scale and phase, missing weeks and some late openings."""
    rng = np.random.default_rng(0)
    patterns = [
        lambda t: 1 + 1.2 * np.exp(-(((t - 0.52) / 0.13) ** 2)),
        lambda t: 0.7 + 1.1 * t,
        lambda t: 1.8 - 1.1 * t,
        lambda t: 1.3 + 0.5 * np.sin(8 * np.pi * t),
    ]
    mondays, parts = np.datetime64("2025-01-06") + 7 * np.arange(week_count), []
    for store in range(store_count):
        year = np.linspace(0, 1, week_count) + rng.normal(0, 0.025)
        sales = patterns[rng.integers(4)](year) * rng.lognormal(8, 0.6) * rng.lognormal(0, 0.07, week_count)
        lines = pd.DataFrame(
            {"Store": f"S{store + 1:03}", "Week": mondays, "Sales": sales.round().astype(int)}
        )
        opening_week = rng.integers(1, 7) if rng.random() < 0.1 else 0
        parts.append(lines[(np.arange(week_count) >= opening_week) & (rng.random(week_count) > 0.02)])
    return pd.concat(parts)


# By topic: the mean rating, and the subjects and predicates of its sentences.
TOPICS = [
    (
        2,
        "the battery|battery life|the charger|a full charge",
        "drains overnight|lasts two hours|dies too soon",
    ),
    (5, "the sound|the bass|sound quality|the speaker", "is rich and clear|fills the room|makes music shine"),
    (2, "delivery|the parcel|the courier|my delivery", "arrived late|arrived damaged|was a week late"),
    (3, "the app|wifi setup|the app update|pairing", "keeps crashing|drops the connection|needs a password"),
    (4, "the price|the sale price|the discount|this deal", "is great value|was a bargain|saved me money"),
]
FILLER_SENTENCES = (
    "Bought it for my kitchen.|It was a gift.|My second one.|Had it a month now.|Just so you know.||||"
)


def generate_reviews(row_count: int = 800) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    lines = []
    for number in range(1, row_count + 1):
        mean_rating, subjects, predicates = TOPICS[rng.integers(len(TOPICS))]
        clauses = [f"{rng.choice(subjects.split('|'))} {rng.choice(predicates.split('|'))}" for _ in range(2)]
        sentence = ", and ".join(dict.fromkeys(clauses)).capitalize()
        text = f"{sentence}. {rng.choice(FILLER_SENTENCES.split('|'))}".strip()
        stars = int(np.clip(mean_rating + rng.integers(-1, 2), 1, 5))
        lines.append((f"R{number:04}", stars, text if rng.random() > 0.02 else None))
    return pd.DataFrame(lines, columns=["Review ID", "Stars", "Review"])


# By diagnosis: its prevalence, and the shift in each reading at full severity.
FAULTS = {
    "healthy": (0.46, [0, 0, 0, 0]),
    "worn bearing": (0.22, [6, 3.2, 0.3, 0]),
    "overheating": (0.18, [24, 0.2, 1.2, 0]),
    "leak": (0.14, [0, 0.3, -0.8, -2.2]),
}


def generate_machines(row_count: int = 1000, labelled_count: int = 12) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    shares, effects = zip(*FAULTS.values(), strict=True)
    fault, load = rng.choice(len(FAULTS), row_count, p=shares), rng.uniform(20, 100, row_count)
    baseline = np.array([48, 1.5, 6, 5.5]) + np.outer(load, [0.1, 0.005, 0.04, 0.004])
    shifts = np.array(effects)[fault] * rng.uniform(0.5, 1.3, (row_count, 1))
    readings = baseline + shifts + rng.normal(0, [2.5, 0.35, 0.4, 0.25], (row_count, 4))
    table = pd.DataFrame(readings.round(2), columns=["Temperature", "Vibration", "Current", "Pressure"])
    table.insert(0, "Machine ID", [f"M{number:04}" for number in range(1, row_count + 1)])
    is_labelled = pd.Series(fault).groupby(fault).cumcount() < labelled_count // len(FAULTS)
    return table.assign(Diagnosis=pd.Series(np.array(list(FAULTS))[fault]).where(is_labelled))


def generate_survey(row_count: int = 400) -> pd.DataFrame:
    """Return worded answers on three scales, of which each third item is reversed."""
    rng = np.random.default_rng(7)
    team = rng.choice(["Sales", "Support", "Engineering"], row_count)
    traits = rng.normal(size=(3, row_count)) + 0.5 * rng.normal(size=row_count)
    traits[1] -= team == "Support"
    words = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
    answers = {
        f"{scale}{number}": words[
            np.digitize(loading * trait + 0.7 * rng.normal(size=row_count), [-1.6, -0.7, 0.1, 1.1])
        ]
        for scale, trait in zip(("Work", "Pay", "Manager"), traits, strict=True)
        for number, loading in enumerate([0.8, 0.7, -0.7, 0.6], 1)
    }
    frame = pd.DataFrame({"Team": team, "Years": rng.gamma(2, 3, row_count).round(1), **answers})
    frame.loc[[17, 140, 301], list(answers)] = "Strongly agree"
    return frame


def generate_samples() -> dict[str, pd.DataFrame]:
    iris, wine, digits = (
        load(as_frame=True) for load in (datasets.load_iris, datasets.load_wine, datasets.load_digits)
    )
    coordinates, moon = datasets.make_moons(600, noise=0.06, random_state=0)
    return {
        "customers": generate_customers(),
        "orders": generate_orders(),
        "payments": generate_payments(),
        "store_sales": generate_store_sales(),
        "reviews": generate_reviews(),
        "machines": generate_machines(),
        "survey": generate_survey(),
        "iris": iris.data.assign(species=iris.target_names[iris.target]),
        "wine": wine.data.assign(cultivar=wine.target + 1),
        "digits": digits.data.astype(int).assign(digit=digits.target),
        "moons": pd.DataFrame(coordinates.round(4), columns=["x", "y"]).assign(
            moon=np.where(moon, "lower", "upper")
        ),
    }


if __name__ == "__main__":
    for name, table in generate_samples().items():
        table.to_csv(Path(__file__).with_name(f"{name}.csv"), index=False, lineterminator="\n")
