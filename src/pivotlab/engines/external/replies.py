"""The rule that decides whether a reply is a translation. Only translations are cached."""

from dataclasses import dataclass

import regex

from pivotlab.core.languages import SERBIAN
from pivotlab.core.varieties import language_name, script_of

# Part of every cached translation's key. Raise it when the rule turns out to have let through
# replies that are no translations, so that they are requested again.
RULE_VERSION = 2

# A language model's control tokens, such as <|eot_id|>, and those among them that end a reply.
_CONTROL = regex.compile(r"<[|｜][^<>\s]{1,40}[|｜]>|</s>|<eos>|<end_of_turn>|\[end of text\]")
_END = regex.compile(r"(?i)end|eo[mst]|return|/s")
_THOUGHT = regex.compile(r"(?s)\A.*</think>")
_QUOTED = regex.compile(r'["“„«「`]+\s*([^"“”„«»「」`]*?)\s*["”“»」`]+')
_REFUSAL = regex.compile(
    r"(?i)\bas an AI\b|\bI(?: am|['’]m)? (?:can['’]?not|can['’]t|unable|not able|won['’]t|will not)"
    r"[^.]{0,40}\b(?:translat|assist with|help with (?:that|this)|comply|provide that"
    r"|fulfill? (?:that|this|your|the) request)"
)
# Words for translating, in the languages in which models most often comment on it.
_ABOUT = regex.compile(r"(?i)translat|übersetz|tradu[cisztç]|vertal|перевод|翻[译譯訳]|번역")
_PREFACE = regex.compile(r"(?i)(?:sure|certainly|of course|okay|here(?: is|['’]s))\b[^:]{0,80}:")
# Scripts in which one letter says about as much as three Latin ones.
_DENSE = regex.compile(r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}\p{Ethiopic}]")
# The letters of those scripts for which Unicode has no property of the same name.
_LETTERS = {"Hans": r"\p{Han}", "Hant": r"\p{Han}", "Jpan": r"[\p{Han}\p{Hira}\p{Kana}]"}
# A translation has at most _LONGEST times its source's letters, plus _SLACK.
_LONGEST = 2.5
_SLACK = 30


@dataclass(frozen=True)
class Failure:
    """Why a reply is no translation."""

    reason: str  # completes "The reply ...", as in "was empty"


def translation_in(reply: str, text: str) -> str | Failure:
    """Return the translation of `text` in any engine's reply, as one line without an end token."""
    for token in _CONTROL.finditer(reply):
        if token[0] in text:
            continue
        if not _END.search(token[0]):
            return Failure(f"held the control token {token[0]}")
        reply = reply[: token.start()]
        break
    return " ".join(reply.split()) or Failure("was empty")


def translation_in_chat(reply: str, text: str, target: str) -> str | Failure:
    """Return the translation in a language model's reply, which may also reason or comment."""
    reply = _THOUGHT.sub("", reply).strip()
    found = translation_in(reply, text)
    if isinstance(found, Failure):
        return found
    quoted = _QUOTED.fullmatch(found)
    if quoted and text[0] not in "\"'“„«「`":
        found = quoted[1]
    if not found:
        return Failure("was empty")
    if found == text:  # a name, perhaps; copies are counted for all engines alike
        return found
    has_several_lines = "\n" in _CONTROL.split(reply)[0].strip()
    if has_several_lines or reply.startswith("<think>") or _is_chatty(found, text, target):
        return Failure("held more than the translation")
    if len(text.split()) > 2 and not _has_script(found, target):
        return Failure("was in another script")
    return found


def sounds_like_refusal(reply: str) -> bool:
    """Say whether a reply is worded as models word a refusal, which they do in English."""
    return bool(_REFUSAL.search(reply))


def _is_chatty(reply: str, text: str, target: str) -> bool:
    """Say whether a reply has a preface, a remark or the text itself besides the translation."""

    def added(marks: str) -> bool:
        return any(mark in reply for mark in marks) and not any(mark in text for mark in marks)

    if len(text) > 15 and text in reply:
        return True
    if len(reply) > _LONGEST * (len(text) + 2 * len(_DENSE.findall(text))) + _SLACK:
        return True
    if added(":：") and (_PREFACE.match(reply) or reply.startswith(f"{language_name(target)}:")):
        return True
    remarks = added(":：") or added("(（") or added('"“„«')
    return remarks and bool(_ABOUT.search(reply)) and not _ABOUT.search(text)


def _has_script(text: str, language: str) -> bool:
    script = script_of(language)
    letters = _LETTERS.get(script, rf"\p{{{script}}}")
    if language == SERBIAN:  # which is written in both, unless its tag names one
        letters = r"[\p{Cyrillic}\p{Latin}]"
    try:
        return bool(regex.search(letters, text))
    except regex.error:  # the script is not known
        return True
