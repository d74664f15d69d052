"""The `sheet` option, which selects a workbook's sheet or a database file's table."""

from coterie.messages import InputError, format_list


def resolve_sheet(name: str, titles: list[str], option: str, noun: str = "sheet") -> str:
    """Return the one of `titles` that `option` names, in any case, or numbers from 1."""
    aliases = {str(number): title for number, title in enumerate(titles, 1)}
    aliases |= {title.strip().casefold(): title for title in titles}
    if title := aliases.get(option.strip().casefold()):
        return title
    raise InputError(
        f"{name} has no {noun} {option!r}. It has {format_list(map(repr, titles), 12)}.", "sheet"
    )
