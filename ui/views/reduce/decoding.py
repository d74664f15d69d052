"""From coordinates back to rows: a row beside its reconstruction, the denoised table, and sampled rows."""

import numpy as np
import pandas as pd
import streamlit as st

from coterie.api.reduction.column_axes import get_map_methods
from coterie.api.reduction.result import Reduction
from coterie.io.writers.export_table import build_export_table
from coterie.messages import format_number
from coterie.methods.reduction.base import Decoder, Sampler
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.chart import show_diagnostic
from ui.widgets.download import show_table_download
from ui.widgets.rows import MAX_COLUMNS, format_row_name
from ui.widgets.text import escape_markdown

SHOWN_SAMPLES, DEFAULT_DOWNLOAD_COUNT = 18, 1000


def show_reconstruction(page: Page, result: Reduction, row: int | None) -> None:
    """Show the reconstruction of `row`, or else of the first fitted row."""
    if not isinstance(get_map_methods()[result.method], Decoder):
        return
    expander = st.expander("Rebuild rows, and remove noise", key="rebuild", on_change="rerun")
    if expander.open:
        with expander:
            row = int(np.argmin(result.left_out)) if row is None else row
            rebuilt = result.reconstruct([row])
            both = pd.concat([result.table.frame.loc[[row], list(rebuilt)], rebuilt])
            name = escape_markdown(format_row_name(result.table, row))
            st.markdown(f"**{name}**. Click or find another row to see that one.")
            _show_rows(
                result, both, ["As given", "Rebuilt"], "What the coordinates keep of the row.", "rebuilt"
            )
            show_table_download(
                page, "Download denoised table", "denoised", lambda: build_export_table(result.denoised())
            )


def show_samples(page: Page, result: Reduction) -> None:
    if not isinstance(get_map_methods()[result.method], Sampler):
        return
    expander, view = st.expander("Draw new rows", key="sample", on_change="rerun"), page.view.reduce
    if expander.open:
        with expander:
            seed, labels = view.get("sample_seed", 0), [f"New {index + 1}" for index in range(SHOWN_SAMPLES)]
            caption = "Made up by the model: like your rows, but none of them."
            _show_rows(result, result.sample(SHOWN_SAMPLES, seed), labels, caption, "sampled")
            with st.container(horizontal=True, vertical_alignment="bottom"):
                st.button("Draw again", on_click=view.update, args=({"sample_seed": seed + 1},))
                binding = Binding(view, "sample_count", DEFAULT_DOWNLOAD_COUNT)
                count = binding.show_number_input("Rows to download", 1, result.max_samples, width=160)
                show_table_download(
                    page,
                    "Download new rows",
                    "sampled",
                    lambda: build_export_table(result.sample(count, seed)),
                )


def _show_rows(result: Reduction, rows: pd.DataFrame, labels: list[str], caption: str, key: str) -> None:
    if result.pixel_columns:
        show_diagnostic(result.build_images(caption, rows, labels), key)
        return
    cells = rows.iloc[:, :MAX_COLUMNS].set_axis(labels)
    st.dataframe(
        cells.map(lambda cell: format_number(cell) if isinstance(cell, float) else str(cell), "ignore")
    )
    st.caption(caption)
