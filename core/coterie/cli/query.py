"""`--query`, with which any command takes a database URL as its FILE."""

import argparse
from collections.abc import Sequence

from coterie.io.databases.urls import is_database_url
from coterie.messages import InputError

URL_PLACEHOLDER = "DATABASE_URL"


def add_query_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--query", metavar="SQL", help="Read the result of this SELECT. FILE is then a database URL."
    )


def extract_url(words: Sequence[str]) -> tuple[list[str], str | None]:
    """Return `words` with a placeholder for each database URL, and the first URL.

    The parser and its error messages then never see a password.
    """
    # The query is no URL, even where it compares a column named password.
    is_url = [
        is_database_url(word) and "--query" not in (previous, word.partition("=")[0])
        for previous, word in zip(["", *words], words, strict=False)
    ]
    pairs = list(zip(words, is_url, strict=True))
    url = next((word for word, matches in pairs if matches), None)
    return [URL_PLACEHOLDER if matches else word for word, matches in pairs], url


def check_query(arguments: argparse.Namespace, url: str | None) -> None:
    has_query = getattr(arguments, "query", None) is not None
    if (has_query or url) and not (has_query and url and arguments.file == URL_PLACEHOLDER):
        raise InputError(
            "A database URL and --query go together, as in: coterie cluster sqlite:///shop.db --query "
            '"SELECT * FROM orders".',
            "usage",
        )


def load_query(arguments: argparse.Namespace, url: str) -> None:
    """Replace `arguments.file` with the query's result."""
    from coterie.api.query import query

    arguments.file = query(url, arguments.query)
