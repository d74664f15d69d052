"""Running a text model from its files: static token vectors, or a sentence encoder in ONNX."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from coterie.arrays import Floats
from coterie.engine.threads import parallel_map
from coterie.features.embedding.model_store import STATIC_FILE, TOKENIZER_FILE, find_weights, require_model
from coterie.io.extras import require_extra
from coterie.messages import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_STATIC_TOKENS, MAX_ENCODER_TOKENS = 512, 256


class StaticModel:
    """A text's vector is a weighted sum of its tokens' vectors (Model2Vec)."""

    def __init__(self, tokenizer: Any, path: Path) -> None:
        from safetensors.numpy import load_file

        tensors = load_file(path)
        vectors = tensors["embeddings"].astype(np.float32, copy=False)
        vectors = vectors[tensors["mapping"]] if "mapping" in tensors else vectors
        self.vectors = (
            vectors * tensors["weights"][:, None].astype(np.float32) if "weights" in tensors else vectors
        )
        self.tokenizer = tokenizer

    def count_frequencies(self, texts: Sequence[str]) -> Floats:
        """Return the share of `texts` that hold each token, smoothed."""
        counts = np.bincount(self._count_tokens(texts).indices, minlength=len(self.vectors))
        return ((1 + counts) / (2 + len(texts))).astype(np.float32)

    def embed_texts(self, texts: Sequence[str], frequencies: Floats) -> Floats:
        counts = self._count_tokens(texts)
        # Tokens that this corpus uses everywhere, and repeats within a text, tell little.
        counts.data = (1 + np.log(counts.data)) * np.sqrt(-np.log(frequencies[counts.indices]))
        return counts @ self.vectors

    def _count_tokens(self, texts: Sequence[str]) -> csr_array:
        from scipy.sparse import csr_array
        from tokenizers import Truncation

        options = {"add_special_tokens": False, "padding": None, "truncation": Truncation(MAX_STATIC_TOKENS)}
        ids = [np.array(encoding.ids, np.int32) for encoding in self.tokenizer.encode_batch(texts, **options)]
        offsets = np.cumsum([0, *map(len, ids)])
        counts = csr_array(
            (np.ones(offsets[-1], np.float32), np.concatenate(ids), offsets), (len(ids), len(self.vectors))
        )
        counts.check_format()
        counts.sum_duplicates()
        return counts


class EncoderModel:
    """A text's vector is the mean of the encoder's outputs for its tokens."""

    def __init__(self, tokenizer: Any, path: Path) -> None:
        require_extra("onnx", "A sentence encoder", "onnxruntime")
        import onnxruntime as runtime

        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        # Loaded from bytes, a model cannot refer to other files.
        self.session = runtime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
        self.tokenizer = tokenizer

    def count_frequencies(self, texts: Sequence[str]) -> Floats:
        return np.zeros(0, np.float32)

    def embed_texts(self, texts: Sequence[str], frequencies: Floats) -> Floats:
        from tokenizers import Truncation

        names = [entry.name for entry in self.session.get_inputs()]

        def embed_text(encoding: Any) -> Floats:
            ids = np.array([encoding.ids], np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            output = self.session.run(None, {name: inputs[name] for name in names})[0][0]
            return output.mean(axis=0) if output.ndim > 1 else output

        # A quantised model scales by its whole input, so in a batch a text's vector would depend on the
        # others.
        encodings = self.tokenizer.encode_batch(
            texts, padding=None, truncation=Truncation(MAX_ENCODER_TOKENS)
        )
        return np.array(parallel_map(embed_text, encodings), np.float32)


@lru_cache(1)
def load_model(pin: str) -> StaticModel | EncoderModel:
    """Return the model from this machine's cache. Nothing in its files is unpickled or run as Python."""
    from tokenizers import Tokenizer

    directory = require_model(pin)
    weights = find_weights(directory) or directory
    try:
        tokenizer = Tokenizer.from_file(str(directory / TOKENIZER_FILE)).compile()
        model = (StaticModel if weights.name == STATIC_FILE else EncoderModel)(tokenizer, weights)
        model.embed_texts(["test"], model.count_frequencies(["test"]))
    except InputError:
        raise
    # These libraries raise plain exceptions.
    except Exception as error:
        raise InputError(
            f"The files of {pin} are damaged, or are no text model.", "model-unsupported"
        ) from error
    return model
