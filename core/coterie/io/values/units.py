"""Names of currencies, and conversion factors between units of one dimension. All are in lower case."""

from collections.abc import Collection

FRACTION, ONE = "fraction", "1"
"""The units of a column that mixes 23% with 0.45, and of one that mixes 1.2k with 950."""

CURRENCY_PATTERN = r"(?:us|r|a|c|hk|nz)?\p{Sc}|usd|eur|gbp|chf|jpy|inr|cad|aud|rs\.?|kr\.?|zł|kč"
_CURRENCY_BY_NAME = {
    name: names.split()[0]
    for names in (
        *("$ us$ usd dollar", "€ eur euro", "£ gbp", "¥ jpy yen", "₹ inr rs", "c$ cad", "a$ aud", "r$ brl"),
        *("hk$ hkd", "nz$ nzd", "zł pln", "kč czk", "₽ rub руб", "₩ krw", "chf", "kr", "sek", "nok", "dkk"),
        *("cny rmb", "huf", "mxn", "zar", "sgd", "aed"),
    )
    for name in names.split()
}

_DAY = 86_400
_DEFINITIONS: dict[str, dict[str, float]] = {
    "mass": {
        "μg ug mcg": 1e-6,
        "mg": 1e-3,
        "g gr gram": 1,
        "kg kilo kilogram": 1e3,
        "t tonne": 1e6,
        "oz ounce": 28.349523125,
        "lb pound": 453.59237,
    },
    "length": {
        "nm": 1e-9,
        "μm um": 1e-6,
        "mm": 1e-3,
        "cm": 1e-2,
        "m metre meter": 1,
        "km": 1e3,
        'in inch inche "': 0.0254,
        "ft foot feet": 0.3048,
        "yd yard": 0.9144,
        "mi mile": 1609.344,
    },
    "time": {
        "ns": 1e-9,
        "μs us": 1e-6,
        "ms": 1e-3,
        "s sec second": 1,
        "min minute m": 60,
        "h hr hour": 3600,
        "d day": _DAY,
        "week wk": 7 * _DAY,
        "month mo": 365.25 * _DAY / 12,
        "year yr y": 365.25 * _DAY,
    },
    "volume": {"μl ul": 1e-6, "ml cc cm3": 1e-3, "cl": 1e-2, "dl": 0.1, "l litre liter": 1, "m3": 1e3},
    "area": {"m2 sqm": 1, "sqft ft2": 0.09290304, "ha": 1e4, "km2": 1e6, "acre": 4046.8564224},
    "speed": {"km/h kmh kph": 1, "mph": 1.609344, "m/s": 3.6, "kn kt knot": 1.852},
    "data": {
        "b byte": 1,
        "kb": 1e3,
        "mb": 1e6,
        "gb": 1e9,
        "tb": 1e12,
        "kib": 2**10,
        "mib": 2**20,
        "gib": 2**30,
        "tib": 2**40,
    },
    "frequency": {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    "power": {"w": 1, "kw": 1e3},
    "energy": {"wh": 3.6, "kwh": 3600, "kj": 1, "kcal": 4.184},
    "concentration": {"ng/l": 1e-9, "μg/l ug/l ng/ml": 1e-6, "mg/l": 1e-3, "mg/dl": 1e-2, "g/l": 1},
    "ratio": {FRACTION: 1, "% percent pct": 1e-2, "‰": 1e-3},
    "count": {
        ONE: 1,
        "k thousand": 1e3,
        "lakh lac": 1e5,
        "m mn mio mln million": 1e6,
        "cr crore": 1e7,
        "b bn billion": 1e9,
        "t tn trillion": 1e12,
        "万": 1e4,
    },
}
SIZES = {
    dimension: {name: size for names, size in definitions.items() for name in names.split()}
    for dimension, definitions in _DEFINITIONS.items()
}
"""By dimension, the size of each unit. A name such as "m" belongs to several dimensions."""


def is_known_unit(unit: str) -> bool:
    return any(unit in sizes for sizes in SIZES.values())


def normalize_unit(text: str) -> str:
    """Return the unit's name in the singular, without spaces and full stops."""
    unit = text.replace(".", "").replace(" ", "")
    return unit if len(unit) < 3 or unit.endswith("/s") else unit.removesuffix("s")


def find_currency(text: str) -> str | None:
    """Return the usual symbol of the currency that `text` names, or None."""
    name = text.strip(" .")
    return _CURRENCY_BY_NAME.get(name) or _CURRENCY_BY_NAME.get(normalize_unit(name))


def get_unit_sizes(unit: str, other_units: Collection[str]) -> dict[str, float]:
    """Return the size, in `unit`, of each unit in the dimension that covers most of `other_units`."""
    candidates = [sizes for sizes in SIZES.values() if unit in sizes]
    sizes = max(candidates, key=lambda sizes: len(sizes.keys() & other_units), default={unit: 1})
    return {name: size / sizes[unit] for name, size in sizes.items()}
