"""What clusters of rows and clusters of series have in common."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, Self

import numpy as np

from coterie.api.analysis_result import RowAnalysisResult
from coterie.api.clusters.automatic import PINNED
from coterie.api.clusters.fit import get_space
from coterie.api.clusters.plan import ClusterPlan
from coterie.api.clusters.resampling import plan_stability
from coterie.api.columns import build_cluster_columns
from coterie.arrays import Ints
from coterie.diagnostics import Diagnostic
from coterie.engine.declarations import Range
from coterie.engine.recipe import Step
from coterie.engine.tasks import Task
from coterie.evaluation.stability import Stability
from coterie.evaluation.verdict import Assessment, Separation, Verdict, assess_clusters
from coterie.kernels.points import Points
from coterie.messages import Notice
from coterie.methods.clustering.base import NOISE, Partition
from coterie.methods.clustering.spaces import SPACE_DESCRIPTIONS


class Grouping(RowAnalysisResult[ClusterPlan]):
    _note_column = "cluster_note"
    _eager_attributes = ("_partition",)

    @cached_property
    def labels(self) -> Ints:
        """Each row's cluster: 0 is the largest; -1 is noise, or a row that was left out."""
        return self._expand_points(self._partition.labels, NOISE)

    @property
    def k(self) -> int:
        """The number of clusters."""
        return self._partition.count

    @property
    def sizes(self) -> Ints:
        """The number of rows in each cluster."""
        return self._partition.sizes.copy()

    @cached_property
    def names(self) -> list[str]:
        """Each cluster's name: the one that it was given, or else a description."""
        return [self._plan.names.get(cluster, name) for cluster, name in enumerate(self._generate_names())]

    @property
    def colours(self) -> Ints:
        """Each cluster's index in the palette, which follows it as k changes."""
        return self._partition.colours.copy()

    @property
    def method(self) -> str:
        """The method that was fitted. Under "auto", the one that was chosen."""
        return self._plan.fit.method.id

    @property
    def settings(self) -> dict[str, Any]:
        """The method's settings as used, suggested values included."""
        return {param.name: self._plan.fit.settings[param.name] for param in self._plan.fit.method.params}

    @property
    def ranges(self) -> dict[str, Range]:
        """The useful interval and the suggested value of each setting that needs no new fit."""
        return dict(self._plan.fit.ranges)

    @property
    def why(self) -> str:
        """The reason for whatever was chosen automatically."""
        return self._plan.choice.shortlist.reason if self._plan.choice else " ".join(self._plan.fit.reasons)

    @property
    def verdict(self) -> Verdict:
        """Whether the groups are real: "strong", "weak" or "none"."""
        return self.assessment.verdict

    @cached_property
    def assessment(self) -> Assessment:
        """The verdict in words, with its evidence, and in ``clusters`` for each cluster."""
        separation = self._runner.get(self._plan_separation())
        return assess_clusters(
            separation, self.stability if separation else None, self._find_restated_column()
        )

    @property
    def stability(self) -> Stability:
        """How well each cluster is recovered when a fifth of the rows is left out."""
        return self._runner.get(plan_stability(self._runner, self._plan))

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Chart data about the method's own fit."""
        return self._plan.fit.method.build_diagnostics(*self._plan.fit.resolve_arguments(self._runner))

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Every automatic decision, as a sentence with a ``code``."""
        fit = self._plan.fit
        notices = [*super().notices, *fit.method.list_notices(self._runner.get(fit.fit), fit.settings)]
        if description := SPACE_DESCRIPTIONS.get(get_space(fit.settings)):
            notices.append(Notice(f"{fit.method.title} was fitted on {description}.", "projected"))
        return tuple(notices)

    @property
    def fingerprint(self) -> str:
        """A hash that changes whenever the clusters may have changed. Names do not affect it."""
        return self._plan.partition.key

    def merge(self, *clusters: int) -> Self:
        """Return a new result in which these clusters are one. Its recipe records the edit."""
        return self._append_edit("merge", clusters=[to_python_number(cluster) for cluster in clusters])

    def rename(self, cluster: int, name: str) -> Self:
        """Return a new result in which `cluster` has this name, or with "" its automatic one."""
        return self._append_edit("name", cluster=to_python_number(cluster), name=name)

    @abstractmethod
    def _generate_names(self) -> list[str]: ...

    @abstractmethod
    def _plan_separation(self) -> Task[Separation | None]: ...

    def _find_restated_column(self) -> str | None:
        return None

    @cached_property
    def _points(self) -> Points:
        return self._runner.get(self._plan.points)

    @cached_property
    def _partition(self) -> Partition:
        """The partition after any edits."""
        return self._runner.get(self._plan.partition)

    def _append_edit(self, kind: str, /, **settings: Any) -> Self:
        return type(self)(
            self._runner, Step(kind, settings, {"clusters": self._pin_step()})
        )._compute_eagerly()

    def _pin_step(self) -> Step:
        """Return its step with any automatic choice pinned, since an edit names clusters by number."""
        automatic = self._plan.automatic
        if not automatic or self._step.kind != "cluster":
            return self._step
        return self._step.with_settings(**{PINNED: automatic.build_pins(self._plan.level)})

    def _build_columns(self) -> dict[str, Any]:
        return build_cluster_columns(self.labels, self.names)

    def _expand_points(self, values: np.ndarray, missing_value: float = np.nan) -> np.ndarray:
        """Return one value for each table row, from one for each distinct row."""
        return self._expand_rows(values[self._points.inverse], missing_value)


def to_python_number(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
