"""The parameters of `coterie.topics`. `--help` imports this, so it must not load pandas."""

from coterie.api.parameters import Param, Parameters
from coterie.features.embedding.model_store import DEFAULT_MODEL, NO_MODEL
from coterie.methods.topics.communities import TopicCommunities, get_topic_methods
from coterie.tables.reshaping.base import NamesParam, declare_column_param

TEXT = declare_column_param(
    "text",
    "Text",
    "The columns of text. Default: the one with the most.",
    "text",
    "id",
    "category",
    multiple=True,
)
MODEL = Param(
    "model",
    "Model",
    str,
    None,
    f'A model by its name on the Hugging Face hub or by directory, or "{NO_MODEL}" for none. Default: '
    f"{DEFAULT_MODEL}.",
)
LEVEL = Param(
    "level",
    "Level",
    str,
    "main",
    "Broader themes, or the finer topics inside these.",
    choices=("coarse", "main", "fine"),
)
DATE = declare_column_param("date", "Date", "The time axis. Default: the first column of dates.", "date")
PERIOD = Param(
    "period",
    "Period",
    str,
    None,
    "The unit of the time axis.",
    choices=("day", "week", "month", "quarter", "year"),
)
STOP_WORDS = NamesParam(
    "stop_words", "Words to keep out of names", str, None, "Words that no name may hold.", multiple=True
)

DESCRIPTION_PARAMS = (DATE, PERIOD, STOP_WORDS)
"""Those that change no text's topic."""
PARAMETERS = Parameters(
    {"topics": (TEXT, MODEL, LEVEL, *DESCRIPTION_PARAMS)},
    get_topic_methods,
    TopicCommunities.id,
    prepares_features=False,
)
