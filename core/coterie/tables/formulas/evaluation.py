"""Evaluating a formula's syntax tree on a frame, in batches of rows so that its memory is bounded."""

import ast
import inspect
import operator
from collections.abc import Callable, Iterable
from dataclasses import replace
from difflib import get_close_matches
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from coterie.engine.threads import parallel_map
from coterie.io.limits import MAX_BYTES
from coterie.messages import format_list
from coterie.tables.formulas.functions import DAY, FUNCTIONS, choose_by_condition
from coterie.tables.formulas.syntax import Formula, build_error
from coterie.tables.formulas.values import (
    BLANK,
    MAX_BATCH_TEXT_BYTES,
    Value,
    broadcast_text,
    create_reader,
    find_common_kind,
    to_condition,
    to_number,
)

BATCH_ROWS = 2**16
MAX_TABLE_TEXT_BYTES = 2 * MAX_BYTES
MAX_DAYS = 3_000_000
"""A date that is moved by more is missing, and does not overflow."""

_ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
_COMPARISONS: dict[type, tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]] = {
    ast.Eq: (operator.eq, pc.equal),
    ast.NotEq: (operator.ne, pc.not_equal),
    ast.Lt: (operator.lt, pc.less),
    ast.LtE: (operator.le, pc.less_equal),
    ast.Gt: (operator.gt, pc.greater),
    ast.GtE: (operator.ge, pc.greater_equal),
}
"""The NumPy and the Arrow function of each."""


def evaluate_formula(formula: Formula, frame: pd.DataFrame) -> Value:
    """Return the formula's value in each row of `frame`, which has all of its columns."""
    for name in formula.functions.values():
        if name not in FUNCTIONS:
            matches = get_close_matches(name, FUNCTIONS, 1, 0.7)
            advice = f"Did you mean {matches[0]}?" if matches else f"There are {format_list(FUNCTIONS, 99)}."
            raise build_error(f"calls {name!r}, which is no function. {advice}")
    readers = {name: create_reader(frame[name]) for name in formula.columns.values()}

    def evaluate_rows(start: int, stop: int) -> Value:
        batch = _Batch(formula, {name: read(slice(start, stop)) for name, read in readers.items()})
        with np.errstate(all="ignore"):
            return batch.evaluate_node(formula.tree)

    # The first row tells the kind of the result, and so what to allocate.
    first, starts = evaluate_rows(0, 1), range(0, len(frame), BATCH_ROWS)
    if first.kind != "text":
        output = np.empty(len(frame), first.data.dtype)
        parallel_map(
            lambda start: np.copyto(
                output[start : start + BATCH_ROWS], evaluate_rows(start, start + BATCH_ROWS).data
            ),
            starts,
        )
        return replace(first, data=output)
    # A recipe may chain formulas, so the limit is on the text of all columns together.
    byte_counts = [int(frame.select_dtypes(["str", "category"]).memory_usage(index=False).sum())]

    def evaluate_text(start: int) -> pa.Array:
        if sum(byte_counts) > MAX_TABLE_TEXT_BYTES:
            raise build_error("would produce too much text.")
        stop = min(start + BATCH_ROWS, len(frame))
        text = broadcast_text(evaluate_rows(start, stop).data, stop - start)
        byte_counts.append(text.nbytes)
        return text

    return replace(first, data=pa.chunked_array(parallel_map(evaluate_text, starts)))


class _Batch:
    def __init__(self, formula: Formula, columns: dict[str, Value]) -> None:
        self.formula, self.columns = formula, columns
        self.read_count = 0
        """How many times a column was read. A node that does not raise it is constant."""
        self.text_bytes = 0
        """All the text that was produced so far, of which any part may still be held."""

    def evaluate_node(self, node: ast.expr) -> Value:
        read_count, value = self.read_count, self._compute_node(node)
        if isinstance(node, ast.Name):
            self.read_count += 1
            return value
        if value.kind == "text":
            self.text_bytes += value.data.nbytes
            if self.text_bytes > 4 * MAX_BATCH_TEXT_BYTES:
                raise build_error("would produce too much text.")
        return replace(value, is_constant=True) if self.read_count == read_count else value

    def _compute_node(self, node: ast.expr) -> Value:
        """Return the value of an allowed kind of node. Nothing else in a formula has any effect."""
        evaluate = self.evaluate_node
        match node:
            case ast.Name(id=name):
                return self.columns[self.formula.columns[name]]
            case ast.Constant(value=None):
                return BLANK
            case ast.Constant(value=str(text)):
                return Value("text", pa.array([text.encode(errors="replace").decode()]), repr(text))
            case ast.Constant(value=bool(number) | float(number)):
                return Value("condition" if isinstance(number, bool) else "number", np.array([number], float))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return Value("condition", 1 - evaluate(operand).convert("condition"))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                numbers = evaluate(operand).convert("number")
                return Value("number", 0 - numbers if isinstance(sign, ast.USub) else numbers)
            case ast.BinOp(op=ast.BitAnd() | ast.BitOr()):
                raise build_error("joins conditions with the words `and` and `or`, and text with concat().")
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _ARITHMETIC:
                return _compute_arithmetic(type(sign), evaluate(left), evaluate(right))
            case ast.BoolOp(op=sign, values=operands):
                return _combine_conditions(map(evaluate, operands), isinstance(sign, ast.Or))
            case ast.Compare(left=left, ops=[ast.In() | ast.NotIn() as sign], comparators=[right]):
                value, items = (
                    evaluate(left),
                    right.elts if isinstance(right, ast.List | ast.Tuple) else [right],
                )
                found = _combine_conditions((_compare(ast.Eq, value, evaluate(item)) for item in items), True)
                return found if isinstance(sign, ast.In) else Value("condition", 1 - found.data)
            case ast.Compare(left=left, ops=signs, comparators=rights) if set(map(type, signs)) <= {
                *_COMPARISONS
            }:
                values = list(map(evaluate, [left, *rights]))
                return _combine_conditions(
                    map(_compare, map(type, signs), values[:-1], values[1:], strict=True), False
                )
            case ast.IfExp(test=condition, body=chosen, orelse=other):
                return choose_by_condition(evaluate(condition), evaluate(chosen), evaluate(other))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if (
                name in self.formula.functions
            ):
                return _call_function(self.formula.functions[name], list(map(evaluate, arguments)))
        raise build_error("has a part that is no column, value, calculation, comparison or function.")


def _call_function(name: str, arguments: list[Value]) -> Value:
    try:
        inspect.signature(FUNCTIONS[name]).bind(*arguments)
    except TypeError:
        raise build_error(
            f"gives {name}() the wrong number of values ({len(arguments)}). A function works within one row."
        ) from None
    return FUNCTIONS[name](*arguments)


def _compute_arithmetic(sign: type, left: Value, right: Value) -> Value:
    """Apply an arithmetic operator. Dates are moved by days, and differ by days."""
    function, kinds = _ARITHMETIC[sign], (left.kind, right.kind)
    if sign is ast.Sub and "date" in kinds and "number" not in kinds:
        return Value("number", (left.convert("date") - right.convert("date")) / DAY)
    if sign is ast.Add and kinds == ("number", "date"):
        left, right = right, left
    if sign in (ast.Add, ast.Sub) and left.kind == "date":
        days = right.convert("number")
        microseconds = np.round(np.where(np.abs(days) <= MAX_DAYS, days, np.nan) * 86_400e6)
        return Value("date", function(left.data, microseconds.astype("m8[us]")))
    first, second = left.convert("number"), right.convert("number")
    numbers = function(first, second)
    # NaN ** 0 and 1 ** NaN are 1.
    return to_number(np.where(np.isnan(first + second), np.nan, numbers) if sign is ast.Pow else numbers)


def _parse_codes(value: Value) -> Value:
    """Return text as numbers. Text that is no number becomes infinity, which equals no value."""
    if value.kind != "text":
        return value
    numbers = pd.to_numeric(value.data.to_pandas(), errors="coerce").to_numpy(float, na_value=np.inf)
    return Value("number", np.where(value.missing, np.nan, numbers))


def _compare(sign: type, left: Value, right: Value) -> Value:
    if "blank" in (left.kind, right.kind):
        raise build_error("cannot compare with blank. Use isblank().")
    kind = find_common_kind(left, right)
    if sign in (ast.Eq, ast.NotEq) and {left.kind, right.kind} == {"number", "text"}:
        # A column of codes such as 10, 20 and A3 is text in one file and numbers in the next.
        left, right = map(_parse_codes, (left, right))
    first, second = left.convert(kind), right.convert(kind)
    compare_arrays, compare_texts = _COMPARISONS[sign]
    if kind == "text":
        row_count = max(len(first), len(second))
        operands = (text if len(text) == row_count else text[0] for text in (first, second))
        is_true = np.asarray(compare_texts(*operands).fill_null(False))
    else:
        is_true = compare_arrays(first, second)
    return Value("condition", to_condition(is_true, left.missing, right.missing))


def _combine_conditions(values: Iterable[Value], is_any: bool) -> Value:
    """Return the `or`, or the `and`, of conditions. An unknown one matters only if no other decides."""
    deciding = float(is_any)

    def combine_pair(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.where((first == deciding) | (second == deciding), deciding, (first + second) / 2)

    truths = (value.convert("condition") for value in values)
    return Value("condition", reduce(combine_pair, truths, next(truths, np.array([1 - deciding]))))
