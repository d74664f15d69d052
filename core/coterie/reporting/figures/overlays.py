"""Drawing a layout's shapes, annotations and embedded images."""

from matplotlib.patches import Rectangle
from matplotlib.transforms import blended_transform_factory

from coterie.plotting.palette import NOISE
from coterie.reporting.figures.axes import FONT_SIZE, POINTS_PER_PIXEL, Panel
from coterie.reporting.figures.decoding import Options, read_colour, read_image, read_text
from coterie.reporting.figures.traces import DASHES

LABEL_POSITIONS = {"start": 0.0, "middle": 0.5, "end": 1.0}


def draw_overlays(panel: Panel, layout: Options) -> None:
    for image in layout.get("images", ()):
        if (pixels := read_image(image["source"])) is not None:
            left, top = image["x"], image["y"]
            extent = (left, left + image["sizex"], top - image["sizey"], top)
            panel.axes.imshow(pixels, extent=extent, aspect="auto", interpolation="nearest", zorder=0.6)
    for shape in layout.get("shapes", ()):
        _draw_shape(panel, shape)
    for annotation in layout.get("annotations", ()):
        _draw_annotation(panel, annotation)


def _draw_shape(panel: Panel, shape: Options) -> None:
    axes, ends, transforms = panel.axes, [], []
    for letter in "xy":
        values, is_relative = [shape[f"{letter}0"], shape[f"{letter}1"]], shape.get(f"{letter}ref") == "paper"
        ends.append(values if is_relative else list(panel.convert_values(letter, values)))
        transforms.append(axes.transAxes if is_relative else axes.transData)
    (x0, x1), (y0, y1), transform = *ends, blended_transform_factory(*transforms)
    if shape["type"] == "rect":
        fill = read_colour(shape["fillcolor"])
        axes.add_artist(
            Rectangle((x0, y0), x1 - x0, y1 - y0, color=fill, lw=0, transform=transform, zorder=0)
        )
        return
    line, label = shape.get("line", {}), shape.get("label", {})
    style = {"color": read_colour(line.get("color", NOISE)), "linestyle": DASHES.get(line.get("dash"), "-")}
    axes.plot(*ends, linewidth=POINTS_PER_PIXEL * line.get("width", 2), transform=transform, **style)
    fraction = LABEL_POSITIONS[label.get("textposition", "middle")]
    alignment = label.get("xanchor", "center"), label.get("yanchor", "bottom")
    axes.annotate(
        read_text(label.get("text", "")),
        (x0 + fraction * (x1 - x0), y0 + fraction * (y1 - y0)),
        ({"left": 3, "right": -3}.get(alignment[0], 0), 2 if alignment[1] == "bottom" else -2),
        xycoords=transform,
        textcoords="offset points",
        ha=alignment[0],
        va=alignment[1],
        size=FONT_SIZE - 1,
        in_layout=False,
    )


def _draw_annotation(panel: Panel, annotation: Options) -> None:
    position = annotation["x"], annotation["y"]
    if annotation.get("axref") == "x":
        arrow = {"arrowstyle": "-|>", "color": read_colour(annotation["arrowcolor"]), "shrinkB": 4}
        arrow["linewidth"] = POINTS_PER_PIXEL * annotation.get("arrowwidth", 1)
        panel.axes.annotate("", position, (annotation["ax"], annotation["ay"]), arrowprops=arrow)
        return
    frame = None
    if fill := annotation.get("bgcolor"):
        border = read_colour(annotation.get("bordercolor") or fill)
        frame = {"facecolor": read_colour(fill), "edgecolor": border, "pad": 1.5, "linewidth": 0.8}
    panel.axes.annotate(
        read_text(annotation["text"]),
        position,
        (0, annotation.get("yshift", 0)),
        textcoords="offset points",
        ha=annotation.get("xanchor", "center"),
        va=annotation.get("yanchor", "center"),
        size=FONT_SIZE - 1,
        bbox=frame,
        in_layout=False,
    )
