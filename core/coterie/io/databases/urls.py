"""Recognising database URLs, and keeping their secrets out of messages. Imports no large library."""

import re
from urllib.parse import quote, quote_plus, unquote, unquote_plus

URL_VARIABLE = "COTERIE_DATABASE_URL"
"""The environment variable from which an exported script reads the URL."""

_DATABASE_URL = re.compile(
    r"\s*(jdbc:)?(postgres(ql)?|sqlite|duckdb|mysql|mariadb|mssql|oracle|\w+\+\w+)://"
    r"|\s*\w{2,}://[^/]*:.*@"
    r"|.*[?&; ](password|pwd)=",
    re.IGNORECASE | re.DOTALL,
)
_SECRET_PATTERNS = (r"://[^:/]*:(.*)@", r"(?:pass\w*|pwd|secret|token)=([^&]*)")


def is_database_url(text: str) -> bool:
    """Return whether `text` is a database URL, or another connection string with a password."""
    return bool(_DATABASE_URL.match(text))


def redact_secrets(message: str, url: str) -> str:
    """Return `message` without any password of `url`, whether percent-encoded or not."""
    secrets = {secret for pattern in _SECRET_PATTERNS for secret in re.findall(pattern, url, re.IGNORECASE)}
    secrets |= {decode(secret) for secret in secrets for decode in (unquote, unquote_plus)}
    secrets |= {encode(secret) for secret in secrets for encode in (quote, quote_plus)}
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        message = message.replace(secret, "***")
    return message
