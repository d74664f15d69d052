"""A new column that a formula computes from each row's cells."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from coterie.engine.declarations import Param, Settings
from coterie.messages import InputError, Notice, format_count
from coterie.tables.formulas.syntax import parse_formula
from coterie.tables.reshaping.base import Reshape, ReshapeResult
from coterie.tables.table import Role, Table

if TYPE_CHECKING:
    from coterie.tables.formulas.values import Value

MAX_CODE = 999


class AnswersParam(Param):
    """A parameter that lists scales, each with its "columns" and the "codes" of its worded answers."""

    @property
    def annotation(self) -> str:
        return "Sequence[Mapping[str, Any]]"

    def check_value(self, value: Any) -> Any:
        if not isinstance(value, list | tuple) or not all(map(_is_scale, value)):
            raise self._build_error('a list such as [{"columns": ["Q1"], "codes": {"never": 1}}]', value)
        return [{"columns": list(scale["columns"]), "codes": dict(scale["codes"])} for scale in value]


def _is_scale(value: Any) -> bool:
    match value:
        case {"columns": [*names], "codes": Mapping() as codes} if codes:
            are_codes = all(isinstance(code, int) and abs(code) <= MAX_CODE for code in codes.values())
            return are_codes and all(isinstance(text, str) for text in (*names, *codes))
    return False


class FormulaColumn(Reshape):
    id = "formula"
    title = "Formula column"
    summary = "Adds a column that is computed from each row's cells."
    position = 4
    keeps_ids = keeps_columns = only_adds_columns = True
    params = (
        Param("name", "Name", str, None, "The new column's name. Default: the formula itself."),
        Param("expression", "Formula", str, "", "Such as spend / visits, or if(age < 18, 'child', 'adult')."),
        AnswersParam(
            "answers",
            "Answer codes",
            str,
            None,
            "The codes that the formula gives to worded survey answers. Default: those of this table.",
        ),
    )

    def list_input_columns(self, settings: Settings) -> list[str]:
        return list(parse_formula(settings["expression"]).columns.values())

    def infer_settings(self, table: Table, explicit: Settings) -> dict[str, Any]:
        # A table's codes depend on which answers occur in it, and the formula's constants assume these.
        if not any(notation.answers for notation in table.notations.values()):
            return {}
        scales: dict[str, dict[str, Any]] = {}
        for name in dict.fromkeys(self.list_input_columns({"expression": "", **explicit})):
            if name in table.notations and (codes := table.notations[name].answers):
                scales.setdefault(str(codes), {"columns": [], "codes": dict(codes)})["columns"].append(name)
        return {"answers": list(scales.values())} if scales else {}

    def apply(self, table: Table, settings: Settings) -> ReshapeResult:
        import numpy as np
        import pandas as pd

        from coterie.io.cells import make_unique_names
        from coterie.io.extended_cells import ColumnGroup
        from coterie.tables.extension import extend_table
        from coterie.tables.formulas.evaluation import evaluate_formula

        expression = settings["expression"].strip()
        formula = parse_formula(expression)
        table.require_columns(list(dict.fromkeys(formula.columns.values())))
        [name] = make_unique_names([settings["name"] or expression])
        if name in table.roles:
            raise InputError(
                f"{table.name} already has a column {name!r}. Choose another name.", "name-taken"
            )
        recoded = _recode_answers(table, settings["answers"] or [])
        value = evaluate_formula(formula, recoded.frame)
        values, cells, role = _build_column(name, value)
        added = Table(
            table.name,
            pd.DataFrame({name: values}, copy=False),
            {name: role},
            {name: f"Computed as {expression}."},
        )
        text = f"Added {name} = {expression}."
        if missing_count := int(np.count_nonzero(pd.isna(values))):
            text += f" It has a gap in {format_count(missing_count, 'row')}."
        group = ColumnGroup(added.frame if cells is values else pd.DataFrame({name: cells}, copy=False))
        notices = [Notice(text, "reshaped"), *(one for one in recoded.notices if one not in table.notices)]
        return ReshapeResult(extend_table(table, added, group, notices), None)


def _recode_answers(table: Table, scales: list[dict[str, Any]]) -> Table:
    """Return `table` with the codes of `scales` in each worded column. Its notices are only the new ones."""
    from coterie.io.values.answers import format_codes
    from coterie.io.values.notation import DEFAULT_NOTATION, Notation
    from coterie.tables.build import parse_with_notation

    recoded = replace(table, notices=())
    for scale in scales:
        table.require_columns(scale["columns"])
        names = []
        for name in scale["columns"]:
            codes = table.notations.get(name, DEFAULT_NOTATION).answers
            if codes != scale["codes"] and (codes or table.frame[name].dtype.kind not in "iuf"):
                names.append(name)
        if names:
            text = f"Formulas keep the codes that they were written for: {format_codes(scale['codes'])}."
            recoded = parse_with_notation(
                replace(recoded, notices=(*recoded.notices, Notice(text, "formula-codes"))),
                dict.fromkeys(names, Notation(answers=scale["codes"])),
            )
    return recoded


def _build_column(name: str, value: Value) -> tuple[Any, Any, Role]:
    """Return the column's values in the frame, its cells in an export, and its role."""
    import numpy as np
    import pandas as pd

    from coterie.tables.extension import infer_word_column

    if value.kind == "condition":
        codes = np.nan_to_num(value.data, nan=-1).astype(np.int8)
        return pd.Categorical.from_codes(codes, [0, 1]), pd.arrays.IntegerArray(codes, codes < 0), "category"
    if value.kind != "text":
        return value.data, value.data, "date" if value.kind == "date" else "number"
    cells = pd.array(value.data, dtype="str")
    if value.levels:
        return pd.Categorical(cells, pd.Index(value.levels, dtype="str"), ordered=True), cells, "category"
    values, role = infer_word_column(name, value.data)
    return values, cells, role
