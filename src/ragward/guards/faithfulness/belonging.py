"""Whether words that the sources hold belong together there as they do in the claim."""

import re
from collections.abc import Sequence, Set

from ragward.guards.faithfulness.framing import TALK, content
from ragward.guards.faithfulness.sources import Sources, SourceSentence
from ragward.guards.faithfulness.statements import Statement
from ragward.guards.faithfulness.words import terms

_JOINT = re.compile(r"[,;:]\s|\s\(|\b(?:and|but|or|while|whereas|which|then)\b", re.IGNORECASE)
_CONDITION = re.compile(r"(?:to|if|when|for|before|after|at|during|in case)\b[^,.;:]{3,80},", re.IGNORECASE)
_MOST_STITCHED_TERMS = 7  # longer claims often sum up several sentences, and rightly


def stitched_from(
    statement: Statement, evidence: Sequence[SourceSentence], sources: Sources
) -> list[SourceSentence]:
    """The two sentences of which one clause takes a part each, if they have none of its words in common."""
    own = content(statement.text)
    if not evidence or statement.heads or len(own) > _MOST_STITCHED_TERMS or _JOINT.search(statement.text):
        return []
    closest, *others = evidence
    borrowed = own - sources.terms_around([closest])
    lenders = [other for other in others if borrowed & other.terms and other.leans_on is not closest]
    if not lenders or any(own & closest.terms & set(terms(other.standing_alone)) for other in lenders):
        return []
    # Beside a reworded term, one borrowed word may be chance.
    if len(own - sources.terms) > (len(borrowed & lenders[0].terms) > 1):
        return []
    # A claim that keeps all of a sentence only fills in what that sentence left to its context.
    if not all(content(sentence.text.lstrip("0123456789")) - own for sentence in [closest, *lenders]):
        return []
    return [closest, lenders[0]]


def adds_detail(own: Set[str], closest: SourceSentence, known: Set[str]) -> bool:
    """Whether a claim's terms retell most of its closest sentence, and hold one that is not `known`."""
    theirs = closest.terms - TALK
    return bool(own - known) and len(own & theirs) >= max(3, 0.7 * len(theirs), 0.6 * len(own))


def is_misplaced(statement: Statement, closest: SourceSentence, sources: Sources) -> bool:
    """Whether a list item comes from the sources' list or passage for something else than its own list."""
    topic, own = content(statement.topic), content(statement.text)
    holders = (s for s in sources.sentences if len(own & s.terms) >= len(own & closest.terms))
    return bool(topic) and all(_is_elsewhere(holder, topic, own, sources) for holder in holders)


def _is_elsewhere(sentence: SourceSentence, topic: Set[str], own: Set[str], sources: Sources) -> bool:
    """Whether the sentence is not about the topic, while another place in the sources is."""
    if setting := _setting(sentence):
        if 2 * len(setting & own) > len(setting) or setting <= topic:
            return False  # the item says itself when it applies, or its list does
        missing = topic - sources.terms_around([sentence])
        return any(
            rival & missing and len(rival & topic) >= 2 / 3 * max(len(rival), len(topic))
            for rival in map(_setting, sources.sentences)
        )
    shared = [len(topic & found) for found in sources.passage_terms]
    return not shared[sentence.passage] and max(shared) >= max(2, 2 / 3 * len(topic))


def _setting(sentence: SourceSentence) -> set[str]:
    """What a sentence applies to: its opening "To ...," or "If ...,", or else its lead-in."""
    if condition := _CONDITION.match(sentence.text):
        return content(condition[0])
    lead_in = sentence.leans_on.text if sentence.leans_on else ""
    return content(lead_in) if lead_in.endswith(":") else set()
