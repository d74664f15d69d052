"""The question file that a user fills in, and the parser of its answers."""

from typing import Any

import numpy as np
import pandas as pd

from coterie.messages import InputError
from coterie.methods.labelling.answers import Round, parse_round
from coterie.methods.labelling.questions import Questions
from coterie.tables.table import Table

ROW, REASON, ANSWER = "label_row", "label_reason", "label_answer"


def build_question_columns(questions: Questions, row_count: int) -> dict[str, Any]:
    """Return the question file's columns for all `row_count` rows, numbered from 1 as on the pages."""
    reasons = np.full(row_count, None)
    reasons[questions.rows] = questions.reasons
    empty_answers = pd.Series(index=range(row_count), dtype="str")
    return {ROW: np.arange(1, row_count + 1), REASON: pd.Series(reasons, dtype="str"), ANSWER: empty_answers}


def parse_answers(table: Table) -> Round:
    """Return the labels in a completed question file. An empty answer skips its row."""
    table.require_columns([ROW, ANSWER])
    cells = table.get_cells(np.arange(len(table.frame)), [ROW, ANSWER])
    rows = pd.to_numeric(cells[ROW], errors="coerce")
    if not ((rows >= 1) & (rows % 1 == 0)).all() or rows.duplicated().any():
        raise InputError(
            f"{ROW} in {table.name} must keep the row numbers that it was written with.", "bad-answers"
        )
    labels = parse_round(dict(zip((int(row) - 1 for row in rows), cells[ANSWER], strict=True)))
    if not any(labels.values()):
        raise InputError(f"{table.name} has no answers: fill in its {ANSWER} column.", "bad-answers")
    return labels
