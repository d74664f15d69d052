"""Truncated singular value decomposition (latent semantic analysis; Deerwester et al. 1990)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.diagnostics import Diagnostic
from coterie.engine.declarations import Settings
from coterie.kernels.axes import compute_principal_axes
from coterie.kernels.points import Points
from coterie.methods.reduction.base import DIMS, pad_columns, split_blocks
from coterie.methods.reduction.eigenvectors import normalise_signs
from coterie.methods.reduction.linear import Rotation
from coterie.methods.reduction.pca import build_scree_curve, describe_explained_variance

# With fewer non-zero cells than this, sparse products beat dense ones.
SPARSE_SHARE = 0.1


class TruncatedSVD(Rotation):
    id = "svd"
    title = "Truncated SVD"
    summary = "PCA without centring, for counts and other tables that are mostly zeros. Scale them with none."
    cost = "Linear in the non-zero cells."
    position = 12
    params = (DIMS,)

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        values, weights, n_components = points.values, points.counts / points.rows, settings["dims"]
        if np.count_nonzero(values) < SPARSE_SHARE * values.size:
            directions = _compute_sparse_directions(values, weights, n_components, settings["seed"])
        else:
            directions = compute_principal_axes(values, weights, n_components, centred=False).directions
        state = self.add_coordinates({"centre": np.zeros(values.shape[1]), "directions": directions}, values)
        return state | {
            "explained": _compute_variances(state["coordinates"], weights)
            / _compute_variances(values, weights).sum()
        }

    def build_diagnostics(self, fit: State, names: Sequence[str]) -> list[Diagnostic]:
        return [build_scree_curve(fit), *super().build_diagnostics(fit, names)]

    def list_findings(self, fit: State) -> list[str]:
        return [describe_explained_variance(fit)]


def _compute_sparse_directions(values: Floats, weights: Floats, n_components: int, seed: int) -> Floats:
    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    rows = sparse.diags_array(np.sqrt(weights)) @ sparse.csr_array(values)
    _, singular, vectors = randomized_svd(
        rows, min(n_components, *values.shape), n_oversamples=20, random_state=seed
    )
    return pad_columns(normalise_signs(vectors[singular > singular[0] * 1e-7].T), n_components).T


def _compute_variances(values: Floats, weights: Floats) -> Floats:
    centre, width = weights @ values, values.shape[1]
    parts = zip(split_blocks(values, width), split_blocks(weights[:, None], width), strict=True)
    return np.sum([block_weights[:, 0] @ np.square(block - centre) for block, block_weights in parts], axis=0)
