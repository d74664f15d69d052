"""Recipes as scikit-learn estimators. A fitted one holds an `Analysis`, so it pickles and needs no table."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin, OutlierMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

from coterie.api.anomalies.function import anomalies
from coterie.api.clusters.function import cluster
from coterie.api.plans.rows import is_linked_to_file, link_file_rows
from coterie.api.plans.tables import plan_table
from coterie.api.recipes import read_recipe
from coterie.api.reduction.function import reduce
from coterie.api.registry import get_schema, get_step_spec
from coterie.api.results import Result
from coterie.api.run import run_step
from coterie.api.saved.applied import Applied
from coterie.arrays import Floats, Ints
from coterie.engine.recipe import Step
from coterie.messages import InputError


class _Estimator(BaseEstimator):  # type: ignore[misc]
    _run_analysis: ClassVar[Callable[..., Any]]
    _spec_names: ClassVar[tuple[str, ...]]
    """The analyses whose recipes it takes."""
    recipe: Any
    settings: Mapping[str, Any] | None
    edits: bool

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit on `X`, a DataFrame or an array, with missing values, words and dates as they come."""
        X, parameters = _check_input(X, min_rows=2), self.get_params(deep=False)
        settings = dict(self.settings or {}) | {
            name: value
            for name, value in parameters.items()
            if name not in ("recipe", "settings", "edits") and value is not None
        }
        if self.recipe is None:
            result = type(self)._run_analysis(X, **settings)
        else:
            step, made_on = read_recipe(self.recipe)
            if get_step_spec(step).name not in self._spec_names:
                raise InputError(f"{type(self).__name__} cannot run a {step.kind!r} recipe.", "bad-setting")
            result = run_step(_override_settings(step, settings), made_on, X, self.edits)
        self.analysis_ = result.analysis
        self.__dict__.pop("feature_names_in_", None)
        if isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = X.columns.to_numpy(object)
        self.n_features_in_ = len(result._runner.get(plan_table(result._step.lineage[0])).roles)
        self._store_attributes(result)
        return self

    def _store_attributes(self, result: Any) -> None:
        raise NotImplementedError

    def _apply_analysis(self, X: Any) -> Applied:
        check_is_fitted(self)
        # Without names, only their order tells the columns apart.
        if isinstance(X := _check_input(X, min_rows=1), np.ndarray):
            X = pd.DataFrame(X)
            if X.shape[1] != self.n_features_in_:
                expected = f"{type(self).__name__} is expecting {self.n_features_in_} features as input"
                raise InputError(f"X has {X.shape[1]} features, but {expected}.", "missing-column")
            X.columns = getattr(self, "feature_names_in_", X.columns)
        return self.analysis_.apply(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = replace(tags.input_tags, allow_nan=True, string=True, sparse=True)
        return tags


class ClusterEstimator(ClusterMixin, TransformerMixin, _Estimator):  # type: ignore[misc]
    """`coterie.cluster` as an estimator. `predict` gives cluster numbers, and `transform` one-hot columns.

    Parameters
    ----------
    recipe : path, str or result, optional
        A recipe to fit. The other parameters then change its last analysis.
    method, k, seed : optional
        As for `coterie.cluster`.
    settings : dict, optional
        Any other keywords of `coterie.cluster`.
    edits : bool, default True
        Whether to keep the recipe's manual edits.

    Attributes
    ----------
    labels_ : ndarray
        The cluster of each fitted row.
    names_ : list of str
        The clusters' names.
    """

    _run_analysis, _spec_names = cluster, ("clusters", "series")

    def __init__(
        self,
        recipe: Any = None,
        *,
        method: str | None = None,
        k: int | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        edits: bool = True,
    ) -> None:
        self.recipe, self.settings, self.edits = recipe, settings, edits
        self.method, self.k, self.seed = method, k, seed

    def _store_attributes(self, result: Any) -> None:
        self.labels_, self.names_ = _map_to_input_rows(result, result.labels, -1), list(result.names)

    def predict(self, X: Any) -> Ints:
        """Return the cluster of each row of `X`."""
        applied = self._apply_analysis(X)
        return _map_to_input_rows(applied, applied.labels, -1)

    def transform(self, X: Any) -> Floats:
        """Return one 0/1 column for each cluster."""
        return (self.predict(X)[:, None] == np.arange(len(self.names_))).astype(np.float64)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the columns of `transform`."""
        check_is_fitted(self)
        return np.array([f"cluster_{number}" for number in range(len(self.names_))], dtype=object)


class AnomalyEstimator(OutlierMixin, _Estimator):  # type: ignore[misc]
    """`coterie.anomalies` as an estimator, with scikit-learn's signs: -1 and low scores are anomalous.

    Parameters
    ----------
    recipe : path, str or result, optional
        A recipe to fit. The other parameters then change its last analysis.
    method, share, seed : optional
        As for `coterie.anomalies`.
    settings : dict, optional
        Any other keywords of `coterie.anomalies`.
    edits : bool, default True
        Whether to keep the recipe's manual edits.

    Attributes
    ----------
    offset_ : float
        The negated cut. scikit-learn requires a detector to flag some of its training rows, so where the
        suggested cut flags none, it lies just under the highest score.
    """

    _run_analysis, _spec_names = anomalies, ("anomalies",)

    def __init__(
        self,
        recipe: Any = None,
        *,
        method: str | None = None,
        share: float | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        edits: bool = True,
    ) -> None:
        self.recipe, self.settings, self.edits = recipe, settings, edits
        self.method, self.share, self.seed = method, share, seed

    def _store_attributes(self, result: Any) -> None:
        scores, cut = result.sorted_scores, result.cut
        if cut == result.suggested_cut and not result.count and scores[0] < scores[-1]:
            cut = (scores[-1] + scores[scores < scores[-1]][-1]) / 2
        self.offset_ = -float(cut)

    def score_samples(self, X: Any) -> Floats:
        """Return the negated anomaly score of each row of `X`."""
        applied = self._apply_analysis(X)
        return -_map_to_input_rows(applied, applied.scores, np.nan)

    def decision_function(self, X: Any) -> Floats:
        """Return `score_samples` less `offset_`, which is negative for an anomaly."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Ints:
        """Return -1 for each anomalous row of `X`, and 1 for the others."""
        return np.where(self.decision_function(X) < 0, -1, 1)


class MapEstimator(TransformerMixin, _Estimator):  # type: ignore[misc]
    """`coterie.reduce` as an estimator. `transform` gives each row's coordinates.

    Parameters
    ----------
    recipe : path, str or result, optional
        A recipe to fit. The other parameters then change its last analysis.
    method, dims, seed : optional
        As for `coterie.reduce`.
    settings : dict, optional
        Any other keywords of `coterie.reduce`.
    edits : bool, default True
        Whether to keep the recipe's manual edits.
    """

    _run_analysis, _spec_names = reduce, ("map", "features")

    def __init__(
        self,
        recipe: Any = None,
        *,
        method: str | None = None,
        dims: int | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        edits: bool = True,
    ) -> None:
        self.recipe, self.settings, self.edits = recipe, settings, edits
        self.method, self.dims, self.seed = method, dims, seed

    def _store_attributes(self, result: Any) -> None:
        self.columns_ = result.column_names

    def transform(self, X: Any) -> Floats:
        """Return the coordinates of each row of `X`."""
        applied = self._apply_analysis(X)
        return _map_to_input_rows(applied, applied.coordinates.astype(np.float64), np.nan)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the columns of `transform`."""
        check_is_fitted(self)
        return np.array(self.columns_, dtype=object)


def _check_input(X: Any, min_rows: int) -> Any:
    """Run scikit-learn's own checks, whose messages its users know, on input without column names."""
    if hasattr(X, "columns") or isinstance(X, str | os.PathLike):
        return X
    return check_array(
        X, dtype=None, ensure_all_finite=False, accept_sparse="csr", ensure_min_samples=min_rows
    )


def _override_settings(step: Step, settings: Mapping[str, Any]) -> Step:
    if get_schema(step.kind).is_edit:
        return step.with_input(_override_settings(step.primary_input, settings))
    return step.with_settings(**settings)


def _map_to_input_rows(result: Result, values: np.ndarray, missing_value: float) -> np.ndarray:
    """Return a value for each row that the pipeline passed, so a log's lines get their customer's."""
    if not is_linked_to_file(result._step):
        return values
    padded = np.concatenate([values, np.full((1, *values.shape[1:]), missing_value, values.dtype)])
    return padded[link_file_rows(result._runner, result._step)[1]]
