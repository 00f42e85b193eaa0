"""A caption such as "The cat is under the table." becomes a triple, or is refused with a reason."""

import re
import unicodedata

from pydantic import BaseModel

from core.spatial.relations import SPELLINGS, Triple

_ARTICLE = "(?:the|an?)"
_VERBS = {"contain": "contains", "do not contain": "does not contain"}
_VERB = "contains?|do(?:es)? not contain|consists? of|has as a part"
_CLAUSE = re.compile(rf"(?P<subject>.+?) (?:(?:is|are) (?P<rest>.+)|(?P<verbal>(?:{_VERB}) .+))")
_THERE_IS = re.compile(r"there (?:is|are) (?P<rest>.+)")
_KNOWN = "|".join(sorted([*SPELLINGS, *_VERBS], key=len, reverse=True))
_KNOWN_FIRST = re.compile(rf"(?P<relation>{_KNOWN}) (?P<object>.+)")
_ANY_FIRST = re.compile(rf"(?P<relation>.+) (?P<object>{_ARTICLE} .+)")
_NO_VERB = re.compile(rf"(?P<subject>.+?) (?P<rest>(?:{_KNOWN}) {_ARTICLE} .+)")
# Any of these in a noun phrase means that the caption says more than one triple can.
_NOT_IN_A_NOUN = re.compile(
    rf"[,;:.!?]|(?:^| )(?:{_KNOWN}|the|an?|is|are|and|or|but|not|no|none|nothing|neither|never"
    r"|that|which|while)(?: |$)"
)
_FORM = 'Write it as "The NOUN is RELATION the NOUN."'


class Refusal(BaseModel, frozen=True, extra="forbid"):
    """Why a caption has no triple."""

    reason: str


def plain_words(text: str) -> str:
    """The one spelling in which captions' nouns and boxes' categories are matched."""
    text = unicodedata.normalize("NFKC", text).replace("_", " ").replace("’", "'")
    return " ".join(text.lower().split()).strip(' .。!"“”')


def parse_caption(caption: str) -> Triple | Refusal:
    """The one relation that a caption states, under its name in the table."""
    text = plain_words(caption).replace("n't ", " not ")
    if there := _THERE_IS.fullmatch(text):
        text = there["rest"]
    clause = _CLAUSE.fullmatch(text) or _NO_VERB.fullmatch(text)
    if not clause:
        return Refusal(reason=f"No relation between two nouns was found. {_FORM}")
    rest = clause["rest"] or clause["verbal"]
    if rest.startswith("not "):
        return Refusal(reason="A negated relation is not its opposite. State what does hold.")
    if not (predicate := _KNOWN_FIRST.fullmatch(rest)):
        unknown = _ANY_FIRST.fullmatch(rest)
        if not unknown:
            return Refusal(reason=f"No relation between two nouns was found. {_FORM}")
        return Refusal(reason=f'"{unknown["relation"]}" is not in the table of relations.')
    subject, target = (_noun(phrase) for phrase in (clause["subject"], predicate["object"]))
    for noun in (subject, target):
        if _NOT_IN_A_NOUN.search(noun):
            return Refusal(reason=f'"{noun}" is not a single noun. {_FORM}')
    spelling = _VERBS.get(predicate["relation"], predicate["relation"])
    return Triple(subject=subject, relation=SPELLINGS[spelling].name, object=target)


def _noun(phrase: str) -> str:
    return re.sub(rf"^{_ARTICLE} ", "", phrase)
