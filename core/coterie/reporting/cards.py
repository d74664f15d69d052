"""Cluster cards as HTML, for notebooks and reports."""

from collections.abc import Iterable, Sequence
from html import escape

from coterie.arrays import Ints
from coterie.evaluation.cards import Card
from coterie.plotting.palette import get_colour

GRID_STYLE = "display:grid;grid-template-columns:repeat(auto-fill,minmax(19em,1fr));gap:.8em"
CARD_STYLE = "border:1px solid #8884;border-radius:.4em;padding:.6em .9em;break-inside:avoid"


def render_cards(findings: Iterable[str], cards: Sequence[Card], palette_indices: Ints) -> str:
    # The two classes stop a notebook from typesetting the text between dollar signs.
    opening = '<div class="tex2jax_ignore mathjax_ignore">'
    paragraphs = "".join(f"<p>{escape(line)}</p>" for line in findings)
    return f"{opening}{paragraphs}{render_card_grid(cards, palette_indices)}</div>"


def render_card_grid(cards: Sequence[Card], palette_indices: Iterable[int], is_numbered: bool = True) -> str:
    card_elements = [
        f'<div style="{CARD_STYLE};border-top:4px solid {get_colour(palette_index)}">'
        f"<b>{f'{number}. ' * is_numbered}{escape(card.name)}</b><br><small>{escape(card.size_text)}</small>"
        f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in card.findings + card.quotes)}</ul>"
        + (f"<small><b>Rule:</b> {escape(str(card.rule))}</small>" if card.rule else "")
        + "</div>"
        for number, (card, palette_index) in enumerate(zip(cards, palette_indices, strict=False))
    ]
    return f'<div style="{GRID_STYLE}">{"".join(card_elements)}</div>'
