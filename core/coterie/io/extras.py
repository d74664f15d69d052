"""The optional libraries, each of which an extra of the package installs."""

from importlib.util import find_spec

from coterie.messages import InputError


def require_extra(extra: str, purpose: str, *module_names: str) -> None:
    """Raise an InputError with the install command if one of `module_names` is not installed."""
    if not all(map(find_spec, module_names)):
        raise InputError(
            f'{purpose} needs the {extra} extra. In Coterie\'s directory, run: pip install ".[{extra}]"',
            "missing-extra",
        )
