"""One provider against stand-ins that refuse, end and reason as the real services do."""

import asyncio

import pytest

from ragward.common.errors import LlmFailedError
from ragward.inference.llm import Provider
from ragward.inference.llm_settings import LlmSettings
from ragward.inference.usage import Usage

ANSWER = "Staff get 27 days of leave. [1] They may carry 5 over. [1]"
THOUGHT = "Okay, the user asks about leave. Staff get 27 days of leave. [1] So I will say that.\n"


def replies(llm, *texts, **settings):
    """Of one provider, for each scripted text: the pieces that it gave, and last its failure if any."""

    async def collect():
        provider, found = Provider("main", LlmSettings(**llm.settings(**settings))), []
        for text in texts:
            llm.reply, llm.fault = text if isinstance(text, tuple) else (text, llm.fault)
            found.append([])
            try:
                async for piece in provider.stream([{"role": "user", "content": "Leave?"}], Usage()):
                    found[-1].append(piece)
            except LlmFailedError as error:
                found[-1].append(f"FAILED {error.detail}")
        await provider.aclose()
        return found

    return asyncio.run(collect())


def reply(llm, text=ANSWER, **settings):
    return "".join(replies(llm, text, **settings)[0])


def openai_reasoning(body):
    if "max_tokens" in body:
        message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        return 400, {"error": {"message": message, "param": "max_tokens", "code": "unsupported_parameter"}}
    if body.get("temperature", 1) != 1:
        return 400, {"error": {"message": "Unsupported value: 'temperature'", "param": "temperature"}}
    return None


def older_azure(body):
    unknown = [name for name in ("store", "stream_options") if name in body]
    return unknown and (400, {"error": {"message": f"Unknown parameter: '{unknown[0]}'."}})


def gemini(body):
    message = 'Invalid JSON payload received. Unknown name "store": Cannot find field.'
    return "store" in body and (400, [{"error": {"message": message, "status": "INVALID_ARGUMENT"}}])


def mistral(body):
    unknown = body.keys() - {"model", "messages", "stream", "max_tokens", "temperature"}
    detail = [{"type": "extra_forbidden", "loc": ["body", name], "input": body[name]} for name in unknown]
    return detail and (422, {"object": "error", "message": {"detail": detail}})


def lenient(body):
    """OpenAI's other models, DeepSeek, vLLM and Ollama. The last reads only `max_tokens`."""


@pytest.mark.parametrize(
    ("service", "options"),
    [
        (lenient, {"max_tokens", "temperature", "store", "stream_options"}),
        (openai_reasoning, {"max_completion_tokens", "store", "stream_options"}),
        (older_azure, {"max_tokens", "temperature"}),
        (gemini, {"max_tokens", "temperature", "stream_options"}),
        (mistral, {"max_tokens", "temperature"}),
    ],
)
def test_the_defaults_work_with_each_service_and_only_the_first_call_is_refused(llm, service, options):
    llm.refusal = service
    assert ["".join(pieces) for pieces in replies(llm, ANSWER, ANSWER)] == [ANSWER, ANSWER]
    taken, second = (request["body"] for request in llm.requests[-2:])
    assert taken == second and taken.keys() - {"model", "messages", "stream"} == options
    assert taken.get("store", False) is False


def test_a_refusal_that_only_quotes_the_request_changes_no_later_one(llm):
    failed, _ = replies(llm, (ANSWER, 400), (ANSWER, None))
    assert "HTTP 400" in failed[0] and llm.requests[-1]["body"] == llm.requests[0]["body"]


def test_a_chosen_temperature_is_not_given_up(llm):
    llm.refusal = openai_reasoning
    assert "HTTP 400" in reply(llm, temperature=0.3)


@pytest.mark.parametrize("host", ["api.openai.com", "eu.api.openai.com"])
def test_openai_is_always_told_not_to_store(llm, every_host_is_local, host):
    llm.refusal = gemini
    assert "HTTP 400" in reply(llm, base_url=llm.url.replace("127.0.0.1", host))
    assert [request["body"]["store"] for request in llm.requests] == [False]


def ending(reason):
    return {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}


@pytest.mark.parametrize(
    "last",
    [
        *map(ending, ["abort", "error", "repetition", "insufficient_system_resource", "tool_calls", "novel"]),
        ending("Leave? is no question"),
        ending("stop") | {"error": {"message": "Leave?"}},
    ],
)
def test_only_a_known_good_ending_makes_a_whole_answer(llm, last):
    llm.ending = last
    failure = replies(llm, ANSWER)[0][-1]
    assert failure.startswith("FAILED llm:main stopped before it had finished") and "Leave" not in failure


@pytest.mark.parametrize("reason", ["stop", "STOP", "eos", "eos_token", "end_turn", "length", "model_length"])
def test_the_usual_endings_pass(llm, reason):
    llm.ending = ending(reason)
    assert reply(llm) == ANSWER


@pytest.mark.parametrize("piece", [1, 7, 1000])
@pytest.mark.parametrize(
    "text",
    [
        f"<think>{THOUGHT}</think>\n\n{ANSWER}",
        f"\n<think>\n\n</think>\n\n{ANSWER}",
        f"{THOUGHT}</think>\n{ANSWER}",
        f"Passage [1] says that staff get 27 days. Good.</think>{ANSWER}",
        f"Thinking Process:\n\n1. **Analyze:**\n   * Leave is 27 days [1].\n</think>{ANSWER}",
        f"{THOUGHT}</think>Wait.</think>{ANSWER}",
        f"[THINK]{THOUGHT}[/THINK]{ANSWER}",
        f"<thought>{THOUGHT}</thought>{ANSWER}",
        ANSWER.replace("They", f"<Thinking>{THOUGHT}</Thinking>They"),
        f"{ANSWER}<think>{THOUGHT}",
    ],
)
def test_reasoning_is_left_out_however_the_reply_is_split(llm, text, piece):
    llm.piece = piece
    assert reply(llm, text) == ANSWER


@pytest.mark.parametrize(
    "delta",
    [
        lambda text: {"content": text, "reasoning_content": "Hmm.", "reasoning": "Hmm."},
        lambda text: {  # Mistral
            "content": [
                {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]},
                {"type": "text", "text": text},
            ]
        },
    ],
)
def test_reasoning_in_a_field_of_its_own_is_left_out(llm, delta):
    llm.delta = delta
    assert reply(llm) == ANSWER


@pytest.mark.parametrize("text", [f"<think>{THOUGHT}", THOUGHT, f"{THOUGHT}</think>"])
def test_reasoning_that_meets_the_token_limit_is_no_answer(llm, text):
    [[failure]] = replies(llm, (text, "length"))
    assert failure.startswith("FAILED") and "answer_tokens" in failure


def test_a_model_that_has_answered_without_reasoning_may_be_cut_short_anywhere(llm):
    assert "".join(replies(llm, ANSWER, (f"Here it is. {ANSWER}", "length"))[1]) == f"Here it is. {ANSWER}"


def test_reasoning_that_reads_like_an_answer_fails_once_and_is_held_back_from_then_on(llm):
    text = f"{ANSWER} Is that all?</think>{ANSWER}"
    first, second = replies(llm, text, text)
    assert first[-1].startswith("FAILED") and second == [ANSWER]
    assert replies(llm, text, untagged_reasoning=True) == [[ANSWER]]


@pytest.mark.parametrize(
    "opening",
    [
        "Staff get 27.5 days. [1]",
        "Yes. <PERSON_1> gets 27 days [1].",
        'Staff get 27 days. [1: "27 days"]',
        "The rules are:\n\n1. Staff get 27 days [1, 2]\n",
        "员工有27天假期。[1]",
        "<think>Hmm.</think>Here it is.",
    ],
)
def test_an_answer_still_arrives_piece_by_piece(llm, opening):
    text = f"{opening} If a < b, think of [the rest] and <this"
    [pieces] = replies(llm, text)
    assert len(pieces) > 3 and "".join(pieces) == text.removeprefix("<think>Hmm.</think>")


def test_one_call_at_a_time_waits_for_a_provider_that_is_down(llm):
    async def failures():
        provider = Provider("main", LlmSettings(**llm.settings(timeout_seconds=0.5)))
        found = await asyncio.gather(provider.check(), return_exceptions=True)
        found += await asyncio.gather(*(provider.check() for _ in range(3)), return_exceptions=True)
        await provider.aclose()
        return ["is not answering" in error.detail for error in found]

    llm.fault = "hang"
    assert asyncio.run(failures()) == [False, False, True, True]
