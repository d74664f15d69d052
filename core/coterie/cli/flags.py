"""Command-line flags, derived from declared parameters."""

import argparse
from collections.abc import Iterable
from typing import Any

from coterie.api.parameters import Parameters
from coterie.engine.declarations import SEED, Param
from coterie.messages import InputError


def add_flags(parser: argparse._ActionsContainer, params: Iterable[Param]) -> None:
    """Add a flag for each parameter. An omitted flag stays None, so that each default is declared once."""
    for param in params:
        _add_flag(
            parser, param, param.help + ("" if param.default is None else f" Default: {param.default}.")
        )


def add_method_flags(parser: argparse.ArgumentParser, parameters: Parameters) -> None:
    """Add `--method`, `--seed`, and every method's parameters. One that several share is listed once."""
    group, default = parser.add_argument_group("method"), parameters.default_method
    if methods := parameters.get_methods():
        group.add_argument("--method", choices=list(methods), default=default, help=f"Default: {default}.")
    add_flags(group, [SEED])
    for by_method in parameters.method_params.values():
        param = next(iter(by_method.values()))
        _add_flag(group, param, f"{param.help} For: {', '.join(by_method)}.")


def collect_method_settings(arguments: argparse.Namespace, parameters: Parameters) -> dict[str, Any]:
    """Return the method, the seed and the method's flags that were given.

    Another method's flag is refused.
    """
    settings = collect_values(arguments, [SEED])
    for name, by_method in parameters.method_params.items():
        if (value := getattr(arguments, name)) is not None:
            if arguments.method not in by_method:
                raise InputError(
                    f"{_spell_flag(name)} needs --method {' or '.join(by_method)}.", "unknown-setting"
                )
            settings[name] = value
    return settings | ({"method": arguments.method} if "method" in arguments else {})


def collect_values(arguments: argparse.Namespace, params: Iterable[Param]) -> dict[str, Any]:
    """Return the values of the flags that were given."""
    values = {param.name: getattr(arguments, param.name) for param in params}
    return {name: value for name, value in values.items() if value is not None}


def _spell_flag(param_name: str) -> str:
    return "--" + param_name.replace("_", "-")


def _add_flag(parser: argparse._ActionsContainer, param: Param, description: str) -> None:
    flags = [_spell_flag(param.name)] + [f"-{param.name}"] * (len(param.name) == 1)
    description = description.replace("%", "%%")
    if param.kind is bool:
        parser.add_argument(*flags, action=argparse.BooleanOptionalAction, help=description)
    elif getattr(param, "multiple", False):
        parser.add_argument(*flags, action="extend", nargs="+", metavar="NAME", help=description)
    else:
        # The declaration checks the value, since two methods may allow different ones under one name.
        metavar = "{" + ",".join(param.choices) + "}" if param.choices else None
        parser.add_argument(*flags, type=param.kind, metavar=metavar, help=description)
