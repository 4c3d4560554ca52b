"""Validation in which a misspelt key is an error."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator

from ragward.common.errors import InvalidInputError


class StrictModel(BaseModel):
    """Base of settings sections, request bodies and user files."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, Mapping) and cls.model_config.get("extra") == "forbid":
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in known:
                    raise ValueError(f"unknown key {str(key)[:40]!a}; {suggest(str(key), known)}")
        return data


def _web_address(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0:
            return url
    except ValueError:
        pass
    raise ValueError("its host or port is malformed. Write it like https://host:8080/path")


WebAddress = Annotated[str, AfterValidator(_web_address)]
Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], data: object, where: str) -> Model:
    """Build `model` from `data`, or say what is wrong and `where`."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InvalidInputError(f"{where}: {describe(error.errors())}") from None


def describe(problems: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's problems as one line that quotes no value."""
    lines = []
    for problem in list(problems)[:5]:
        place = ".".join(str(part) for part in problem["loc"])
        message = problem["msg"].removeprefix("Value error, ")
        lines.append(f"{place}: {message}" if place else message)
    return "; ".join(lines)


def suggest(word: str, choices: Iterable[str]) -> str:
    """The remedy for a word that is not among the choices."""
    options = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word[:80].lower(), options, n=1)
    return f"did you mean {options[close[0]]!r}?" if close else f"use one of: {', '.join(options.values())}"
