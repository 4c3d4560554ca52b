"""What LLM calls cost."""

from dataclasses import dataclass

from ragward.common.replies import TokenUsage

OUT_OF_TOKENS = "reached its token limit before it had answered. Raise answer_tokens."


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
