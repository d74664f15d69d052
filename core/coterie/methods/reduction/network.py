"""The autoencoder's network and its gradients.

The encoder and the decoder are each a linear map plus, with more than one layer, a parallel ReLU network. The
network's last layer starts at zero, so training starts from the linear solution and learns its residual.
Weights are arrays named "<half> <layer>" and "<half> <layer> bias"; layer 0 is the linear map.
"""

from itertools import pairwise

import numpy as np

from coterie.arrays import Floats, State

Weights = dict[str, Floats]

# Adam's usual constants (Kingma and Ba 2015).
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8


def initialise_weights(
    half: str, linear: Floats, layers: int, width: int, rng: np.random.Generator
) -> Weights:
    inputs, outputs = linear.shape
    matrices = [linear]
    if layers > 1:
        sizes = [inputs, *[width] * (layers - 1)]
        matrices += [rng.normal(0, (2 / shape[0]) ** 0.5, shape) for shape in pairwise(sizes)]
        matrices.append(np.zeros((width, outputs)))
    weights: Weights = {}
    for layer, matrix in enumerate(matrices):
        weights[f"{half} {layer}"] = matrix.astype(np.float32)
        # Hidden units with zero bias would all have their kink at the origin, and start nearly alike.
        bias_scale = 0.5 if 0 < layer < len(matrices) - 1 else 0
        weights[f"{half} {layer} bias"] = (bias_scale * rng.standard_normal(int(matrix.shape[1]))).astype(
            np.float32
        )
    return weights


def run_forward_pass(weights: State, half: str, values: Floats) -> tuple[Floats, list[Floats]]:
    """Return the output of `half` ("encoder" or "decoder"), and the input of each of its layers."""
    result = values @ weights[f"{half} 0"] + weights[f"{half} 0 bias"]
    inputs: list[Floats] = []
    while (name := f"{half} {len(inputs) + 1}") in weights:
        inputs.append(np.maximum(values, 0) if inputs else values)
        values = inputs[-1] @ weights[name] + weights[f"{name} bias"]
    return (result + values if inputs else result), inputs


def compute_gradients(
    weights: Weights, noisy: Floats, clean: Floats, rectified: bool, sparsity: float
) -> Weights:
    """Return the gradients of the mean over rows of: half the squared error + `sparsity` x the code's sum."""
    code, encoder_inputs = run_forward_pass(weights, "encoder", noisy)
    code = np.maximum(code, 0) if rectified else code
    output, decoder_inputs = run_forward_pass(weights, "decoder", code)
    weight_gradients: Weights = {}
    gradient = _run_backward_pass(
        weights, "decoder", code, decoder_inputs, (output - clean) / len(clean), weight_gradients
    )
    if rectified:
        gradient = (gradient + sparsity / len(clean)) * (code > 0)
    _run_backward_pass(weights, "encoder", noisy, encoder_inputs, gradient, weight_gradients)
    return weight_gradients


def _run_backward_pass(
    weights: Weights, half: str, values: Floats, inputs: list[Floats], gradient: Floats, gradients: Weights
) -> Floats:
    """Fill `gradients`. For the decoder, return the gradient at its input; the encoder's is never needed."""
    gradients[f"{half} 0"], gradients[f"{half} 0 bias"] = values.T @ gradient, gradient.sum(axis=0)
    layer_gradient = gradient
    for layer in range(len(inputs), 0, -1):
        name, layer_input = f"{half} {layer}", inputs[layer - 1]
        gradients[name], gradients[f"{name} bias"] = (
            layer_input.T @ layer_gradient,
            layer_gradient.sum(axis=0),
        )
        if layer > 1:
            layer_gradient = (layer_gradient @ weights[name].T) * (layer_input > 0)
    if half == "encoder":
        return gradient
    return gradient @ weights["decoder 0"].T + (layer_gradient @ weights["decoder 1"].T if inputs else 0)


class Adam:
    """The Adam optimiser. `weights` are views of one flat array, which each step updates in place."""

    def __init__(self, initial_weights: Weights) -> None:
        self.flat = np.concatenate([array.ravel() for array in initial_weights.values()])
        parts = np.split(self.flat, np.cumsum([array.size for array in initial_weights.values()])[:-1])
        self.weights = {
            name: part.reshape(initial_weights[name].shape)
            for name, part in zip(initial_weights, parts, strict=True)
        }
        self._first_moment, self._second_moment = np.zeros_like(self.flat), np.zeros_like(self.flat)
        self._steps = 0

    def apply_gradients(self, gradients: Weights, learning_rate: float) -> None:
        gradient = np.concatenate([gradients[name].ravel() for name in self.weights])
        # Without this, the moments of an inactive unit decay into subnormal numbers, which are slow.
        gradient += EPSILON / 100
        self._steps += 1
        self._first_moment += (1 - BETA_1) * (gradient - self._first_moment)
        self._second_moment += (1 - BETA_2) * (gradient * gradient - self._second_moment)
        learning_rate *= (1 - BETA_2**self._steps) ** 0.5 / (1 - BETA_1**self._steps)
        self.flat -= learning_rate * self._first_moment / (np.sqrt(self._second_moment) + EPSILON)
