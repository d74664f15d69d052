"""`method="auto"`, declared like a method so that menus, flags and docs list it with the others."""

from coterie.engine.declarations import Method, Param
from coterie.methods.clustering.base import K, get_clusterers

# In few dimensions the choice rests on narrow density gaps, which a small sample does not show.
SAMPLE_ROWS, DENSITY_SAMPLE_ROWS = 2000, 5000
COARSE, MAIN, FINE = LEVEL_NAMES = ("coarse", "main", "fine")

LEVEL = Param(
    "level",
    "Level",
    str,
    MAIN,
    "The chosen clusters (main), the families that they form (coarse), or the groups inside them (fine).",
    choices=LEVEL_NAMES,
    main=True,
)
ALL_LEVELS = Param(
    "all_levels", "Export every level", bool, False, "Add a label and a name for each level.", main=True
)


class Auto(Method):
    id = "auto"
    title = "Automatic"
    summary = "Tries the other methods at many settings, and picks the answer that the data support best."
    cost = f"Chooses on at most {DENSITY_SAMPLE_ROWS:,} rows, then fits the winner on all."
    params = (K, LEVEL, ALL_LEVELS)
    metrics = ("euclidean", "manhattan", "cosine")


def get_cluster_methods() -> dict[str, Method]:
    """Return the automatic method and every clusterer, by id."""
    return {Auto.id: Auto(), **get_clusterers()}
