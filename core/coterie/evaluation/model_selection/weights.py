"""The weight of each criterion. `python -m benchmarks choice.leave_one_out` fits them again."""

type Weights = dict[str, float]

LOW_DIMENSIONAL: Weights = {
    "density_gap": 10.0,
    "consensus": 5.0,
    "detail": 2.7,
    "evenness": 7.7,
    "compact_detail": 8.2,
}
HIGH_DIMENSIONAL: Weights = {
    "density_gap": 5.3,
    "evenness": 4.5,
    "support": 6.3,
    "best_support": 5.9,
    "modularity": 4.9,
    "likelihood": 1.4,
    "separation": 2.5,
    "silhouette": 3.0,
    "beyond_halves": 2.2,
    "compact_detail": 7.0,
    "parsimony": 0.88,
}
