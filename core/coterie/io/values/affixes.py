"""Splitting a cell into its digits and the text around them: sign, currency, unit, limit and footnote."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coterie.arrays import Floats, Ints
from coterie.io.values.months import MONTHS
from coterie.io.values.units import CURRENCY_PATTERN, find_currency, is_known_unit, normalize_unit
from coterie.io.values.words import extract_groups, match_cells

# a-z, $, % and all of non-ASCII. A Unicode letter class would take far longer to compile.
_LETTER = r"[^\x00-#&-`{-\x7f]"
_NUMBER = (
    rf"^(?P<limit>[<>]=?|[≤≥~≈])? ?(?P<open>\()?(?P<sign>[-+–])? ?"
    rf"(?P<prefix>[a-z]{{2,3}}\.|{_LETTER}{{1,3}})? ?"
    r"(?P<inner>[-(])?(?P<digits>[\d.,](?:[\d.,'’ ]*[\d.])?(?:e[-+]?\d+)?)(?P<space> *)"
    rf'(?P<suffix>"|/?{_LETTER}(?:{_LETTER}|[/. ]|/100){{0,19}}[23]?'
    rf"|{_LETTER}[^ /]{{0,12}}/[^ )]{{1,15}}|/(?:5|10|100))?"
    r"(?P<close>[-)])?"
    r"(?P<mark> ?(?:\+|\*+|\([a-z]\)|\[\w{1,3}\]))?$"
)
_BASIC_CURRENCY = re.compile(CURRENCY_PATTERN.replace(r"\p{Sc}", r"\$") + "|")
_BASIC_UNIT = re.compile(
    r"%|[kmc]?[gml]|lbs?|oz|ft|mi|km/h|mph|kwh?|[kmgt]b|°[cf]?|m2|sq ?ft|min|ms|sec|years?|yrs?|months?|days?"
)
_REWRITES = (
    # The accounting format's zero.
    (rf"^({CURRENCY_PATTERN}) *[-–]\?*$", r"\1 0"),
    (rf"^[-–]\?* *({CURRENCY_PATTERN})$", r"0 \1"),
    # A whole amount, as in 12,- or 12.-
    (r"(\d)[.,][-–]+( ?\D{0,3})$", r"\1\2"),
    # Below a detection limit that is not stated.
    (r"^(?:< ?[a-z]{2,4}|bdl)$", "0"),
    # Reference tables bracket their estimates.
    (r"^\[(\d+(?:\.\d+)?)\]$", r"\1"),
    (r"(\d) ?[†‡]$", r"\1*"),
)
_FEET_AND_INCHES = r"""^(?P<feet>\d) ?(?:['’′]|ft\.?) ?(?P<inches>\d\d?(?:\.\d+)?) ?(?:["”]|''|′′|in\.?)?$"""
_SIGNS = {"": 1.0, "+": 1.0, "-": -1.0, "–": -1.0, "()": -1.0}
_NOT_UNITS = frozenset(("st", "nd", "rd", "th", "am", "pm", *MONTHS))
_MONEY = r"\d[.,]\d{2,3}$"
# A column with more kinds of affix than this holds words, so the rarer ones are not examined.
_MAX_AFFIXES = 200


@dataclass(frozen=True)
class Affix:
    """The text around the digits, shared by some of a column's cells."""

    sign: float
    limit: str
    """ "<", ">" or the like; "+" for a trailing plus sign."""
    currency: str
    unit: str
    is_attached: bool
    """No space separates the unit from the digits."""
    is_basic: bool
    """It is at most a sign, a common currency and a common unit."""
    labels: tuple[str, ...]
    """The currency and unit as the cells spell them."""
    row_count: int
    distinct_count: int
    mean_log: float
    """The mean logarithm of the non-zero magnitudes; NaN if all are zero."""
    has_fractions: bool


def rewrite_special_cells(cells: pa.Array, spellings: pa.Array, has_limits: bool) -> pa.Array:
    """Rewrite the normalised `cells` that mean a number without spelling it. `spellings` are raw."""
    for pattern, replacement in _REWRITES:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    # Only beside detection limits is ND "not detected" rather than "no data".
    if has_limits or match_cells(cells, "^<").any():
        cells = pc.replace_substring_regex(cells, "^(?:nd|not detected)$", "0")
    # Only its padding tells the accounting zero without a currency from a dash that means missing.
    cells = pc.if_else(match_cells(spellings, r"^ +- {3}$"), "0", cells)
    # Eurostat flags its missing values too.
    cells = pc.if_else(match_cells(cells, r"^: ?@?[a-z]{1,3}$"), None, cells)
    if (is_height := match_cells(cells, _FEET_AND_INCHES)).any():
        groups = extract_groups(cells.filter(is_height), _FEET_AND_INCHES)
        feet, inches = (group.cast(pa.float64()).to_numpy() for group in groups.values())
        heights = pa.array([f"{height:.2f} in" for height in 12 * feet + inches], cells.type)
        cells = pc.replace_with_mask(cells, pa.array(is_height), heights)
    return cells


def split_cells(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Return each cell's digits and a key for the text around them; null where the cell is no number."""
    groups = extract_groups(cells, _NUMBER)
    digits = groups.pop("digits")
    return digits, pc.binary_join_element_wise(*groups.values(), pa.scalar("\n", cells.type))


def group_affixes(
    keys: pa.Array, digits: pa.Array, magnitudes: Floats, counts: Ints
) -> tuple[list[Affix], Ints]:
    """Return the valid affixes, and each cell's index among them (-1 for none).

    `keys` and `digits` come from `split_cells`. `magnitudes` is NaN where the digits are no number.
    """
    encoded = pc.if_else(np.isnan(magnitudes), None, keys).dictionary_encode()
    codes = encoded.indices.fill_null(-1).to_numpy()

    def sum_by_key(weights: np.ndarray) -> np.ndarray:
        return np.bincount(codes + 1, weights, len(encoded.dictionary) + 1)[1:]

    is_positive = (magnitudes > 0) & np.isfinite(magnitudes)
    row_counts, distinct_counts = sum_by_key(counts), sum_by_key(np.ones(len(codes)))
    with np.errstate(invalid="ignore"):
        logs = np.log(np.where(is_positive, magnitudes, 1))
        mean_logs = sum_by_key(logs * counts) / sum_by_key(is_positive * counts)
    fraction_counts = sum_by_key(np.where(is_positive, magnitudes, 0) % 1 > 0)
    is_money = 2 * counts[match_cells(digits, _MONEY)].sum() > row_counts.sum()
    affixes: list[Affix] = []
    indices = np.full(len(row_counts) + 1, -1)
    for code in np.argsort(-row_counts, kind="stable")[:_MAX_AFFIXES]:
        statistics = (
            int(row_counts[code]),
            int(distinct_counts[code]),
            float(mean_logs[code]),
            bool(fraction_counts[code]),
        )
        if affix := _parse_affix(encoded.dictionary[code].as_py(), is_money, statistics):
            indices[code] = len(affixes)
            affixes.append(affix)
    return affixes, indices[codes]


def _parse_affix(key: str, is_money: bool, statistics: tuple[int, int, float, bool]) -> Affix | None:
    limit, opening, sign, prefix, inner, space, suffix, closing, mark = key.split("\n")
    suffix, signs = suffix.strip(), opening + sign + inner + closing
    currency, unit = _split_currency(suffix)
    if normalize_unit(prefix) in ("dr", "cr") and not unit:
        unit = normalize_unit(prefix)
    elif prefix:
        # Other letters before digits are a currency only before amounts such as 12.50: INV 1001 is an id.
        is_code = is_money and len(prefix) > 1 and prefix.rstrip(".").isalpha() and prefix not in MONTHS
        if not (prefix_currency := _split_currency(prefix)[0] or (prefix if is_code else "")):
            return None
        currency = currency or prefix_currency
    is_unit = not unit or is_known_unit(unit) or unit[0].isalpha() or unit[0] in "°/"
    if signs not in _SIGNS or not is_unit or suffix in _NOT_UNITS:
        return None
    is_basic = bool(
        not (limit or mark or space[1:])
        and _BASIC_CURRENCY.fullmatch(_mask_symbols(prefix))
        and (_BASIC_CURRENCY.fullmatch(_mask_symbols(suffix)) or _BASIC_UNIT.fullmatch(suffix))
    )
    limit, labels = limit or ("+" if mark.strip() == "+" else ""), tuple(filter(None, (prefix, suffix)))
    return Affix(_SIGNS[signs], limit, currency, unit, not space, is_basic, labels, *statistics)


def _mask_symbols(text: str) -> str:
    """Replace each currency symbol with "$", since `re` has no class for them."""
    return "".join("$" if unicodedata.category(character) == "Sc" else character for character in text)


def _split_currency(text: str) -> tuple[str, str]:
    """Return the currency and the unit in text such as "eur", "k€", "€/m2" or "usd cr"."""
    masked = _mask_symbols(text)
    if currency := find_currency(text):
        return currency, ""
    if masked.endswith("$") and (_BASIC_CURRENCY.fullmatch(masked) or not is_known_unit(text[:-1].strip())):
        return text, ""
    words = list(filter(None, re.split(r"([^\w\s/.%°‰\"])| ", text)))
    for index, word in enumerate(words):
        if currency := find_currency(word) or (word if _mask_symbols(word) == "$" else None):
            return currency, normalize_unit("".join(words[:index] + words[index + 1 :]))
    return "", normalize_unit(text)
