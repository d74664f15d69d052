"""A figure with its title and caption, and its export at a chosen size."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from pathlib import Path

from coterie.io.files import write_bytes
from coterie.messages import InputError
from coterie.plotting.figures import Figure, encode_figure

IMAGE_FORMATS = {"svg": "image/svg+xml", "png": "image/png"}
DEFAULT_WIDTH, MIN_LENGTH, MAX_LENGTH = 170, 40, 400
"""In millimetres. The default spans both columns of a journal's page."""
REFERENCE_WIDTH = 760
"""In pixels: the width at which a chart has its `height`."""


@dataclass(frozen=True, eq=False)
class Chart:
    """A figure of a report."""

    figure: Figure = field(repr=False)
    """A Plotly dictionary."""
    title: str
    """What it shows, in a few words."""
    caption: str = ""
    """How to read it."""
    height: int = 300
    """Its height on a screen, in pixels."""

    @cached_property
    def key(self) -> str:
        """A hash of all that is drawn."""
        return hashlib.sha256(json.dumps([encode_figure(self.figure), self.height]).encode()).hexdigest()

    def compute_size(self, width: float | None = None, height: float | None = None) -> tuple[float, float]:
        """Return the width and height in millimetres, with the default for each that is None."""
        for name, length in (("width", width), ("height", height)):
            if length is not None and not (isinstance(length, Real) and MIN_LENGTH <= length <= MAX_LENGTH):
                raise InputError(
                    f"A figure's {name} must be from {MIN_LENGTH} to {MAX_LENGTH} mm, not {length!r}.",
                    "bad-setting",
                )
        # Text keeps its size in a narrow figure, so that figure needs nearly the same height.
        scale = max(width or DEFAULT_WIDTH, 0.8 * DEFAULT_WIDTH) / REFERENCE_WIDTH
        return width or DEFAULT_WIDTH, height or min(max(round(self.height * scale), MIN_LENGTH), MAX_LENGTH)

    def render(self, format: str, width: float | None = None, height: float | None = None) -> bytes:
        """Return the content of the "svg" or "png" file that `save` writes."""
        from coterie.reporting.figures.image import render_image

        if format not in IMAGE_FORMATS:
            raise InputError(f"A figure's format is svg or png, not {format!r}.", "unknown-format")
        return render_image(self.figure, format, *self.compute_size(width, height))

    def save(
        self, path: str | os.PathLike[str], width: float | None = None, height: float | None = None
    ) -> None:
        """Write the figure without its title and caption.

        Parameters
        ----------
        path : path
            A .svg file, whose text is editable, or a .png file at 300 dpi.
        width, height : float, optional
            In millimetres. Text is 8 pt at any size. Default: 170 wide, and in proportion.
        """
        write_bytes(self.render(Path(path).suffix.lower().removeprefix("."), width, height), path)
