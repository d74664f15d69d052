"""The parameters of an analysis. Its keyword arguments, flags, controls and reference derive from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from coterie.engine.declarations import SEED, Method, Param, Range
from coterie.features.options import PREPARE_PARAMS
from coterie.io.options import READ_PARAMS

__all__ = [
    "READ_KEYWORDS",
    "ROLE_KEYWORDS",
    "SEED",
    "Keyword",
    "Method",
    "Param",
    "Parameters",
    "Range",
]
"""The dashboard takes the types of declarations from here, and does not import the engine."""


@dataclass(frozen=True)
class Keyword:
    """An optional keyword argument. None stands for its default."""

    name: str
    annotation: str
    """Its type as Python source, without None."""
    description: str

    @classmethod
    def from_param(cls, param: Param) -> Keyword:
        default = "" if param.default is None else f" Default: {param.default!r}."
        return cls(param.name, param.annotation, param.help + default)


READ_KEYWORDS = tuple(map(Keyword.from_param, READ_PARAMS))
ROLE_KEYWORDS = (
    Keyword("roles", "Mapping[Any, str]", "Roles by column name, in place of the inferred ones."),
    Keyword("label", "str", "A column of known classes, to compare with and never to fit on."),
)
TABLE_KEYWORDS = (
    *ROLE_KEYWORDS,
    Keyword(
        "supplementary",
        "str | Sequence[Any]",
        "Columns, such as an outcome, that describe results and are never fitted on.",
    ),
    Keyword("ignore", "str | Sequence[Any]", "Columns to leave out of the analysis."),
    Keyword(
        "reshape",
        "str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]]",
        'Reshapes to apply first: "auto", a name, a dict with the name under "how", or a list of these.',
    ),
    *READ_KEYWORDS,
)
PREPARE_KEYWORDS = (
    *(
        Keyword(param.name, f"{param.annotation} | Mapping[str, str]", Keyword.from_param(param).description)
        if param.name == "scale"
        else Keyword.from_param(param)
        for param in PREPARE_PARAMS
    ),
    Keyword("scales", "Mapping[str, str]", "Scalings by column name, in place of `scale`."),
    Keyword("weights", "Mapping[str, float]", "Weights by column name. Each multiplies the differences."),
    Keyword("leave_out", "Iterable[int]", "The positions of rows that take no part."),
    Keyword(
        "reduce",
        "str | Mapping[str, Any]",
        'A reduction to analyse in place of the columns: a method, or its settings with one under "method".',
    ),
)
SCALE_KEYWORD = Keyword(
    "scale", "str", "Accepted as by any analysis. No scaling moves a row to another range."
)
"""For the analyses of baskets, which have no prepare step."""


@dataclass(frozen=True)
class Parameters:
    groups: Mapping[str, Sequence[Param]] = field(default_factory=dict)
    """The analysis' own parameters, which all of its methods share, by heading."""
    get_methods: Callable[[], Mapping[str, Method]] = dict
    default_method: str | None = None
    prepares_features: bool = True
    """Whether it takes the settings of the prepare step."""
    keywords: Sequence[Keyword] = ()
    """The keyword arguments that no `Param` can describe."""

    @property
    def shared_params(self) -> list[Param]:
        return [param for params in self.groups.values() for param in params]

    @property
    def method_params(self) -> dict[str, dict[str, Param]]:
        """For each parameter name, its declaration in each method that has it."""
        declarations: dict[str, dict[str, Param]] = {}
        for method_id, method in self.get_methods().items():
            for param in method.params:
                declarations.setdefault(param.name, {})[method_id] = param
        return declarations

    def list_keywords(self) -> list[Keyword]:
        """Return every keyword argument, the analysis' own first."""
        keywords = [
            *(_merge_declarations(params) for params in self.method_params.values()),
            *map(Keyword.from_param, (*self.shared_params, SEED)),
            *self.keywords,
            *(PREPARE_KEYWORDS if self.prepares_features else ()),
            *TABLE_KEYWORDS,
        ]
        by_name: dict[str, Keyword] = {}
        for keyword in keywords:
            by_name.setdefault(keyword.name, keyword)
        return list(by_name.values())


def _merge_declarations(params: Mapping[str, Param]) -> Keyword:
    """Return one keyword for a parameter that several methods declare, perhaps with different types."""
    first = next(iter(params.values()))
    annotation = " | ".join(dict.fromkeys(param.annotation for param in params.values()))
    return Keyword(first.name, annotation, f"{first.help} For: {', '.join(params)}.")
