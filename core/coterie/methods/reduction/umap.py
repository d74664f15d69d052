"""UMAP (McInnes, Healy and Melville 2018), on the shared neighbours."""

from collections.abc import Mapping
from typing import Any

from coterie.arrays import State
from coterie.engine.declarations import Param, Settings
from coterie.kernels.points import Points
from coterie.methods.reduction.base import DIMS, N_NEIGHBORS, NEIGHBOURS
from coterie.methods.reduction.landmarks import LandmarkReducer, initialise_with_pca

EPOCHS, SHORT_TABLE_EPOCHS, MAX_SHORT_TABLE_ROWS = 200, 400, 10_000

MIN_DIST = Param(
    "min_dist",
    "Spacing (min_dist)",
    float,
    0.1,
    "How tightly similar rows may pack. Use 0 before clustering.",
    low=0,
    high=1,
    main=True,
)


class UMAP(LandmarkReducer):
    id = "umap"
    title = "UMAP"
    summary = "Draws similar rows together into islands. The gaps between islands mean little."
    max_landmarks = 100_000
    cost = f"About linear in rows; fits on at most {max_landmarks:,} landmarks."
    purpose = NEIGHBOURS
    position = 30
    params = (DIMS, N_NEIGHBORS, MIN_DIST)
    is_discontinuous = sorts_points = True

    def get_neighbour_count(self, settings: Settings) -> int:
        # In UMAP's count, a row is the first of its own neighbours.
        return settings["n_neighbors"] - 1

    def embed_landmarks(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from coterie.kernels.umap_layout import build_fuzzy_graph, optimise_layout

        neighbours, count = inputs["graph"], self.get_neighbour_count(settings)
        graph = build_fuzzy_graph(neighbours.indices[:, :count], neighbours.get_distances(count))
        epochs = SHORT_TABLE_EPOCHS if len(points) <= MAX_SHORT_TABLE_ROWS else EPOCHS
        start = initialise_with_pca(points, settings)
        return {"positions": optimise_layout(graph, start, settings["min_dist"], epochs, settings["seed"])}
