"""Latent class analysis, with k suggested by the Bayesian information criterion (Schwarz 1978)."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Settings
from coterie.engine.tasks import report_progress
from coterie.engine.threads import parallel_map
from coterie.kernels.points import Points, mask_missing
from coterie.kernels.sampling import build_coresets
from coterie.messages import Notice
from coterie.methods.clustering.base import RESTARTS, K
from coterie.methods.clustering.item_model import (
    ItemMixtureFitter,
    Items,
    count_class_parameters,
    expand_items,
    find_items,
)
from coterie.methods.clustering.k_path import MAX_K
from coterie.methods.clustering.mixture import Mixture
from coterie.methods.clustering.mixture_path import SAMPLE_SIZE, MixtureClusterer

DEFAULT_MAX_K = 10
# Each start runs for this many iterations, and only the best goes on (Biernacki, Celeux and Govaert 2003).
SHORT_RUN_ITERATIONS = 15


class LatentClass(MixtureClusterer):
    id = "latent_class"
    title = "Latent classes"
    summary = "For surveys and mixed tables: each class has its own probabilities of answers. Gaps stay gaps."
    cost = f"Linear in rows. Fitted on about {SAMPLE_SIZE:,} weighted rows."
    position = 72
    params = (
        K,
        replace(MAX_K, help=f"Every k up to this is fitted at once. Left out: {DEFAULT_MAX_K}."),
        RESTARTS,
    )
    takes_missing = True
    value_arrays = ("level_values", "lows", "highs")
    term_keys = tuple(Items.__annotations__)
    component_name = "class"

    def resolve_fit_settings(self, points: Points, settings: Settings) -> dict[str, Any]:
        return super().resolve_fit_settings(points, {**settings, "max_k": settings["max_k"] or DEFAULT_MAX_K})

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from coterie.kernels.lloyd import run_restarts
        from coterie.kernels.tiles import TiledRows

        ks, values = self.list_k_values(settings), mask_missing(points.values, points.missing)
        items = find_items(values, points.counts, points.categories)
        (sample,) = build_coresets(points, [SAMPLE_SIZE], settings["seed"])
        fitter = ItemMixtureFitter(items, values[sample.indices], sample.weights)
        rows = TiledRows(points.values[sample.indices], sample.weights)

        def fit_classes(k: int) -> Mixture:
            report_progress(0.8 * sum(ks[: ks.index(k)]) / sum(ks))
            starts = run_restarts(
                rows, k, settings["restarts"], 1e-2, np.random.default_rng([settings["seed"], k])
            )
            return fitter.fit_best(
                [np.eye(k)[:, start.assignment.labels] for start in starts], SHORT_RUN_ITERATIONS
            )

        state = self.build_mixture_state(
            replace(points, values=values),
            settings,
            dict(items),
            parallel_map(fit_classes, ks),
            [k * (count_class_parameters(items) + 1) - 1 for k in ks],
        )
        return state | {
            "sampled": len(sample.indices) < len(points),
            "has_missing": points.missing is not None,
        }

    def expand_rows(self, model: State, values: Floats) -> Floats:
        return expand_items(cast("Items", model), values)

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        notices = super().list_notices(fit, settings)
        if fit["has_missing"]:
            text = (
                "The classes rest on each row's observed values alone. Filled gaps serve only to start the "
                "search, and for the map and the scores."
            )
            notices.append(Notice(text, "gaps-kept"))
        return notices
