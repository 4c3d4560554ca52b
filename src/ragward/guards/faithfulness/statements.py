"""Turns segments into statements that stand alone, using only the segments before them."""

import re
from collections.abc import Callable, Set
from dataclasses import dataclass, replace
from itertools import dropwhile

from ragward.common.sentences import sentences
from ragward.guards.faithfulness.markup import PLACEHOLDER, cited, plain
from ragward.guards.faithfulness.outline import Outline
from ragward.guards.faithfulness.remarks import RemarkClassifier
from ragward.guards.faithfulness.words import terms, words

POINTS_BACK = re.compile(
    r"^(?:\w+, )?(?:he|she|it|they|this|these|that|those|his|her|its|their|such)\b", re.IGNORECASE
)
_SUBJECT = re.compile(
    rf"(?!(?:You|We|I|There|If|When|To|In)\b)(?:({PLACEHOLDER.pattern})(?!')"
    r"|((?:[\w'<>-]+ ){1,5}?)(?:is|are|was|were|has|have|must|may|can|will|should)\b)"
)
_PRONOUN = re.compile(r"(He|She|It|They) (?!is (?:\w+ ){1,2}(?:to|that)\b)")
_CLAUSE_END = re.compile(
    r"((?:[,;:!]\"? |\s?[—–]\s?(?!\d)| - | (?=but |because )|(?<=[\u4e00-\u9fff])[,;:!](?=.)"
    r"|(?<=says) |(?<=states) |(?<=\w) that (?=\w)|(?<=\w) (?=\())(?:but |and |so )?)"
)
_PASSAGE_NUMBERS = re.compile(
    r"\b(passage|source|document)s? \d(?:(?:,| and|, and| &) \d)*\b(?![.,]\d)", re.I
)
_OPEN_QUESTION = re.compile(
    r"^\W*(?:\w+ )?(?:wie|wieviel|wann|wo|wer|wen|wem|warum|welche\w?"
    r"|was (?:ist|sind|muss|darf|kann|gilt|\w+ ich)"
    r"|quel(?:le)?s?|quand|combien|où|pourquoi|que|qui|qué|cuál|cuándo|cuánt\w+|cómo|dónde|quién)\b"
    r"|什么|多少|多久|怎么|如何|[谁哪几]|"
    r"(?:^|[,;:] |\b(?:and|so|me|know) )(?:wh(?:at|o|om|ose|en|ere|y|ich)|how)\b(?![^,?]*, (?!wh|how))"
    r"|\byou (?:please )?(?:tell|explain|help|list|show|give|summari[sz]e)\b(?!.*\b(?:if|whether)\b)",
    re.IGNORECASE,
)
_INVERTED = re.compile(
    r"(?:(?:do|does)|(is|are|was|were|has|have|must|may|can|could|will|would|should|am|did)) "
    r"((?:the|an?|my|our) \S+|i|you|we|he|she|it|they|there|staff|<\w+>|\w+s|\S+(?= \S+$)|\S+ \S+)"
    r" (?:any )?(.+)",
    re.IGNORECASE,
)
_ASKING = re.compile(
    r"^(?:true or false\W+|is it \w+ that |.*, (?:and |so |or )?(?=(?:can|do|does|is|are|am|will|should) ))"
    r"|, (?:right|correct|\w+n't \w+)\W*$",
    re.IGNORECASE,
)
_PHRASE = re.compile(r"(?:in|on|at|to|by|from|for|within|about|up to|after|before|an?|your)\b|\W?\d", re.I)
_MOST_CLAUSES = 6
_MOST_NEW_TERMS = {"refusal": 5, "courtesy": 4, "introduction": 2, "framing": 1}


@dataclass(frozen=True)
class Statement:
    text: str  # empty if the segment asserts nothing more than a yes or no
    cited: Set[int] = frozenset()  # indexes of passages
    heads: bool = False  # a heading, a lead-in or a table's first row
    is_item: bool = False
    new_words: int = 0  # that neither the passages, the question nor any remark holds
    is_refusal: bool = False
    says_yes: bool | None = None  # its opening yes or no, however that was put
    question: str = ""  # that it answers with its yes or no, or as a reply
    is_reply: bool = False  # so short that it means something only after the question
    lead_in: str = ""  # of the list that it is an item of, unless that only announces the list
    previous: str = ""  # the sentence that it points back at


class StatementReader:
    def __init__(self, remarks: Callable[[], RemarkClassifier], question: str, known: Set[str]) -> None:
        parts = sentences(question, cased=False)
        self._question = next((part for part in reversed(parts) if "?" in part), " ".join(parts[-1:]))
        self._is_closed = not _OPEN_QUESTION.search(_ASKING.sub("", self._question))
        self._remarks, self._known, self._asked = remarks, known, frozenset(terms(question))
        self._outline, self._previous, self._lead_in = Outline(), "", ""

    def read(self, segment: str, *, is_copy: bool = False) -> Statement:
        """A copy of a source's sentence is taken whole, with no model."""
        outline, is_first = self._outline, not self._previous
        line = outline.read(segment, plain(segment))
        kinds, text = ([], line) if is_copy else self._without_remarks(line)
        # "Sure!" is a yes after "May I ...?", and a courtesy after "How do I ...?".
        replies = {"yes", "no", "assent" if self._is_closed else "yes"}.intersection(kinds)
        new = 0 if is_copy or not text else len(self._new_terms(text) - self._known)
        found = Statement(text, {n - 1 for n in cited(segment)}, outline.heads, outline.is_listing, new)
        if replies and self._question:
            found = replace(found, says_yes="no" not in replies, question=self._question)
        if outline.heads:  # a bare "You must not:" is checked with what follows it
            self._lead_in, found = text, found if terms(text) else replace(found, text="")
        if not (said := words(text)) or outline.heads:
            return replace(found, is_refusal="refusal" in kinds)
        if self._lead_in and not terms(self._lead_in):
            text = f"{self._lead_in.rstrip(':')} {text[0].lower()}{text[1:]}"
        previous = self._previous if POINTS_BACK.match(text) else ""
        lead_in = self._lead_in if outline.is_led_in and terms(self._lead_in) else ""
        self._previous, self._lead_in = with_antecedent(text, previous), self._lead_in * outline.is_listing
        is_phrase = _PHRASE.match(text) and self._asked.isdisjoint(terms(text))
        longest = 8 if is_phrase else 4 if said[0] == "the" else 3
        is_whole = outline.is_listing or replies or len(words(text)) > longest
        if is_first and self._question and not is_whole and not line.startswith("|"):
            found = replace(found, is_reply=True, question=self._question)
        return replace(found, text=self._previous, lead_in=lead_in, previous=previous)

    def _without_remarks(self, line: str) -> tuple[list[str], str]:
        """The kinds of the opening clauses that assert nothing, and the rest of the line."""
        kinds: list[str] = []
        rest = line = _PASSAGE_NUMBERS.sub(r"the \1", line)
        while rest and len(kinds) < _MOST_CLAUSES and not self._only_announces(rest):
            clause, joint, after = [*_CLAUSE_END.split(rest, maxsplit=1), "", ""][:3]
            kind, length = self._kind(clause), len(words(clause))
            if kind in ("yes", "no") and (
                joint in (" ", " that ") or (self._previous and not self._is_closed)
            ):
                break
            # "Annual leave" can be a label or a whole reply, and "First" a whole reply too.
            is_name = kind == "introduction" and (length < 4 or clause.lower().startswith("to "))
            if kind == "claim" or is_name or (kind == "framing" and length == 1 and not (after or kinds)):
                break
            names_topic = len(self._new_terms(after)) <= {
                ", ": 2 if kind == "refusal" else -1,
                " that ": 0,
            }.get(joint, -1)
            kinds.append(kind)  # what follows may only name what was not found, or what is offered
            rest = (
                "" if kind in ("refusal", "courtesy") and names_topic and self._kind(rest) == kind else after
            )
        last = re.search(r"(?:, | \()([^,(:]{12,50})$", rest)
        if last and not self._new_terms(last[1]) and self._kind(last[1]) == "framing":
            rest = rest[: last.start()] + "."
        if not words(rest) or self._only_announces(rest):
            return kinds, ""
        return kinds, rest if rest == line else rest[:1].upper() + rest[1:]

    def _only_announces(self, line: str) -> bool:
        is_label = len(words(line)) <= 2 and not line.endswith(":") and all(map(str.isalpha, words(line)))
        return (
            self._outline.heads
            and line[0] != "|"
            and (is_label or self._kind(line) in ("introduction", "framing"))
        )

    def _kind(self, clause: str) -> str:
        """A remark holds no new number or placeholder, and few words that come from nowhere."""
        new, found = self._new_terms(clause), clause.strip(" .!:()。¡").split()
        if not all(map(str.isalpha, new)) or len(new) > 5 or len(new - self._known) > 3:
            return "claim"
        kind = self._remarks().kind(" ".join(found)) if words(clause) else "framing"
        # The subject that was asked about can outweigh the "I found nothing on" before it.
        opening = list(dropwhile(lambda word: self._asked.issuperset(terms(word)), reversed(found)))[::-1]
        if kind == "claim" and len(opening) > 2 and terms(" ".join(found[len(opening) :])):
            other = self._remarks().kind(" ".join(opening))
            kind = other if other == "refusal" or (other == "introduction" and self._outline.heads) else kind
        return kind if len(new) <= _MOST_NEW_TERMS.get(kind, 0) else "claim"

    def _new_terms(self, text: str) -> set[str]:
        return set(terms(text)) - self._asked - self._remarks().vocabulary


def affirmed(question: str) -> str:
    """What a yes asserts: "Can I go?" becomes "You can go." The model reads that better than "...? Yes."."""
    statement = _ASKING.sub("", question).rstrip("?. ")
    if match := _INVERTED.fullmatch(statement):
        statement = " ".join(filter(None, [match[2], (match[1] or "").lower(), match[3]]))
    for mine, yours in (("I am", "you are"), ("I", "you"), ("my", "your")):
        statement = re.sub(rf"\b{mine}\b(?!')", yours, statement, flags=re.IGNORECASE)
    return f"{statement[:1].upper()}{statement[1:]}."


def with_antecedent(sentence: str, previous: str) -> str:
    """The sentence with an opening pronoun replaced by what the one before is about, where that is plain."""
    pronoun, subject = _PRONOUN.match(sentence), _SUBJECT.match(previous)
    if not pronoun or POINTS_BACK.match(previous):
        return sentence
    name = (subject[1] or subject[2].strip()) if subject else ""
    people = {found for found in PLACEHOLDER.findall(previous) if found.startswith("<PERSON_")}
    if (pronoun[1] in ("He", "She")) != (name in people):
        name = people.pop() if len(people) == 1 and name not in people else ""
    return f"{name} {sentence[pronoun.end() :]}" if name else sentence
