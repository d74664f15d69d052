"""Month names and their abbreviations in English, German, French, Spanish, Portuguese, Italian, Dutch and
the Scandinavian languages. No word means different months in two of them."""

_ENGLISH = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_OTHERS = (
    "januar jänner jän janvier janv enero ene janeiro gennaio gen januari",
    "februar février fevrier févr fevr fév fev febrero fevereiro febbraio februari",
    "märz maerz mär mrz mars marzo março marco maart mrt marts",
    "avril avr abril abr aprile",
    "mai mayo maio maggio mag mei maj",
    "juni juin junio junho giugno giu",
    "juli juillet juil julio julho luglio lug",
    "août aout agosto ago augustus augusti",
    "sept septembre septiembre setiembre setembro settembre set",
    "oktober okt octobre octubre outubro out ottobre ott",
    "novembre noviembre novembro",
    "dezember dez décembre decembre déc diciembre dic dezembro dicembre desember des",
)

MONTHS = {
    word: number
    for number, (english, others) in enumerate(zip(_ENGLISH, _OTHERS, strict=True), 1)
    for word in (english, english[:3], *others.split())
}
"""Each month's number, by its names in lower case."""
MONTH_PATTERN = f"(?:{'|'.join(sorted(MONTHS, key=len, reverse=True))})"
"""A pattern for any of them."""
HOMONYMS = frozenset(("gen", "mag", "ago", "set", "out", "des"))
"""Short forms that are common words too."""
