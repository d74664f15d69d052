"""Each reduction method compared with a reference implementation or a synthetic ground truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn import decomposition, manifold, random_projection
from sklearn.datasets import load_digits, load_wine, make_swiss_roll
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import orthogonal_mp

import coterie
from coterie.kernels import neighbours
from coterie.kernels.barnes_hut import BarnesHutGradient
from coterie.methods.reduction import ica, network
from coterie.methods.reduction.dictionary import compute_sparse_codes
from coterie.methods.reduction.random_projection import compute_min_dims
from coterie.methods.reduction.tsne import compute_joint_probabilities

WINE, CULTIVAR = load_wine(return_X_y=True)
WINE = (WINE - WINE.mean(axis=0)) / WINE.std(axis=0)
DIGITS = load_digits().data[:400]


def reduce_unscaled(values, method, **options):
    return coterie.reduce(values, method, scale="none", **options)


def assert_same_axes(actual, expected, atol=1e-6):
    np.testing.assert_allclose(actual * np.sign((actual * expected).sum(axis=0)), expected, atol=atol)


def compute_abs_correlations(actual, expected):
    return np.abs(np.corrcoef(actual.T, expected.T)[: actual.shape[1], actual.shape[1] :])


@pytest.mark.parametrize(
    ("method", "options", "peer"),
    [
        ("pca", {"dims": 4}, decomposition.PCA(4)),
        ("pca", {"variance": 0.9}, decomposition.PCA(0.9)),
        ("svd", {"dims": 3}, decomposition.TruncatedSVD(3, algorithm="arpack")),
        ("kernel_pca", {"gamma": 0.05}, decomposition.KernelPCA(2, kernel="rbf", gamma=0.05)),
    ],
)
def test_repeated_rows_count_as_often_as_in_scikit_learn(method, options, peer):
    values = np.vstack([WINE, WINE[:20], WINE[:20]]) + 1
    assert_same_axes(reduce_unscaled(values, method, **options).coordinates, peer.fit_transform(values))


def test_svd_takes_a_sparse_matrix():
    from scipy import sparse

    counts = sparse.random_array((300, 80), density=0.05, rng=0).tocsr() * np.geomspace(30, 1, 80)
    expected = decomposition.TruncatedSVD(3, algorithm="arpack").fit_transform(counts)
    assert_same_axes(reduce_unscaled(counts, "svd", dims=3).coordinates, expected, 1e-4)


def test_axes_are_named_after_their_main_columns():
    big, small, tiny = np.random.default_rng(0).normal(size=(3, 200))
    table = pd.DataFrame({"noise": tiny / 9, "age": 2 * small, "income": 9 * big, "spend": 8 * big + tiny})
    result = reduce_unscaled(table, "pca")
    assert [name.split(" (")[0] for name in result.axes] == ["income, spend", "age"]
    assert result.loadings["pca_2"].abs().idxmax() == "age"


def test_isomap_and_lle_match_scikit_learn():
    roll = make_swiss_roll(350, random_state=0)[0]
    assert_same_axes(
        reduce_unscaled(roll, "isomap").coordinates, manifold.Isomap(n_neighbors=10).fit_transform(roll)
    )
    expected = manifold.LocallyLinearEmbedding(n_neighbors=12, eigen_solver="dense").fit_transform(roll)
    assert_same_axes(reduce_unscaled(roll, "lle").coordinates / 350**0.5, expected, 1e-4)


def test_mds_has_no_more_stress_than_scikit_learn():
    expected = manifold.MDS(init="classical_mds").fit_transform(WINE)
    actual, expected = (
        np.square(pdist(y) - pdist(WINE)).sum() for y in (reduce_unscaled(WINE, "mds").coordinates, expected)
    )
    assert actual < 1.01 * expected


def test_interpolated_rows_preserve_distances_on_a_plane(monkeypatch):
    monkeypatch.setattr("coterie.methods.reduction.mds.MDS.max_landmarks", 150)
    sheet = np.random.default_rng(0).random((1500, 2))
    assert np.abs(pdist(reduce_unscaled(sheet, "mds").coordinates) - pdist(sheet)).mean() < 0.005


def test_lda_matches_scikit_learn_and_never_sees_the_column_that_it_separates():
    expected = LinearDiscriminantAnalysis().fit_transform(WINE, CULTIVAR)
    table = pd.DataFrame(WINE).assign(cultivar=np.array(list("abc"))[CULTIVAR])
    for options in ({"label": "cultivar"}, {"by": "cultivar"}):
        actual = reduce_unscaled(table, "lda", dims=3, **options).coordinates
        assert np.diag(compute_abs_correlations(actual[:, :2], expected)) == pytest.approx([1, 1])
        assert actual[:, 2].std() > 0.5
    labels = coterie.cluster(WINE, "kmeans", k=4, scale="none").labels
    expected = LinearDiscriminantAnalysis().fit_transform(WINE, labels)[:, :2]
    assert np.diag(
        compute_abs_correlations(reduce_unscaled(WINE, "lda", clusters={"k": 4}).coordinates, expected)
    ) == pytest.approx([1, 1])


def test_lda_does_not_separate_random_classes_in_a_wide_table():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 300))).assign(coin=[0, 1] * 30)
    result = reduce_unscaled(table, "lda", label="coin")
    assert abs(np.corrcoef(result.coordinates[:, 0], table["coin"])[0, 1]) < 0.7


def test_ica_recovers_sources_and_reports_non_convergence(monkeypatch):
    rng = np.random.default_rng(0)
    sources = np.column_stack([rng.laplace(size=3000), rng.random(3000), np.sin(np.arange(3000) / 9)])
    mixed = sources @ rng.normal(size=(3, 5))
    result = reduce_unscaled(mixed, "ica", dims=3)
    assert (compute_abs_correlations(result.coordinates, sources).max(axis=0) > 0.99).all()
    np.testing.assert_allclose(result.reconstruct(), mixed, atol=1e-8)
    monkeypatch.setattr(ica, "MAX_ITERATIONS", 1)
    assert "not-converged" in [
        notice.code for notice in reduce_unscaled(mixed, "ica", dims=3, seed=1).notices
    ]


@pytest.mark.parametrize("method", ["gaussian_projection", "sparse_projection"])
def test_the_bound_holds_and_reported_distortion_equals_measured(method):
    assert compute_min_dims(10**6, 0.1) - random_projection.johnson_lindenstrauss_min_dim(10**6, eps=0.1) in (
        0,
        1,
    )
    values = np.random.default_rng(0).normal(size=(50, 400))
    result = reduce_unscaled(values, method, distortion=0.5)
    worst = np.abs(pdist(result.coordinates) ** 2 / pdist(values) ** 2 - 1).max()
    assert result.dims == compute_min_dims(50, 0.5)
    assert result._fit["seen"][1] == pytest.approx(worst)
    assert worst < 0.5


def test_pursuit_matches_scikit_learn_and_an_overcomplete_dictionary_is_recovered():
    rng = np.random.default_rng(0)
    atoms = rng.normal(size=(16, 12))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    rows = rng.normal(size=(30, 12))
    np.testing.assert_allclose(
        compute_sparse_codes(atoms, rows, 4), orthogonal_mp(atoms.T, rows.T, n_nonzero_coefs=4).T, atol=1e-6
    )
    codes = rng.normal(size=(1200, 16)) * (rng.random((1200, 16)).argsort(axis=1) < 2)
    result = reduce_unscaled(codes @ atoms, "dictionary", dims=16, atoms_a_row=2)
    assert (np.abs(atoms @ result._model["atoms"].T).max(axis=1) > 0.98).mean() > 0.8
    assert np.count_nonzero(result.coordinates, axis=1).max() == 2


@pytest.mark.parametrize(("layers", "rectified"), [(1, True), (3, False), (2, True)])
def test_the_networks_gradients_match_finite_differences(layers, rectified):
    rng = np.random.default_rng(layers)
    halves = [("encoder", np.zeros((4, 3))), ("decoder", np.zeros((3, 4)))]
    weights = {
        name: rng.normal(size=array.shape)
        for half in halves
        for name, array in network.initialise_weights(*half, layers, 5, rng).items()
    }
    noisy, clean = rng.normal(size=(2, 7, 4))

    def compute_loss(weights):
        code = network.run_forward_pass(weights, "encoder", noisy)[0]
        code = np.maximum(code, 0) if rectified else code
        error = np.square(network.run_forward_pass(weights, "decoder", code)[0] - clean).sum() / 2
        return (error + 0.3 * rectified * code.sum()) / 7

    for name, gradient in network.compute_gradients(weights, noisy, clean, rectified, 0.3).items():
        perturbation = 1e-6 * rng.normal(size=gradient.shape)
        up, down = (compute_loss(weights | {name: weights[name] + sign * perturbation}) for sign in (1, -1))
        assert (up - down) / 2 == pytest.approx((gradient * perturbation).sum(), rel=1e-4)


def test_the_autoencoder_follows_a_curve_that_pca_cannot_and_removes_noise():
    rng = np.random.default_rng(0)
    angle = rng.uniform(0, 4, 800)
    clean = np.column_stack([np.cos(angle), np.sin(angle), angle / 3, np.cos(2 * angle) / 2])
    noisy = clean + rng.normal(0, 0.1, clean.shape)
    result = reduce_unscaled(noisy, "autoencoder", dims=1, noise=0.1, steps=800)
    assert result._fit["loss"] < result._fit["pca_loss"] / 3
    assert np.square(result.denoised().to_numpy() - clean).mean() < 0.6 * np.square(noisy - clean).mean()


def test_sparsity_leaves_fewer_coordinates_in_use():
    dense, sparse = (
        reduce_unscaled(WINE, "autoencoder", dims=30, layers=1, sparsity=sparsity, steps=400)
        for sparsity in (0, 0.5)
    )
    assert np.count_nonzero(sparse.coordinates) < np.count_nonzero(dense.coordinates) / 2


def test_rows_drawn_from_the_boltzmann_machine_keep_the_means_and_correlations():
    drawn = reduce_unscaled(WINE, "rbm", dims=16, steps=1000).sample(2000).to_numpy()
    assert np.abs(drawn.mean(axis=0)).max() < 0.35
    assert np.abs(drawn.std(axis=0) - 1).max() < 0.35
    assert np.abs(np.corrcoef(drawn.T) - np.corrcoef(WINE.T)).mean() < 0.12
    assert cdist(drawn, WINE).min() > 0


def test_tsne_affinities_match_scikit_learn():
    from scipy import sparse
    from sklearn.manifold._t_sne import _joint_probabilities_nn

    neighbour_indices = cdist(WINE, WINE).argsort(axis=1)[:, 1:31].astype(np.int32)
    distances = np.take_along_axis(cdist(WINE, WINE), neighbour_indices, axis=1)
    squares = sparse.csr_matrix((distances.ravel() ** 2, neighbour_indices.flatten(), np.arange(179) * 30))
    expected = _joint_probabilities_nn(squares, 10, 0).toarray()
    np.testing.assert_allclose(
        compute_joint_probabilities(neighbour_indices, distances, 10).toarray(), expected, atol=1e-6
    )


@pytest.mark.parametrize("dims", [2, 3])
def test_the_tsne_gradient_is_close_to_the_exact_one(dims):
    rng = np.random.default_rng(dims)
    coordinates = (rng.normal(0, 4, (1300, dims)) + rng.integers(0, 3, (1300, dims)) * 25).astype(np.float32)
    joint_probabilities = compute_joint_probabilities(
        rng.integers(0, 1300, (1300, 9), np.int32), np.sort(rng.random((1300, 9))), 3
    )
    kernel = (1 - np.eye(1300)) / (1 + cdist(coordinates, coordinates, "sqeuclidean"))
    barnes_hut = BarnesHutGradient(joint_probabilities, coordinates)
    barnes_hut.rebuild_tree(coordinates)
    for exaggeration in (0, 4):
        strength = (exaggeration * joint_probabilities.toarray() - kernel / kernel.sum()) * kernel
        exact = strength.sum(axis=1)[:, None] * coordinates - strength @ coordinates
        assert np.linalg.norm(
            barnes_hut.compute_gradient(coordinates, exaggeration) - exact
        ) < 0.03 * np.linalg.norm(exact)


def test_tsne_is_as_trustworthy_as_scikit_learns():
    expected = manifold.trustworthiness(DIGITS, manifold.TSNE(random_state=0).fit_transform(DIGITS))
    assert manifold.trustworthiness(DIGITS, reduce_unscaled(DIGITS, "tsne").coordinates) > expected - 0.005


@pytest.mark.parametrize("columns", [5, 120])
def test_a_new_min_dist_size_or_seed_searches_no_neighbours(monkeypatch, columns):
    monkeypatch.setattr("coterie.methods.reduction.umap.UMAP.max_landmarks", 30)
    searches, search = [], neighbours._search_exact
    monkeypatch.setattr(neighbours, "_search_exact", lambda *call: searches.append(call) or search(*call))
    values = np.random.default_rng(7).normal(size=(150, columns))
    first = reduce_unscaled(values, "umap").coordinates
    assert len(searches) == 2
    for change in ({"min_dist": 0.6}, {"dims": 3}, {"seed": 1}):
        assert not np.allclose(reduce_unscaled(values, "umap", **change).coordinates[:, :2], first)
    assert len(searches) == 2


def test_umap_uses_the_graph_that_a_clustering_built(monkeypatch):
    values = np.random.default_rng(8).normal(size=(40, 3))
    coterie.cluster(values, "hdbscan", scale="none")
    monkeypatch.setattr(neighbours, "_search_exact", None)
    assert np.isfinite(reduce_unscaled(values, "umap").coordinates).all()
