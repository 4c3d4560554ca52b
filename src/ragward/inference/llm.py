"""One LLM endpoint."""

import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from ragward.common.errors import ConfigurationError, PartFailedError
from ragward.common.replies import TokenUsage
from ragward.common.text import storable
from ragward.inference.llm_settings import LlmSettings

Message = dict[str, str]

_CHARACTERS_PER_TOKEN_AT_MOST = 16
_REMEDIES = {
    400: "It rejected the request: check model, token_limit_parameter, temperature and its content filter.",
    401: "Check the key in the variable that api_key_env names.",
    403: "Check the key's permissions.",
    404: "Check base_url and model.",
    429: "It is over its rate limit or quota. Try again later.",
}


class LlmFailedError(PartFailedError):
    """A provider gave no usable answer. Its own words are left out, since they can quote the prompt."""

    def __init__(self, detail: str) -> None:
        super().__init__("LLM", detail)
        self.detail = detail


@dataclass
class Usage:
    """Filled in as a reply arrives."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    cut_short: bool = False  # of the latest reply

    def tokens(self) -> TokenUsage:
        return TokenUsage(prompt_tokens=self.prompt_tokens, completion_tokens=self.completion_tokens)

    def add(self, other: "Usage") -> None:
        self.prompt_tokens += other.prompt_tokens
        self.completion_tokens += other.completion_tokens
        self.cut_short = other.cut_short


class Provider:
    def __init__(self, name: str, settings: LlmSettings) -> None:
        self.name = f"llm:{name}"
        self.settings = settings
        self._client = _client(name, settings)

    async def stream(self, messages: Sequence[Message], usage: Usage) -> AsyncGenerator[str]:
        """The reply's text as it arrives. Closing this ends the upstream call."""
        arrived: asyncio.Queue[str | None] = asyncio.Queue()
        # A task of its own, so that the deadline does not count the time that our gate takes.
        reading = asyncio.create_task(self._read(messages, usage, arrived))
        reading.add_done_callback(lambda _: arrived.put_nowait(None))
        try:
            while (text := await arrived.get()) is not None:
                yield text
            await reading
        finally:
            if not reading.cancel() and not reading.cancelled():
                reading.exception()

    async def check(self) -> None:
        async for _ in self.stream([{"role": "user", "content": "Reply with the word OK."}], Usage()):
            pass

    async def aclose(self) -> None:
        await self._client.close()

    async def _read(
        self, messages: Sequence[Message], usage: Usage, arrived: asyncio.Queue[str | None]
    ) -> None:
        length, seconds = 0, self.settings.timeout_seconds
        try:
            async with asyncio.timeout(seconds), await self._request(messages) as response:
                async for text in self._texts(response, usage):
                    length += len(text)
                    if length > self.settings.answer_tokens * _CHARACTERS_PER_TOKEN_AT_MOST:
                        raise self._failure("ignored the token limit. Check token_limit_parameter.")
                    arrived.put_nowait(text)
        except (TimeoutError, openai.APITimeoutError):
            raise self._failure(
                f"did not finish in {seconds:g} s. Try again, or raise timeout_seconds."
            ) from None
        except openai.APIStatusError as error:
            remedy = _REMEDIES.get(error.status_code, "Try again later.")
            raise self._failure(f"answered HTTP {error.status_code}. {remedy}") from None
        except openai.APIConnectionError:
            raise self._failure(
                "is unreachable or broke off. Check base_url and that it is running."
            ) from None
        except LlmFailedError:
            raise
        except Exception as error:  # noqa: BLE001 - whatever a server sends, the request fails closed
            raise self._failure(f"sent a broken reply ({type(error).__name__}). Try again.") from None
        if not length:
            raise self._failure("sent no text. A reasoning model may need more answer_tokens.")

    async def _request(self, messages: Sequence[Message]) -> Any:
        options: dict[str, Any] = {self.settings.token_limit_parameter: self.settings.answer_tokens}
        if self.settings.temperature != "default":
            options["temperature"] = self.settings.temperature
        options |= {"messages": messages, "store": False, "stream_options": {"include_usage": True}}
        return await self._client.chat.completions.create(model=self.settings.model, stream=True, **options)

    async def _texts(self, stream: Any, usage: Usage) -> AsyncIterator[str]:
        finished = False
        async for chunk in _chunks(stream):
            if chunk.usage:
                usage.prompt_tokens = max(0, int(chunk.usage.prompt_tokens or 0))
                usage.completion_tokens = max(0, int(chunk.usage.completion_tokens or 0))
            for choice in (chunk.choices or [])[:1]:
                part = getattr(choice, "delta", None) or getattr(choice, "message", None)
                if choice.finish_reason == "content_filter" or (part and part.refusal):
                    raise self._failure("withheld its reply (content filter). Rephrase the question.")
                finished = finished or bool(choice.finish_reason)
                usage.cut_short = usage.cut_short or choice.finish_reason == "length"
                if part and part.content:
                    yield storable(part.content)
        if not finished:
            raise self._failure("stopped before it had finished. Try again.")

    def _failure(self, what: str) -> LlmFailedError:
        return LlmFailedError(f"{self.name} {what}")


async def _chunks(stream: Any) -> AsyncIterator[Any]:
    """Some servers ignore `stream` and send one whole completion."""
    if stream.response.headers.get("content-type", "").startswith("application/json"):
        await stream.response.aread()
        yield ChatCompletion.construct(**stream.response.json())
    else:
        async for chunk in stream:
            yield chunk


def _client(name: str, settings: LlmSettings) -> openai.AsyncOpenAI:
    # Always an explicit key: otherwise the client would send OPENAI_API_KEY to any server.
    key = os.environ.get(settings.api_key_env, "").strip() if settings.api_key_env else "unused"
    if not key:
        raise ConfigurationError(
            f"[llms.{name}] takes its key from {settings.api_key_env}, which is not set."
        )
    options: dict[str, Any] = {
        "api_key": key,
        "max_retries": 0,  # the next provider is the retry
        "timeout": openai.Timeout(settings.timeout_seconds, connect=5),
        "http_client": openai.DefaultAsyncHttpxClient(follow_redirects=False),
    }
    if settings.api_version:
        return openai.AsyncAzureOpenAI(
            azure_endpoint=settings.base_url, api_version=settings.api_version, **options
        )
    return openai.AsyncOpenAI(base_url=settings.base_url, **options)
