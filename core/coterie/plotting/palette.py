"""The shared palette: Okabe and Ito's colour-blind-safe set, followed by Paul Tol's."""

CLUSTERS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#D9CB2E", "#7A5FD0"),
    *("#882255", "#44AA99", "#999933", "#EE8866", "#117733", "#AA4499", "#99DDFF", "#8C510A"),
    *("#FFAABB", "#4B4BA6", "#BBCC33", "#CC3344"),
)
NOISE = "#9AA0A6"
ACCENT = CLUSTERS[0]
SEQUENTIAL = ("#46327E", "#365C8D", "#277F8E", "#1FA187", "#4AC16D", "#A0DA39", "#F2D21B")
DIVERGING = ("#2166AC", "#92C5DE", "#EDEDED", "#F4A582", "#B2182B")


def get_colour(index: int) -> str:
    """Return the cluster colour at a palette `index`. A negative index is noise."""
    return NOISE if index < 0 else CLUSTERS[index % len(CLUSTERS)]


def build_colour_scale(colours: tuple[str, ...]) -> list[tuple[float, str]]:
    """Return a Plotly colour scale with `colours` evenly spaced."""
    return [(stop / (len(colours) - 1), hex_colour) for stop, hex_colour in enumerate(colours)]
