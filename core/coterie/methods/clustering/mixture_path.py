"""Mixtures that are fitted at every k, and whose log densities are linear in some terms of a row."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.diagnostics import Curves, Diagnostic, Histogram
from coterie.engine.declarations import Range, Settings
from coterie.engine.tasks import report_progress
from coterie.engine.threads import map_chunks
from coterie.kernels.points import Points
from coterie.messages import Notice
from coterie.methods.clustering.base import Partition, SoftClusterer
from coterie.methods.clustering.k_path import PathClusterer, downcast_labels
from coterie.methods.clustering.mixture import Mixture, compute_responsibilities

SAMPLE_SIZE = 10_000
BLOCK_SIZE = 4096


class MixtureClusterer(PathClusterer, SoftClusterer):
    """The fit holds `coefficients_<k>` for every k, and the arrays that `expand_rows` needs."""

    metrics = ("euclidean",)
    term_keys: ClassVar[tuple[str, ...]]
    """The keys of the state that `expand_rows` reads."""
    component_name: ClassVar[str]

    @abstractmethod
    def expand_rows(self, model: State, values: Floats) -> Floats:
        """Return the terms of `values`, one column per row."""

    def build_mixture_state(
        self,
        points: Points,
        settings: Settings,
        term_state: State,
        mixtures: Sequence[Mixture],
        parameter_counts: Sequence[int],
        log_jacobian: float = 0.0,
    ) -> State:
        """Label all points under each of `mixtures`. `log_jacobian` is added to every log-likelihood."""
        ks, state = self.list_k_values(settings), dict(term_state)
        state |= {f"coefficients_{k}": mixture.coefficients for k, mixture in zip(ks, mixtures, strict=True)}
        state["unsettled"] = [k for k, mixture in zip(ks, mixtures, strict=True) if not mixture.converged]
        labellings = [downcast_labels(np.zeros(len(points), np.int64), k) for k in ks]
        state |= {f"confidence_{k}": np.empty(len(points), np.float32) for k in ks}
        stacked = np.vstack([mixture.coefficients for mixture in mixtures])

        def label_chunk(start: int, stop: int) -> list[float]:
            report_progress(0.8 + 0.2 * start / len(points))
            joint = stacked @ self.expand_rows(state, points.values[start:stop])
            likelihoods = []
            for k, labels, components in zip(
                ks, labellings, np.split(joint, np.cumsum(ks)[:-1]), strict=True
            ):
                probabilities, log_density = compute_responsibilities(components)
                labels[start:stop] = probabilities.argmax(axis=0)
                state[f"confidence_{k}"][start:stop] = probabilities.max(axis=0)
                likelihoods.append(float(log_density @ points.counts[start:stop]))
            return likelihoods

        likelihood = np.sum(map_chunks(label_chunk, len(points), BLOCK_SIZE), axis=0) + log_jacobian
        sizes = np.array(parameter_counts)
        state["bic"] = (sizes * np.log(points.rows) - 2 * likelihood)[: settings["max_k"]]
        state["aic"] = (sizes * 2 - 2 * likelihood)[: settings["max_k"]]
        return state | self.build_path_state(points, settings, labellings)

    def compute_ranges(self, points: Points, fit: State) -> dict[str, Range]:
        best = int(fit["bic"][1:].argmin()) + 2
        reason = f"k = {best} has the lowest BIC of k = 2 to {fit['max_k']}"
        if fit["bic"].argmin() == 0:
            reason += f", though a single {self.component_name} fits better still"
        return {"k": Range(2, fit["max_k"], best, f"{reason}.")}

    def build_model(self, points: Points, fit: State, settings: Settings, partition: Partition) -> State:
        """Return the coefficients of the non-empty components, in cluster order, and the `term_keys`."""
        components = np.argsort(partition.numbers)[-partition.count :]
        coefficients = fit[f"coefficients_{settings['k']}"][components]
        return {key: fit[key] for key in self.term_keys} | {"coefficients": coefficients}

    def predict_proba(self, model: State, values: Floats) -> Floats:
        return np.hstack(
            [compute_responsibilities(one)[0] for one in self._iterate_log_joints(model, values)]
        ).T

    def predict(self, model: State, values: Floats) -> Ints:
        return np.concatenate([one.argmax(axis=0) for one in self._iterate_log_joints(model, values)])

    def build_diagnostics(
        self, points: Points, fit: State, settings: Settings, partition: Partition
    ) -> list[Diagnostic]:
        criteria = Curves(
            "BIC and AIC by k",
            "Lower is better. Both reward fit and charge for each extra cluster; BIC charges more.",
            "Number of clusters",
            "Criterion",
            np.arange(1, len(fit["bic"]) + 1),
            {"BIC": fit["bic"], "AIC": fit["aic"]},
            {"current": settings["k"]},
        )
        counts, edges = np.histogram(np.asarray(partition.confidence), 20, (0, 1), weights=points.counts)
        caption = "Each row's probability for its own cluster. Rows well under 1 lie between clusters."
        return [criteria, Histogram("Membership probability", caption, "Probability", "Rows", edges, counts)]

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        text = f"The mixture was fitted on about {SAMPLE_SIZE:,} weighted rows; all are labelled."
        return super().list_notices(fit, settings) + [Notice(text, "sampled")] * fit["sampled"]

    def _iterate_log_joints(self, model: State, values: Floats) -> Iterator[Floats]:
        for start in range(0, len(values), BLOCK_SIZE):
            yield model["coefficients"] @ self.expand_rows(model, values[start : start + BLOCK_SIZE])
