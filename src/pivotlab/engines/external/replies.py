"""Telling a language model's translation from a refusal or from chat about the translation."""

import regex

from pivotlab.core.varieties import language_name, script_of
from pivotlab.engines.external.requesting import Failure

_THOUGHT = regex.compile(r"(?s)\A.*</think>")
_QUOTED = regex.compile(r'["“„«「`]+\s*([^"“”„«»「」`]*?)\s*["”“»」`]+')
_REFUSAL = regex.compile(
    r"(?i)\bas an AI\b|\bI(?: am|['’]m)? (?:can['’]?not|can['’]t|unable|not able|won['’]t|will not)"
    r"[^.]{0,40}\b(?:translat|assist with|help with (?:that|this)|fulfil|comply|provide that)"
)
# Words for translating, in the languages in which models most often comment on it.
_ABOUT = regex.compile(r"(?i)translat|übersetz|tradu[cisztç]|vertal|перевод|翻[译譯訳]|번역")
_PREFACE = regex.compile(r"(?i)(?:sure|certainly|of course|okay|here(?: is|['’]s))\b[^:]{0,80}:")
_DENSE = regex.compile(r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}\p{Ethiopic}]")
_LETTERS = {
    "Hans": "Han",
    "Hant": "Han",
    "Jpan": r"Han}\p{Hira}\p{Kana",
}  # scripts that Unicode lacks
_LONGEST, _SLACK = (
    2.5,
    30,
)  # a translation has at most this many times its source's letters, and more


def checked(reply: str, text: str, target: str) -> str | Failure:
    """Return the translation of `text` that a reply holds, or say why it holds none."""
    reply = _THOUGHT.sub("", reply).strip()
    if (quoted := _QUOTED.fullmatch(reply)) and text[0] not in "\"'“„«「`":
        reply = quoted[1]
    if not reply:
        return Failure("was empty")
    if reply == text:  # a name, perhaps; copies are counted for all engines alike
        return reply
    if _REFUSAL.search(reply) and not _ABOUT.search(text):
        return Failure("was a refusal")
    if _is_chatty(reply, text, target):
        return Failure("held more than the translation")
    if len(text.split()) > 2 and not _has_script(reply, script_of(target)):
        return Failure("was in another script")
    return reply


def _is_chatty(reply: str, text: str, target: str) -> bool:
    def added(marks: str) -> bool:
        return any(x in reply for x in marks) and not any(x in text for x in marks)

    if "\n" in reply or (len(text) > 15 and text in reply):
        return True
    if len(reply) > _LONGEST * (len(text) + 2 * len(_DENSE.findall(text))) + _SLACK:
        return True
    if added(":：") and (_PREFACE.match(reply) or reply.startswith(f"{language_name(target)}:")):
        return True
    remarks = added(":：") or added("(（") or added('"“„«')
    return remarks and bool(_ABOUT.search(reply)) and not _ABOUT.search(text)


def _has_script(text: str, script: str) -> bool:
    try:
        return bool(regex.search(rf"[\p{{{_LETTERS.get(script, script)}}}]", text))
    except regex.error:  # the script is not known
        return True
