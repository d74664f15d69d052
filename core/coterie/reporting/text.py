"""Users' text in XML formats."""

import re

_ILLEGAL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def replace_control_characters(text: str) -> str:
    """Replace each character that XML cannot hold with U+FFFD, and any line ending with a line feed."""
    return _ILLEGAL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", re.sub("\r\n?", "\n", text))
