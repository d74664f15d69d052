"""PCA reconstruction error (Shyu and others 2003)."""

from coterie.methods.anomaly.reconstruction import Reconstruction
from coterie.methods.reduction.pca import PCA


class PCAError(Reconstruction):
    id = "pca"
    title = "PCA reconstruction"
    summary = "Rows that break the straight-line relations between columns."
    position = 80
    reducer = PCA()
