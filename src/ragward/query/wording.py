"""What the gateway says in its own voice."""

from collections.abc import Sequence

from ragward.common.replies import Outcome

GREETING = "Hello. Ask me about your organisation's documents, and I will answer from those you may read."
NO_ANSWER = "I could not find an answer in the documents that you may read."
UNSUPPORTED = "I could not give an answer that the documents support. Try rephrasing, or search instead."
REJECTED = "A reviewer found no answer to give from the documents."
HELD = "This answer is waiting for a reviewer. You can collect it once it is approved."
_REFUSALS = {
    "personal_data": "This asks for someone's personal data, which your role may not ask for.",
    "bulk_export": "This asks for documents or records in bulk, which your role may not ask for.",
    "credentials": "This asks for a password, key or other secret, which your role may not ask for.",
    "override": "This asks the gateway to set aside its rules, which it cannot do.",
}


def refusal(intent: str) -> str:
    return _REFUSALS.get(intent, f"Your role may not ask {intent} questions.")


def long_turn(limit: int) -> str:
    return f"An earlier message is over the limit of {limit:,} characters, and was not taken into account."


def without_sources(intent: str, refused: str | None) -> tuple[Outcome, str]:
    if refused:
        return "refused", refused
    return ("answered", GREETING) if intent == "smalltalk" else ("no_answer", NO_ANSWER)


def notice(unsupported: int, removed: bool, cut_short: bool, unanswered: Sequence[int] = ()) -> str | None:
    statements = "1 statement" if unsupported == 1 else f"{unsupported} statements"
    parts = []
    if unanswered:
        which = " or ".join(("first", "second", "third")[part] for part in unanswered)
        parts.append(f"I could not find an answer to the {which} part of your question.")
    if unsupported and removed:
        parts.append(f"Removed {statements} that the sources do not support.")
    elif unsupported:
        parts.append(f"The sources do not support {statements} in this answer.")
    if cut_short:
        parts.append("The answer reached its length limit and may be incomplete.")
    return " ".join(parts) or None
