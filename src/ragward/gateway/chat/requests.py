"""A chat request. Fields that we have no use for, `tools` and `user` among them, are ignored."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from ragward.common.errors import InvalidInputError
from ragward.query.requests import MOST_TURNS, Query, Text, Turn

ANSWER_MODEL = "ragward"
TASK_MODEL = "ragward-tasks"


class _Lenient(BaseModel):
    model_config = ConfigDict(extra="ignore", hide_input_in_errors=True)


class Part(_Lenient):
    type: str
    text: Text = ""


class ChatMessage(_Lenient):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Text | Annotated[list[Part], Field(fail_fast=True)] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.type == "text")
        return self.content or ""


class StreamOptions(_Lenient):
    include_usage: bool | None = None


class ChatRequest(_Lenient):
    model: str
    messages: Annotated[list[ChatMessage], Field(min_length=1, max_length=5000, fail_fast=True)]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None

    def query(self) -> Query:
        asked = [message for message in self.messages if message.role == "user"]
        if not asked:
            raise InvalidInputError("There is no message with the role `user`. Send the question as one.")
        *earlier, last = asked
        if isinstance(last.content, list) and any(part.type != "text" for part in last.content):
            raise InvalidInputError("Ragward reads text only. Remove the image, audio or file.")
        history = [Turn(role="user", content=message.text) for message in earlier[-MOST_TURNS:]]
        return Query(question=last.text, history=history)

    def is_task(self, task_header: str) -> bool:
        """Anyone can claim this, which is safe because a task reaches no document."""
        named = task_header.strip() not in ("", "None", "{{TASK}}")
        # Open WebUI streams no task, but opens a streamed question so too when the user attaches a file.
        worded = not self.stream and self.messages[-1].text.lstrip().startswith("### Task:")
        return self.model == TASK_MODEL or named or worded
