"""Worded answers to rating questions, such as "Strongly agree", as ordered codes."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pyarrow as pa

from coterie.arrays import Floats, Ints
from coterie.io.cells import to_text
from coterie.io.values.words import encode_words

_ANTONYMS = {
    "agree": "disagree",
    "satisfied": "dissatisfied",
    "likely": "unlikely",
    "important": "unimportant",
    "accurate": "inaccurate",
    "true": "untrue",
    "happy": "unhappy",
    "comfortable": "uncomfortable",
    "easy": "difficult",
    "positive": "negative",
    "approve": "disapprove",
    "support": "oppose",
}
_SIGNS = dict.fromkeys(_ANTONYMS, 1) | dict.fromkeys([*_ANTONYMS.values(), "unsatisfied", "false"], -1)
_STRENGTHS = {
    **dict.fromkeys(("slightly", "a little", "tend to", "mildly"), 1),
    **dict.fromkeys(("somewhat", "partly", "fairly", "rather"), 2),
    **dict.fromkeys(("moderately", "mostly"), 3),
    "": 4,
    **dict.fromkeys(("very", "strongly"), 5),
    **dict.fromkeys(("extremely", "completely", "totally", "definitely", "very strongly"), 6),
}
_NEUTRAL = re.compile(r"neutral|undecided|neither\b.*")
# Each lists its steps from low to high. An adjective may follow those of the last one.
_UNIPOLAR_SCALES = (
    (
        "never",
        "almost never|hardly ever|very rarely",
        "rarely|seldom",
        "occasionally",
        "sometimes|some of the time",
        "about half the time",
        "often|fairly often|frequently",
        "usually|most of the time",
        "very often|very frequently|almost always",
        "always|all of the time",
    ),
    ("not at all", "several days", "more than half the days", "nearly every day"),
    ("terrible|very poor|very bad", "poor|bad", "fair|average|neutral", "good", "very good", "excellent"),
    tuple(
        f"(?:{step})(?: \\w+)?"
        for step in (
            "not at all|not (?!very|so)\\w+",
            "not very|not so|slightly|a little",
            "somewhat",
            "moderately|fairly",
            "quite|quite a bit",
            "very|very much|a lot",
            "extremely|a great deal",
        )
    ),
)
_DECLINED = (
    r"(?:i )?(?:don t|dont|do not) know|(?:can t|cannot) say|not sure|unsure|no (?:opinion|answer|response)"
    r"|n a|na|not (?:applicable|answered|asked)|does not apply|refused|refusal|declined|skipped|missing"
    r"|(?:i )?prefer not to (?:say|answer)"
)
_NO_ANSWER = re.compile(rf"(?:-?\d+ )?(?:{_DECLINED})(?: (?:or )?(?:{_DECLINED}))?(?: \d+)?|")
_NUMBERED = re.compile(r"-?\d{1,3}(?: \D+)?")
_INTEGER = re.compile(r"-?\d{1,9}")
_LEADING_NUMBER = re.compile(r"[\s(\[]*(?P<minus>[-\u2212\u2013])?\+?(?P<digits>\d{1,9})(?:\.0+|,00?)?(?!\w)")
_MIN_RUN_LENGTH, _MIN_WIDE_CODE = 4, 20


def normalize_answer(text: str) -> str:
    """Return the lower-case words of `text`. A leading number keeps its minus sign, and 2.0 is 2."""
    number = []
    if match := _LEADING_NUMBER.match(text):
        number, text = [str(int(match["digits"]) * (-1 if match["minus"] else 1))], text[match.end() :]
    return " ".join([*number, *re.findall(r"[^\W_]+", text.casefold())])


def is_non_response_code(answer: str) -> bool:
    """Return whether the normalised `answer` is a bare number that customarily codes a missing value."""
    return bool(_INTEGER.fullmatch(answer)) and _is_reserved_code(int(answer))


def _is_reserved_code(code: int) -> bool:
    return code < 0 or code in (8, 9) or code >= _MIN_WIDE_CODE


def drop_detached_codes(codes: Mapping[str, int]) -> dict[str, int]:
    """Return `codes` without non-response codes, in any language, that are detached from the scale."""
    used = set(codes.values())
    low = high = 0 if 0 in used else 1
    while high + 1 in used:
        high += 1
    detached = used - set(range(low, high + 1))
    is_bipolar = min(used) == -high or {-1, 0} <= used
    if is_bipolar:
        detached -= set(range(-high, 0))
    if len(used - detached) < _MIN_RUN_LENGTH or not all(map(_is_reserved_code, detached)):
        return dict(codes)
    return {answer: code for answer, code in codes.items() if code not in detached}


def format_codes(codes: Mapping[str, int]) -> str:
    """Return each code with one of its answers, in ascending order."""
    answers = {code: answer for answer, code in codes.items()}
    return ", ".join(f"{code} = {answers[code]}" for code in sorted(answers))


def list_answers(spellings: Collection[str]) -> set[str]:
    """Return the normalised `spellings`, without those that decline to answer."""
    return {answer for answer in map(normalize_answer, spellings) if not _NO_ANSWER.fullmatch(answer)}


def find_answer_codes(answers: Collection[str]) -> dict[str, int] | None:
    """Return a code for each of the normalised `answers`, if they all belong to one ordered scale."""
    if all(map(_NUMBERED.fullmatch, answers)):
        return {answer: int(answer.split()[0]) for answer in answers}
    if scores := _score_bipolar(answers):
        return _rank_scores(scores)
    for steps in _UNIPOLAR_SCALES:
        scores = {
            answer: index
            for answer in answers
            for index, step in reversed(list(enumerate(steps)))
            if re.fullmatch(step, answer)
        }
        if len(scores) == len(answers):
            # A scale that ends in "always" starts with "never", even if nobody chose it.
            has_implied_start = "always" in scores and min(scores.values()) > 0
            return _rank_scores(scores | {"never": 0} if has_implied_start else scores)
    return None


def _score_bipolar(answers: Collection[str]) -> dict[str, int] | None:
    """Return signed scores, also for the opposite of each answer, which nobody may have given."""
    opposites, scores = _ANTONYMS | {word: other for other, word in _ANTONYMS.items()}, {}
    for answer in answers:
        words = answer.split()
        if _NEUTRAL.fullmatch(answer):
            scores[answer] = 0
            continue
        stem = next((word for word in words if word in _SIGNS), "")
        if not stem or (modifier := " ".join(word for word in words if word != stem)) not in _STRENGTHS:
            return None
        scores[answer] = _SIGNS[stem] * _STRENGTHS[modifier]
        if stem in opposites:
            scores[" ".join(opposites[stem] if word == stem else word for word in words)] = -scores[answer]
    has_negative = any(scores[answer] < 0 for answer in answers)
    return scores if has_negative or any("agree" in answer for answer in answers) else None


def _rank_scores(scores: Mapping[str, int]) -> dict[str, int]:
    ordered = sorted(set(scores.values()))
    return {answer: 1 + ordered.index(score) for answer, score in sorted(scores.items())}


def parse_answers(cells: pa.ChunkedArray, codes: Mapping[str, int]) -> tuple[Floats, Ints]:
    """Return each cell's code, and the rows whose answer has none. A cell may also hold the code itself."""
    words = encode_words(to_text(cells))
    answers = list(map(normalize_answer, words.dictionary.to_pylist()))
    known = {str(code): code for code in range(min(codes.values()), max(codes.values()) + 1)} | dict(codes)
    values = np.array([*(known.get(answer, np.nan) for answer in answers), np.nan], float)
    is_invalid = np.isnan(values) & [*(not _NO_ANSWER.fullmatch(answer) for answer in answers), False]
    indices = words.indices.fill_null(len(answers)).to_numpy()
    return values[indices], np.flatnonzero(is_invalid[indices])
