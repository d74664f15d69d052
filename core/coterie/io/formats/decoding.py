"""Decoding of text files to UTF-8, and rejection of files that are not tables."""

import codecs
import re

import chardet

from coterie.io.limits import MAX_BYTES
from coterie.io.options import FORMAT_NAMES
from coterie.io.values.words import quote_cell
from coterie.messages import InputError, Notice

_NON_TABLE_SIGNATURES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\x00|MM\x00\*": "a picture",
    rb"%PDF-": "a PDF document",
    rb"\x80[\x02-\x05][\x95c}\]]": "a Python pickle, which could run code",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml)": "a web page or an XML document",
    rb"version https://git-lfs": "a Git LFS pointer to a file that was never fetched",
}
_UNICODE_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_NON_ASCII_WORD = re.compile(rb"[A-Za-z0-9]{0,30}+[\x80-\xff][A-Za-z0-9\x80-\xff]*")


def reject_non_table(name: str, content: bytes) -> None:
    """Raise an InputError if `content` starts with the signature of a file type that holds no table."""
    for signature, file_type in _NON_TABLE_SIGNATURES.items():
        if re.match(signature, content[:256], re.DOTALL):
            raise InputError(
                f"{name} is {file_type}, not a table. Save the data as CSV or xlsx.", "not-a-table"
            )


def convert_to_utf8(
    name: str, content: bytes, encoding: str | None, stored_encoding: str | None = None
) -> tuple[bytes, str]:
    """Return the text in UTF-8 without a byte-order mark, and its original encoding.

    `stored_encoding` is that of the file on which an analysis was fitted. If it is a code page, it is the
    only candidate besides Unicode.
    """
    if encoding is None and b"\0" not in content[:8] and content.isascii():
        _check_is_text(name, content)
        return content, "utf-8"
    code_page = stored_encoding if stored_encoding and not stored_encoding.startswith("utf") else None
    encoding = (
        encoding
        or chardet.detect(
            content,
            max_bytes=MAX_BYTES,
            # The legacy ISO, Mac and DOS code pages would win on some Western European files.
            encoding_era=chardet.EncodingEra.ALL if code_page else chardet.EncodingEra.MODERN_WEB,
            include_encodings=[*_UNICODE_ENCODINGS, code_page] if code_page else None,
            # Big5 wins on a Western file with 2 to 15 accented letters: the "ôt" of "Côte" is one of its
            # characters.
            exclude_encodings=None if code_page else ["big5hkscs"],
            no_match_encoding=code_page or "cp1252",
            prefer_superset=True,
        )["encoding"]
    )
    if encoding is None:
        raise _make_binary_error(name)
    try:
        content = content.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.", "encoding") from None
    except UnicodeError as error:
        _check_is_text(name, content)
        line_number = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"Line {line_number:,} of {name} is not {encoding} text. Set the file's encoding.", "encoding"
        ) from None
    _check_is_text(name, content)
    return content, encoding.lower()


def describe_encoding(name: str, utf8_content: bytes, encoding: str) -> Notice:
    """Return the notice for a detected code page, with a decoded word by which to verify it."""
    example = ""
    if character := re.search(rb"[\x80-\xff]", utf8_content):
        word = _NON_ASCII_WORD.findall(utf8_content, max(character.start() - 30, 0), character.end() + 200)[0]
        example = f", which gives {quote_cell(word.decode(errors='ignore'))}"
    return Notice(
        f"{name} does not say how its letters are stored, so it was read as {encoding}{example}. "
        "If that looks wrong, choose its encoding, or save it as UTF-8.",
        "encoding-guessed",
    )


def _check_is_text(name: str, content: bytes) -> None:
    head = content[:4096]
    if len(re.findall(rb"[\x01-\x08\x0e-\x19]", head)) > len(head) / 50 or head.count(0) > len(head) / 2:
        raise _make_binary_error(name)


def _make_binary_error(name: str) -> InputError:
    return InputError(
        f"{name} is not text, or not in a common encoding. Coterie reads {FORMAT_NAMES}.",
        "not-a-table",
    )
