import pytest

from coterie.api.registry import get_specs
from coterie.features.embedding import model_store

PAGE = get_specs()["topics"].page.script


def click_button(app, label):
    next(button for button in app.button if button.label == label).click().run()


@pytest.fixture
def downloads(monkeypatch, small_text_model):
    """The requested downloads, of which the first round of attempts fails."""
    requests = []

    def download_model(*arguments):
        requests.append(arguments)
        if len(requests) <= model_store.DOWNLOAD_ATTEMPTS:
            raise OverflowError
        return small_text_model

    monkeypatch.setenv("COTERIE_TEXT_MODEL", "nobody/no-model")
    monkeypatch.setattr(model_store, "_download_model", download_model)
    return requests


def test_model_is_downloaded_only_on_request_and_can_be_retried(open_app, downloads, small_text_model):
    app, session = open_app("reviews")
    app.switch_page(PAGE).run()
    assert downloads == []
    click_button(app, "Download the model")
    assert "could not be downloaded" in app.error[0].value
    click_button(app, "Download the model")
    assert list(app.error) == []
    assert session.project.analyses["topics"].input["model"] == small_text_model


def test_name_survives_a_new_default_model(open_app, finish_jobs, small_text_model, monkeypatch):
    app, _ = open_app("reviews", PAGE)
    finish_jobs(app).text_input[-1].set_value("Mine").run()
    monkeypatch.setenv("COTERIE_TEXT_MODEL", small_text_model)
    assert finish_jobs(app.run()).text_input[-1].value == "Mine"
    assert "no language model" in " ".join(block.value for block in app.markdown)
