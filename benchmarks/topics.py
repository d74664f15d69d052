"""Topics on labelled corpora: quality, speed beside BERTopic's stages, and growth."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import coterie
from benchmarks.harness import (
    Rows,
    build_comparison_row,
    build_cost_row,
    measure_in_subprocess,
    measure_time,
    require_data_directory,
)
from coterie.features.embedding.model_store import DEFAULT_MODEL, NO_MODEL, acquire_model, require_model

ENCODER = "Xenova/all-MiniLM-L6-v2"
ENCODER_TOKENS, ENCODER_BATCH = 128, 32


def read_corpora(data_directory: Path | None) -> Iterator[tuple[str, pd.DataFrame]]:
    for path in sorted(require_data_directory(data_directory).glob("text/*.csv.gz")):
        yield path.name.partition(".")[0], pd.read_csv(path)


def measure_quality(data_directory: Path | None) -> Rows:
    scores = pd.DataFrame(
        {
            name: {
                title: adjusted_rand_score(
                    frame["label"], coterie.topics(frame[["text"]], model=model).labels
                )
                for title, model in (("Default model", DEFAULT_MODEL), ("Words alone", NO_MODEL))
            }
            for name, frame in read_corpora(data_directory)
        }
    )
    for name, column in scores.assign(Mean=scores.mean(axis=1)).items():
        yield {"Corpus": str(name), **{str(title): f"{score:.2f}" for title, score in column.items()}}


def run_bertopic_stages(path: Path) -> list[list[str]]:
    """Return each topic's top words from BERTopic's default stages, with its encoder in int8 ONNX."""
    import onnxruntime
    from hdbscan import HDBSCAN
    from sklearn.feature_extraction.text import CountVectorizer
    from tokenizers import Tokenizer, Truncation
    from umap import UMAP

    texts, directory = pd.read_csv(path)["text"], require_model(acquire_model(ENCODER))
    tokenizer = Tokenizer.from_file(str(directory / "tokenizer.json")).compile()
    session = onnxruntime.InferenceSession(directory / "onnx" / "model_quantized.onnx")
    encodings = tokenizer.encode_batch(texts.tolist(), padding=None, truncation=Truncation(ENCODER_TOKENS))
    order, vectors = np.argsort([len(encoding.ids) for encoding in encodings]), np.empty((len(texts), 384))
    for batch in np.array_split(order, len(order) // ENCODER_BATCH):
        ids = pd.DataFrame([encodings[index].ids for index in batch]).fillna(0).to_numpy(np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids}
        vectors[batch] = (session.run(None, inputs)[0] * np.sign(ids)[:, :, None]).sum(axis=1)
    reduced = UMAP(15, 5, "cosine", min_dist=0).fit_transform(vectors)
    labels, vectorizer = HDBSCAN(10).fit_predict(reduced), CountVectorizer()
    counts = vectorizer.fit_transform(texts.groupby(labels).agg(" ".join)).toarray()
    weights = counts * np.log(1 + counts.sum(axis=1).mean() / counts.sum(axis=0))
    return vectorizer.get_feature_names_out()[np.argsort(-weights)[:, :10]].tolist()


def measure_speed(data_directory: Path | None) -> Rows:
    with TemporaryDirectory() as directory:
        path, corpora = Path(directory, "texts.csv"), dict(read_corpora(data_directory))
        # Past 4,096 rows UMAP takes its approximate search, which this compiles.
        corpora["search_snippets"][["text"]].head(4200).to_csv(path, index=False)
        run_bertopic_stages(path)
        coterie.topics(path, model=DEFAULT_MODEL)
        for name in ("ag_news", "banking77"):
            corpora[name][["text"]].to_csv(path, index=False)
            own_time, _ = measure_time(lambda: coterie.topics(path, model=DEFAULT_MODEL).names)
            peer_time, _ = measure_time(partial(run_bertopic_stages, path))
            title = f"{len(corpora[name]):,} texts of {name}, from file to named topics"
            yield build_comparison_row(title, own_time, "BERTopic's stages", peer_time)


def measure_growth(data_directory: Path | None) -> Rows:
    words = (
        pd.concat(frame["text"] for _, frame in read_corpora(data_directory)).str.split().explode().dropna()
    )
    chunks = [" ".join(chunk) for chunk in words.to_numpy()[:1_200_000].reshape(-1, 12)]
    for count in (10_000, 100_000):
        texts = chunks[:: len(chunks) // count]
        yield build_cost_row(
            f"{len(texts):,} texts of 12 words",
            *measure_in_subprocess(
                lambda texts=texts: f"{coterie.topics(texts, model=DEFAULT_MODEL).k} topics",  # type: ignore[misc]
                lambda: coterie.topics(chunks[:100], model=DEFAULT_MODEL).k,
            ),
        )


CASES = {"quality": measure_quality, "speed": measure_speed, "growth": measure_growth}
