"""Untrusted text, made safe to print."""

from typing import TextIO

_BLANKS = str.maketrans("\t\n\r\xa0", "    ")
_ASCII = str.maketrans(
    {"µ": "u", "×": "x", "–": "-", "−": "-", "±": "+/-", "…": "...", "→": "->", "°": "", "≥": ">=", "≤": "<="}
)


def printable(text: str, encoding: str = "utf-8") -> str:
    """One line in this encoding, with terminal escapes and invisible characters spelled out."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text.translate(_BLANKS))
    if text.isascii() or encoding.lower().startswith("utf"):
        return text
    return text.translate(_ASCII).encode(encoding, "backslashreplace").decode(encoding)


def encoding_of(stream: TextIO) -> str:
    return stream.encoding or "utf-8"
