"""Autoencoder reconstruction error (Hawkins, He, Williams and Baxter 2002)."""

from coterie.methods.anomaly.reconstruction import DIMS, Reconstruction
from coterie.methods.reduction.autoencoder import Autoencoder


class AutoencoderError(Reconstruction):
    id = "autoencoder"
    title = "Autoencoder reconstruction"
    summary = "Rows that a small neural network cannot rebuild. It follows curved relations too."
    position = 90
    reducer = Autoencoder()
    params = (DIMS, *(param for param in Autoencoder.params if param.name in ("layers", "width", "steps")))
    is_fast = False
