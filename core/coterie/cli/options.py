"""The file and the flags that every analysis takes: reading, roles, reshaping and preparing."""

import argparse
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from coterie.cli.files import add_file_argument
from coterie.cli.flags import add_flags, collect_values
from coterie.engine.declarations import SEED, get_method
from coterie.features.options import PREPARE_PARAMS
from coterie.io.options import FORMAT_NAMES, READ_PARAMS
from coterie.messages import InputError
from coterie.tables.reshaping import get_reshape, get_reshapes
from coterie.tables.table import ROLES

OPERATORS = {
    ">=": "is at least",
    "<=": "is at most",
    "!=": "is not",
    "=": "is",
    ">": "is above",
    "<": "is below",
}
TRUTH_VALUES = {"true": True, "yes": True, "false": False, "no": False}


def _append_request(parse: Callable[..., Any]) -> type[argparse.Action]:
    """Return the action of a flag that adds the reshape which `parse` makes of its words."""

    class AppendRequest(argparse.Action):
        def __call__(
            self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None
        ) -> None:
            request = parse(values) if isinstance(values, str) else parse(*values)
            namespace.reshape = [*(namespace.reshape or ()), request]

    return AppendRequest


def add_input_flags(parser: argparse.ArgumentParser, prepares_features: bool = True) -> None:
    add_file_argument(parser, FORMAT_NAMES)
    add_flags(parser.add_argument_group("reading"), READ_PARAMS)

    columns = parser.add_argument_group("columns")
    _add_list_flag(
        columns, "--ignore", "COLUMN", "Columns to leave out, by name, pattern (q*) or range (q1:q9)."
    )
    _add_list_flag(
        columns, "--supplementary", "COLUMN", "Outcomes: they describe the clusters, and are never fitted on."
    )
    _add_list_flag(columns, "--role", "COLUMN=ROLE", f"Set a column's role: {', '.join(ROLES)}.")
    columns.add_argument(
        "--label", metavar="COLUMN", help="Known classes, to compare with and never to fit on."
    )

    reshaping = parser.add_argument_group("reshaping, in the order given")
    reshaping.add_argument(
        "--where",
        dest="reshape",
        action=_append_request(_parse_filter),
        metavar="TEST",
        help=f"Keep the rows that pass a test such as 'age>=18'. Signs: {' '.join(OPERATORS)}",
    )
    reshaping.add_argument(
        "--join",
        dest="reshape",
        action=_append_request(_parse_join),
        nargs="+",
        metavar=("TABLE", "SETTING=VALUE"),
        help=(
            "Add the columns of another file, as in: --join products.csv on=sku. For a sheet: --join "
            "sheet=NAME."
        ),
    )
    reshaping.add_argument(
        "--formula",
        dest="reshape",
        action=_append_request(_parse_formula),
        metavar="FORMULA",
        help="Add a column, as in: --formula 'revenue = quantity * price'.",
    )
    descriptions = " ".join(
        f"{name}: {method.summary} ({', '.join(param.name for param in method.params)})"
        for name, method in get_reshapes().items()
    )
    reshaping.add_argument(
        "--reshape",
        action=_append_request(_parse_reshape),
        nargs="+",
        metavar=("HOW", "SETTING=VALUE"),
        help=f"auto: take the suggestion. {descriptions} Columns that are not named are guessed.",
    )

    if prepares_features:
        _add_preparation_flags(parser)


def _add_preparation_flags(parser: argparse.ArgumentParser) -> None:
    preparing = parser.add_argument_group("preparing")
    add_flags(preparing, PREPARE_PARAMS)
    _add_list_flag(preparing, "--scale-column", "COLUMN=SCALE", "Scale a column differently from the rest.")
    _add_list_flag(preparing, "--weight", "COLUMN=WEIGHT", "Make a column count more or less than 1.")
    preparing.add_argument(
        "--reduce",
        nargs="+",
        metavar=("METHOD", "SETTING=VALUE"),
        help="Analyse a reduction of the columns, as in: --reduce pca dims=10. See `coterie reduce --help`.",
    )


def collect_input_options(arguments: argparse.Namespace, prepares_features: bool = True) -> dict[str, Any]:
    """Return the keyword arguments for the Python API. The path itself is `arguments.file`."""
    options = {
        "ignore": arguments.ignore,
        "supplementary": arguments.supplementary,
        "roles": _parse_pairs(arguments.role, "--role"),
        "label": arguments.label,
        "reshape": arguments.reshape,
    }
    if prepares_features:
        weights = _parse_pairs(arguments.weight, "--weight")
        options |= {
            "reduce": arguments.reduce and _parse_reduction(*arguments.reduce),
            "scales": _parse_pairs(arguments.scale_column, "--scale-column"),
            "weights": {name: _parse_weight(text) for name, text in weights.items()},
        }
    declared_values = collect_values(
        arguments, (*READ_PARAMS, *(PREPARE_PARAMS if prepares_features else ()))
    )
    return declared_values | {name: value for name, value in options.items() if value}


def _add_list_flag(group: argparse._ArgumentGroup, flag: str, metavar: str, description: str) -> None:
    group.add_argument(flag, action="extend", nargs="+", metavar=metavar, help=description)


def _parse_pairs(words: list[str] | None, flag: str) -> dict[str, str]:
    pairs = {}
    for word in words or ():
        name, separator, value = word.rpartition("=")
        if not separator:
            raise InputError(f"{flag} takes COLUMN=VALUE, not {word!r}.", "usage")
        pairs[name] = value
    return pairs


def _parse_weight(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"A weight must be a number, not {text!r}.", "bad-setting") from None


def _parse_reduction(method: str, *words: str) -> dict[str, Any]:
    from coterie.api.reduction.column_axes import get_map_methods

    types = {param.name: param.kind for param in (*get_method(get_map_methods(), method).params, SEED)}
    settings: dict[str, Any] = _parse_pairs(list(words), "--reduce")
    for name, text in settings.items():
        # What does not convert stays text, for the declaration to refuse.
        with suppress(KeyError, ValueError):
            settings[name] = types[name](text)
    return settings | {"method": method}


def _parse_filter(text: str) -> dict[str, Any]:
    match = re.fullmatch(rf"\s*(.+?)\s*({'|'.join(OPERATORS)})=?\s*(.*?)\s*", text)
    if not match:
        raise InputError(
            f"--where takes a test such as 'age>=18' or 'country=France', not {text!r}.", "usage"
        )
    name, test, value = match[1], OPERATORS[match[2]], match[3]
    if not value and test in ("is", "is not"):
        return {"how": "filter", "column": name, "test": f"{test} blank"}
    return {"how": "filter", "column": name, "test": test, "values": [value]}


def _parse_join(first: str, *words: str) -> Any:
    is_path = "=" not in first or Path(first).exists()
    return _parse_reshape("join", f"table={first}" if is_path else first, *words)


def _parse_formula(text: str) -> dict[str, Any]:
    if not (match := re.fullmatch(r"\s*(?:`(.+?)`|([^=<>!]+?))\s*=(?!=)(.*)", text, re.DOTALL)):
        raise InputError(f"--formula takes NAME = FORMULA, as in 'ratio = a / b', not {text!r}.", "usage")
    return {"how": "formula", "name": match[1] or match[2], "expression": match[3].strip()}


def _parse_reshape(how: str, *words: str) -> Any:
    """Return the settings of `--reshape`. One that takes a list is given once for each item."""
    if not words:
        return how
    list_names = {param.name for param in get_reshape(how).params if getattr(param, "multiple", False)}
    settings: dict[str, Any] = {"how": how}
    for word in words:
        name, separator, value = word.partition("=")
        if not separator:
            raise InputError(f"--reshape {how} takes SETTING=VALUE, not {word!r}. Put FILE first.", "usage")
        settings[name] = [*settings.get(name, []), *filter(None, [value])] if name in list_names else value
    # A join takes the options for reading its table. What does not convert stays text, to be refused.
    for param in (param for param in READ_PARAMS if how == "join" and param.name in settings):
        with suppress(KeyError, ValueError):
            text = settings[param.name]
            settings[param.name] = TRUTH_VALUES[text.lower()] if param.kind is bool else param.kind(text)
    return settings
