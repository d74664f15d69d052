"""Answers to multiple-choice questions, such as "1,3", which resemble numbers with a decimal comma."""

import re
from typing import Literal

import pyarrow as pa

from coterie.io.values.words import match_cells

type ListEvidence = Literal["none", "possible", "certain"]

_CODE_LIST = r"^[1-9]\d?(?: ?[,;|] ?[1-9]\d?)*$"
_MAX_DISTINCT_LISTS = 5_000
# By chance, this many different decimals would include one such as 2,1 or 3,3.
_MIN_ASCENDING_PAIRS = 6


def assess_code_lists(cells: pa.Array) -> ListEvidence:
    """Return the evidence that the distinct normalised `cells` are lists of codes.

    "possible" means that they are lists if the table has decimal points, and otherwise decimals.
    """
    cells = cells.drop_null()
    if len(cells) > _MAX_DISTINCT_LISTS or not match_cells(cells, _CODE_LIST).all():
        return "none"
    spellings = cells.to_pylist()
    answers = [[int(code) for code in re.findall(r"\d+", cell)] for cell in spellings]
    lists = [codes for codes in answers if len(codes) > 1]
    if not lists or any(len(set(codes)) < len(codes) for codes in lists):
        return "none"
    if not all(re.fullmatch(r"\d+(,\d+)?", cell) for cell in spellings):
        return "certain"
    first_codes, last_codes = {codes[0] for codes in answers}, {codes[-1] for codes in lists}
    is_ascending = all(codes[0] < codes[1] for codes in lists)
    if is_ascending and len(lists) >= _MIN_ASCENDING_PAIRS and len(last_codes & first_codes) >= 3:
        return "certain"
    # 2,5 and 4,5 ascend too, but are half points.
    return "possible" if (is_ascending and last_codes != {5}) or last_codes <= first_codes else "none"
