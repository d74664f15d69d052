"""HTML builders that escape every value other than an `Html` instance."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files


class Html(str):
    """Markup that is safe to insert without escaping."""


def render_tag(name: str, *children: object, **attributes: object) -> Html:
    """Render an element, omitting children that are None.

    The keyword `class_` gives the attribute "class", and `font_size` gives "font-size".
    """
    attribute_text = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items()
    )
    return Html(f"<{name}{attribute_text}>{join_html(children)}</{name}>")


def join_html(children: Iterable[object]) -> Html:
    return Html(
        "".join(
            child if isinstance(child, Html) else escape(str(child))
            for child in children
            if child is not None
        )
    )


def render_list(lines: Iterable[object]) -> Html:
    return render_tag("ul", *(render_tag("li", line) for line in lines))


def render_note(text: str) -> Html:
    return render_tag("p", text, class_="note")


def render_table(
    header: Sequence[object], rows: Iterable[Sequence[object]], text_column_count: int = 1
) -> Html:
    """Render a table whose first `text_column_count` columns are text and the rest numeric.

    A cell that is already a `td` element is used unchanged.
    """

    def render_row(name: str, cells: Sequence[object]) -> Html:
        elements = [
            cell
            if isinstance(cell, Html) and cell.startswith("<td")
            else render_tag(name, cell, class_="words" if index < text_column_count else "figure")
            for index, cell in enumerate(cells)
        ]
        return render_tag("tr", *elements)

    table_element = render_tag(
        "table",
        render_tag("thead", render_row("th", header)),
        render_tag("tbody", *(render_row("td", row) for row in rows)),
    )
    return render_tag("div", table_element, class_="grid")


def render_swatch(colour: str) -> Html:
    return render_tag("span", class_="swatch", style=f"background:{colour}")


def render_bar(fraction: float, colour: str, text: str) -> Html:
    """Render `text` beside a bar that fills `fraction` of its track."""
    fill = render_tag("span", style=f"width:{100 * min(1, max(0, fraction)):.1f}%;background:{colour}")
    return render_tag(
        "span", render_tag("span", text), render_tag("span", fill, class_="track"), class_="bar"
    )


def render_document(title: str, *body: object) -> str:
    """Render a page with no scripts or network requests, so that it also works in a mail preview."""
    style = Html(files(__package__).joinpath("report.css").read_text(encoding="utf-8"))
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
    )
    page = (
        render_tag("head", Html(head), render_tag("title", title), render_tag("style", style)),
        render_tag("body", render_tag("main", *body)),
    )
    return f"<!doctype html>\n{render_tag('html', *page, lang='en')}\n"
