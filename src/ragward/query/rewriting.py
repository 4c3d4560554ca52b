"""An LLM's rewrite of a follow-up. It is searched for, and is shown to neither the writer nor the gate."""

from dataclasses import replace

from ragward.common.errors import failing_as
from ragward.enforcement.access import RequestAccess
from ragward.enforcement.redactor import Masked, Prompt
from ragward.guards.intent.examples import RISKY_INTENTS
from ragward.guards.pii.placeholders import PLACEHOLDER
from ragward.guards.pii.spans import MarkedText, Span
from ragward.guards.prompt_injection import delimited
from ragward.query.questions import Question, Questions

_INSTRUCTIONS = """\
Rewrite the user's question so that it can be understood without their earlier messages.
- Name what its pronouns stand for. Add nothing else, and do not answer it.
- Words in angle brackets with a number stand for personal data. Copy them exactly.
- Reply with the question alone."""


async def rewritten(access: RequestAccess, llm: str, questions: Questions, question: Question) -> Question:
    if not (prompt := await access.workers.run(_prompt, access, llm, question)):
        return question
    reply = "".join([text async for text in access.send(llm, prompt)]).strip()
    if len(reply) > questions.most_characters or not any(map(str.isalnum, reply)):
        return question
    return await access.workers.run(_adopt, access, questions, question, reply)


def _prompt(access: RequestAccess, llm: str, question: Question) -> Prompt:
    is_searched = question.intent != "smalltalk" and access.may_ask(question.intent)
    if not (question.history and is_searched and access.may_send(llm)):
        return ()
    *history, asked = (access.redactor.typed(turn).text for turn in (*question.history, question.text))
    blocks = [*(delimited("earlier", turn) for turn in history), delimited("question", asked)]
    return [("system", Masked(_INSTRUCTIONS)), ("user", Masked("\n".join(blocks)))]


def _adopt(access: RequestAccess, questions: Questions, question: Question, reply: str) -> Question:
    rewrite = _restored(access, *access.scan([reply]))
    with access.audit.stage("intent"), failing_as("intent classifier"):
        intent = questions.intents.classify(rewrite.text)
    access.audit.text["rewrite"] = rewrite.hiding_all()
    if intent not in RISKY_INTENTS or intent == question.intent:
        return replace(question, sought=[rewrite])
    if question.intent in RISKY_INTENTS:  # a search has one purpose, and neither may stand in for the other
        return question
    access.audit.intent = intent
    return replace(question, sought=[rewrite], intent=intent)


def _restored(access: RequestAccess, reply: MarkedText) -> MarkedText:
    """What the user typed is marked again as it was, since a second scan could miss it."""
    pieces, position = [], 0
    for match in PLACEHOLDER.finditer(reply.text):
        value, entity = access.redactor.restore(match[0]), match[0][1:].rpartition("_")[0]
        pieces += [reply.slice(position, match.start()), MarkedText(value, (Span(0, len(value), entity),))]
        position = match.end()
    return MarkedText.join("", [*pieces, reply.slice(position, len(reply.text))])
