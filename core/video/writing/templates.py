"""Drafts a question from a template, for a model too small to write one."""

import itertools
import random
import re
from collections.abc import Sequence

from core.models.base import Model, Request
from core.records import Item
from core.video.claims import as_number
from core.video.embedding import Embed
from core.video.trees.tree import Node, clock
from core.video.verifying.judges import ask
from core.video.verifying.material import THEN, Probe, key_index, moment
from core.video.words import terms, words
from core.video.writing.tasks import Slot, Template, vocabulary
from core.video.writing.writers import DISTRACTORS, Draft

_SYNONYM = 0.65
"""The cosine from which a distractor may be the key in other words."""
_NEAREST = 7
_KINDS_OF_OBJECT = ("objects", "scenery", "surfaces")
_THINGS = (*_KINDS_OF_OBJECT, "places")
_SUBJECT = "What is the main subject of this picture?"
_MOST_SUBJECTS = 4
_CROWDS = ("people", "men", "women", "children")
"""The stems speak of one subject."""
_NO_ANSWER = re.compile(
    r"no|yes|not? .*|nothing|none|unknown|unanswerable|image|picture|photo|painting|cartoon"
    r"|animation|movie|scene|scenery|landscape|nature|background|text|title|logo"
)
_PLURALS = {"man": "men", "woman": "women", "person": "people", "child": "children"}
_PLURALS |= {"shelf": "shelves", "leaf": "leaves", "knife": "knives"}
_PLURALS |= {noun: noun for noun in ("fish", "people", "smoke", "grass", "sand", "snow", "mud")}
_PLURALS |= {noun: noun for noun in ("sky", "sun", "moon", "fire", "water", "ice", "gravel")}
_OPTION_FAULTS = frozenset(("multi_truth", "blind_answer", "duplicate_options"))
"""The checks that other distractors can satisfy. Any other calls for a new question."""


class TemplateWriter:
    """Asks a small vision model for a word or two about each frame, and builds the rest."""

    def __init__(self, model: Model, embed: Embed | None) -> None:
        self._model, self._embed, self.name = model, embed, f"{model.spec} with templates"

    async def draft(self, slot: Slot, history: Sequence[Item]) -> Draft | None:
        templates = list(slot.task.templates)
        random.Random(slot.id).shuffle(templates)
        if not slot.frames:
            return None
        spent = {item.question for item in history if _needs_new_stem(item, history)}
        drafts: list[Draft] = []
        for subject in await self._subjects(slot.frames[0]):
            for template in templates:
                if draft := await self._fill(slot, template, subject, history, spent):
                    if not set(terms(draft.key)) <= slot.tree_terms:
                        return draft
                    drafts.append(draft)
        return min(drafts, key=lambda d: set(terms(d.key)) <= slot.source_terms, default=None)

    async def _subjects(self, node: Node) -> list[str]:
        """What the model takes for the frame's subject, then the known things in its card.

        Of a film's frame a small model often says only "Scene", while the card names who is in it.
        """
        lists = vocabulary()
        known = [*lists["actors"], *lists["objects"], *lists["scenery"], *_CROWDS]
        # Whole words, since "animated" has the stem of "animal".
        things = {form: word for word in known for form in (_plural(word), word)}
        card = words(f"{node.card.summary} {node.card.spatial_layout}")
        named = [things[w] for w in card if w in things and not _NO_ANSWER.fullmatch(things[w])]
        if seen := await self._see(node, _SUBJECT):
            named.insert(0, things.get(seen, seen))
        written = (things.get(word, word) for word in _written_words(node))
        unfit = {*lists["backdrops"], *_CROWDS, *written}
        return [name for name in dict.fromkeys(named) if name not in unfit][:_MOST_SUBJECTS] or [""]

    async def _see(self, node: Node, question: str) -> str | None:
        """The model's short answer without article or stop; None if it names nothing."""
        request = Request(
            prompt=f"{question}\nAnswer with a single word.",
            images=(node.frame,) if node.frame else (),
            purpose="look",
            max_tokens=8,
        )
        reply = (await ask(self._model, request)).response.lower().strip(" .!\n\"'")
        answer = re.sub(r"^(?:(?:in|on|at) )?(?:(?:an?|the) )?", "", reply)
        if _NO_ANSWER.fullmatch(answer) or not re.fullmatch(r"[\w-]+(?: [\w-]+)?", answer):
            return None
        return None if set(words(answer)) <= _written_words(node) else answer

    async def _fill(
        self, slot: Slot, template: Template, subject: str, history: Sequence[Item], spent: set[str]
    ) -> Draft | None:
        frames = slot.frames
        if "{subject" not in template.stem:
            subject = ""
        elif not subject or (template.actor and not _can_act(subject)):
            return None
        else:
            frames = _frames_showing(subject, slot)
        if len(frames) < min(2, len(slot.nodes)):
            return None
        values = {"subject": subject, "subjects": _plural(subject)}
        values |= {"first": clock(moment(frames[0])), "last": clock(moment(frames[-1]))}
        values |= {"start": clock(slot.span[0]), "end": clock(slot.span[1])}
        values["in_order"] = ", in order" * (len(frames) > 1)
        question, probe = template.stem.format(**values), template.ask.format(**values)
        if question in spent:
            return None
        answers = [answer for frame in frames if (answer := await self._see(frame, probe))]
        if len(answers) < len(frames) or set(terms(subject)) & set(terms(" ".join(answers))):
            return None
        if template.answers not in _KINDS_OF_OBJECT and set(answers) & set(vocabulary()["objects"]):
            return None  # A bottle is no place and no action.
        chance = random.Random(f"{slot.id} {len(history)}")
        if template.answers == "count":
            options = _counts(answers, chance)
        elif len(set(answers)) == 1 < len(answers):
            return None  # "Sad, then sad" is no change and no order.
        else:
            unused, decoys = _pools(template.answers, slot, history)
            decoys = [word for word in decoys if set(terms(word)).isdisjoint(terms(question))]
            options = self._distortions(answers, unused, decoys, slot.source_terms, chance)
        if not options:
            return None
        key, *others = (option.capitalize() for option in options)
        probes = tuple(Probe(node=frame.id, ask=probe, subject=subject) for frame in frames)
        return Draft(question, key, tuple(others), probes)

    def _distortions(
        self,
        answers: list[str],
        unused: list[str],
        decoys: list[str],
        carded: set[str],
        chance: random.Random,
    ) -> list[str]:
        """The key, then options that differ from it in one word, or two for a list of several."""
        places = sorted(chance.sample(range(len(answers)), min(2, len(answers))))
        choices = [[answer] for answer in answers]
        needed = DISTRACTORS if len(places) == 1 else 1
        for place in places:
            picked: list[str] = []
            # Were the key the only option that a source card names, matching words would find it.
            if set(terms(answers[place])) <= carded:
                if not (near := self._alternatives(answers[place], answers, decoys)):
                    return []
                picked.append(chance.choice(near))
            near = self._alternatives(answers[place], answers, unused)
            if len(near) < needed - len(picked):
                return []
            picked += chance.sample(near, needed - len(picked))
            # A lone plural among the options would mark the key.
            is_plural = re.search(r"[^sui]s$", answers[place])
            choices[place] += map(_plural, picked) if is_plural else picked
        # With every combination on offer, the key is not the option that the others surround.
        return [THEN.join(parts) for parts in itertools.product(*choices)]

    def _alternatives(self, answer: str, answers: list[str], pool: list[str]) -> list[str]:
        """The words most like `answer` that are not it under another name."""
        seen = set(terms(" ".join(answers)))
        pool = [word for word in pool if not seen & set(terms(word))]
        if not self._embed or not pool:
            return pool
        vector, *rows = self._embed([answer, *pool])
        likeness = {word: float(row @ vector) for word, row in zip(pool, rows, strict=True)}
        unlike = [word for word in pool if likeness[word] < _SYNONYM]
        return sorted(unlike, key=lambda word: -likeness[word])[:_NEAREST]


def _written_words(node: Node) -> set[str]:
    """A small model that reads "Bunny" in a title believes that it sees one."""
    return set(words(node.card.visible_text))


def _needs_new_stem(item: Item, history: Sequence[Item]) -> bool:
    """Whether new distractors cannot mend it, or have been tried once already."""
    faults = {finding.check for finding in item.findings if finding.status == "failed"}
    return bool(faults - _OPTION_FAULTS) or [i.question for i in history].count(item.question) > 1


def _can_act(subject: str) -> bool:
    return not set(terms(subject)).isdisjoint(terms(" ".join(vocabulary()["actors"])))


def _frames_showing(subject: str, slot: Slot) -> list[Node]:
    """The slot's first frame and, from each later node, one whose card names the subject."""
    wanted, frames = set(terms(subject)), slot.frames[:1]
    for node in slot.nodes[1:]:
        frames += [leaf for leaf in slot.pictured(node) if wanted & set(terms(leaf.text))][:1]
    return frames


def _pools(kind: str, slot: Slot, history: Sequence[Item]) -> tuple[list[str], list[str]]:
    """Words that no card holds, and words of the source cards. No rejected draft offered either."""
    offered = [o for item in history for at, o in enumerate(item.options) if at != key_index(item)]
    tried = set(terms(" ".join(offered)))
    source, anywhere, lists = slot.source_terms, slot.tree_terms, vocabulary()
    akin = dict.fromkeys(
        w for name in (_THINGS if kind in _THINGS else [kind]) for w in lists[name]
    )
    return (
        [word for word in lists[kind] if not set(terms(word)) <= anywhere | tried],
        [word for word in akin if set(terms(word)) <= source - tried],
    )


def _counts(answers: list[str], chance: random.Random) -> list[str]:
    """The total, then its neighbours; where it falls among them is random."""
    counts = [as_number(answer) for answer in answers]
    if not all(count and count.is_integer() for count in counts):
        return []
    total = int(sum(count or 0 for count in counts))
    lowest = max(1, total - chance.randint(0, DISTRACTORS))
    others = [count for count in range(lowest, lowest + DISTRACTORS + 1) if count != total]
    return [str(count) for count in (total, *others)]


def _plural(noun: str) -> str:
    if noun in _PLURALS:
        return _PLURALS[noun]
    if re.search(r"[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    if re.search(r"(?:ss|us|sh|ch|x)$", noun):
        return f"{noun}es"
    return noun if noun.endswith("s") else f"{noun}s"
