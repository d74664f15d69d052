"""Keyword-only parameters of the public functions, generated from their declarations."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from textwrap import fill
from typing import Any, Literal

from coterie.api.parameters import Keyword
from coterie.engine.declarations import require_known_names

ANNOTATION_NAMES = {
    "Any": Any,
    "Iterable": Iterable,
    "Literal": Literal,
    "Mapping": Mapping,
    "Sequence": Sequence,
}
DOCSTRING_WIDTH = 100
RETURNS_HEADING = "\nReturns\n-------"


def declare_keywords[**P, R](
    list_keywords: Callable[[], Iterable[Keyword]],
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Return a decorator that spells out a function's `**options` as the keywords of `list_keywords`.

    They appear in its signature and in its docstring's Parameters section. Any other keyword raises an
    InputError with the likely intended name. `coterie/__init__.pyi` repeats the signatures for editors.
    """

    def decorate_function(function: Callable[P, R]) -> Callable[P, R]:
        signature = inspect.signature(function)
        *explicit, _ = signature.parameters.values()
        explicit_names = [parameter.name for parameter in explicit]

        @wraps(function)
        def call_function(*args: P.args, **kwargs: P.kwargs) -> R:
            known_names = dict.fromkeys([*explicit_names, *(keyword.name for keyword in list_keywords())])
            given_names = [name for name, value in kwargs.items() if value is not None]
            require_known_names(given_names, known_names, f"{function.__name__}()")
            return function(*args, **kwargs)

        keywords = [keyword for keyword in list_keywords() if keyword.name not in explicit_names]
        parameters = [*explicit, *map(_build_parameter, keywords)]
        call_function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        annotations = {parameter.name: parameter.annotation for parameter in parameters}
        call_function.__annotations__ = annotations | {"return": signature.return_annotation}
        head, heading, tail = (inspect.getdoc(function) or "").partition(RETURNS_HEADING)
        call_function.__doc__ = head + "".join(map(_document_keyword, keywords)) + heading + tail
        return call_function

    return decorate_function


def _build_parameter(keyword: Keyword) -> inspect.Parameter:
    # The source comes from Coterie's own declarations, never from a user.
    annotation = eval(f"{keyword.annotation} | None", dict(ANNOTATION_NAMES))
    return inspect.Parameter(
        keyword.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _document_keyword(keyword: Keyword) -> str:
    description = fill(keyword.description, DOCSTRING_WIDTH, initial_indent="    ", subsequent_indent="    ")
    return f"{keyword.name} : {keyword.annotation}, optional\n{description}\n"
