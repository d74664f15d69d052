import shutil
import socket

import numpy as np
import pytest

import coterie
from coterie.features.embedding import model_store
from coterie.features.embedding.models import load_model

ABSENT_MODEL = "nobody/no-model"


@pytest.fixture
def texts(build_tickets):
    return build_tickets(delivery=30, billing=30)["text"].tolist()


@pytest.fixture
def failing_hub(monkeypatch):
    attempts = []

    def fail_request(*arguments, **_):
        attempts.append(arguments)
        raise OverflowError

    monkeypatch.setattr("huggingface_hub.model_info", fail_request)
    return attempts


@pytest.fixture
def model_directory(small_text_model, tmp_path, monkeypatch):
    monkeypatch.setattr(model_store, "_get_copies_directory", lambda: tmp_path / "copies")
    return shutil.copytree(model_store.require_model(small_text_model), tmp_path / "mine")


def test_cached_model_is_loaded_without_a_connection(small_text_model, texts, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("A connection was opened."))
    load_model.cache_clear()
    assert coterie.topics(texts, model=small_text_model.partition("@")[0]).model == small_text_model


def test_failed_download_is_retried_and_then_named(failing_hub, texts):
    with pytest.raises(coterie.InputError, match=r"could not be downloaded \(OverflowError\)"):
        coterie.topics(texts, model=ABSENT_MODEL)
    assert len(failing_hub) == model_store.DOWNLOAD_ATTEMPTS


def test_unavailable_default_model_falls_back_to_words(failing_hub, texts, monkeypatch):
    monkeypatch.setenv("COTERIE_TEXT_MODEL", ABSENT_MODEL)
    with pytest.warns(UserWarning, match="words alone"):
        assert coterie.topics(texts).model == "words"


def test_local_model_is_pinned_by_content_and_outlives_its_directory(
    model_directory, small_text_model, texts
):
    result = coterie.topics(texts, model=model_directory)
    assert str(model_directory.parent) not in str(result.recipe)
    shutil.rmtree(model_directory)
    load_model.cache_clear()
    expected = coterie.topics(texts, model=small_text_model).labels
    assert np.array_equal(coterie.topics(texts, model=result.model).labels, expected)


def test_damaged_or_pickled_model_is_refused(model_directory, texts):
    weights = model_directory / "model.safetensors"
    weights.write_bytes(b"not tensors")
    with pytest.raises(coterie.InputError, match="damaged"):
        coterie.topics(texts, model=model_directory)
    weights.rename(model_directory / "pytorch_model.bin")
    with pytest.raises(coterie.InputError, match="no model that Coterie runs"):
        coterie.topics(texts, model=model_directory)


def test_sentence_encoder_ranks_by_meaning_whatever_the_batch():
    model = load_model(model_store.acquire_model("Xenova/all-MiniLM-L6-v2"))
    texts = ["My parcel never came.", "The package did not arrive.", "I like onion soup. " * 20]
    vectors = model.embed_texts(texts, np.zeros(0))
    assert np.array_equal(vectors[:1], model.embed_texts(texts[:1], np.zeros(0)))
    similarity = np.corrcoef(vectors)[0]
    assert similarity[1] > 0.5 > similarity[2]
