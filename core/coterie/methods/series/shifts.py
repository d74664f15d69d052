"""The shape-based distance: one minus the maximum normalised cross-correlation of two series."""

import numpy as np
import scipy

from coterie.arrays import Floats, Ints
from coterie.engine.threads import map_chunks
from coterie.methods.series.prepare import standardise_rows

# Correlations are computed in chunks of about this many elements, which fit in the CPU cache.
CHUNK_ELEMENTS = 400_000


class CrossCorrelator:
    """Series whose Fourier transforms are computed once, for cross-correlation with any others."""

    def __init__(self, values: Floats) -> None:
        self.step_count = values.shape[1]
        self.fft_length = scipy.fft.next_fast_len(2 * self.step_count - 1, real=True)
        self.unit_vectors = (standardise_rows(values) / self.step_count**0.5).astype(np.float32)
        self.spectra = scipy.fft.rfft(self.unit_vectors, self.fft_length)

    def compute_distances(self, centres: Floats) -> tuple[Floats, Ints]:
        """Return the distance of each series from each centre, and the shift that minimises it."""
        centre_spectra = CrossCorrelator(centres).spectra.conj()
        distances = np.empty((len(self.unit_vectors), len(centre_spectra)))
        shifts = np.empty(distances.shape, np.intp)

        def correlate_chunk(start: int, stop: int) -> None:
            correlations = scipy.fft.irfft(
                self.spectra[start:stop, None] * centre_spectra, self.fft_length, overwrite_x=True
            )
            best = shifts[start:stop] = correlations.argmax(axis=2)
            distances[start:stop] = 1 - np.take_along_axis(correlations, best[..., None], 2)[..., 0]

        map_chunks(
            correlate_chunk,
            len(self.unit_vectors),
            max(1, CHUNK_ELEMENTS // (self.fft_length * len(centre_spectra))),
        )
        return distances.clip(0), np.where(shifts < self.step_count, shifts, shifts - self.fft_length)


def shift_rows(values: Floats, shifts: Ints, fill_value: float) -> Floats:
    """Return each row shifted left by its entry in `shifts`, padded with `fill_value`."""
    step_count = values.shape[1]
    padded = np.pad(values, ((0, 0), (step_count, step_count)), constant_values=fill_value)
    windows = np.lib.stride_tricks.sliding_window_view(padded, step_count, axis=1)
    return windows[np.arange(len(values)), step_count + np.clip(shifts, -step_count, step_count)]
