"""Validation in which a misspelt key is an error."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from ragward.common.errors import InvalidInputError

PLAIN_KEY = "[a-z_]{1,30}"  # as fields are named
_Place = tuple[str | int, ...]
_KINDS = {
    **dict.fromkeys(["str", "string"], "text"),
    **dict.fromkeys(["list", "tuple", "set", "frozen_set"], "a list"),
    **dict.fromkeys(["dict", "model", "model_attributes", "dataclass"], "an object"),
    "bool": "true or false",
    "float": "a number",
    "int": "a whole number",
}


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


def at_most(keys: int) -> BeforeValidator:
    """For a mapping. Pydantic's own `max_length` counts only after it has validated every entry."""

    def count(value: Any) -> Any:
        if isinstance(value, Mapping) and len(value) > keys:
            raise ValueError(f"may have at most {keys} keys, not {len(value)}")
        return value

    return BeforeValidator(count)


class FieldError(InvalidInputError):
    """Data that does not fit its model. `without_odd_keys` names no key that could itself be data."""

    def __init__(self, where: str, problems: Iterable[Mapping[str, Any]], data: object) -> None:
        faults, lead = _faults(problems, data), f"{where}: " if where else ""
        super().__init__(lead + _line(faults, str))
        self.without_odd_keys = lead + _line(
            faults, lambda key: str(key) if isinstance(key, int) or re.fullmatch(PLAIN_KEY, key) else "<key>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return InvalidInputError, self.args


def validate(model: type[Model], data: object, where: str) -> Model:
    """Build `model` from `data`, or say what is wrong and `where`."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise FieldError(where, error.errors(), data) from None


def _line(faults: Mapping[_Place, str], show: Callable[[str | int], str]) -> str:
    lines = (f"{'.'.join(map(show, place))}: {text}" if place else text for place, text in faults.items())
    return "; ".join(islice(lines, 5))


def _faults(problems: Iterable[Mapping[str, Any]], data: object) -> dict[_Place, str]:
    """One message for each place, though a union fails once for each of its types."""
    wrong: dict[_Place, str] = {}
    expected: dict[_Place, dict[str, None]] = {}
    for problem in islice(problems, 50):
        place = _place(problem["loc"], data)
        if kind := _KINDS.get(re.sub("_(type|parsing|from_float)$", "", problem["type"])):
            expected.setdefault(place, {})[kind] = None
        else:
            wrong.setdefault(place, _message(problem))
    inside = {place[:length] for place in (*wrong, *expected) for length in range(len(place))}
    for place, kinds in expected.items():
        if place not in inside:  # a fault further in shows which of the types was meant
            wrong.setdefault(place, f"must be {' or '.join(kinds)}")
    return wrong


def _place(location: Iterable[str | int], data: Any) -> _Place:
    """Without the steps that Pydantic adds to name a union's type, or for a value taken as a list of one."""
    place = []
    for step in location:
        if isinstance(data, Mapping) and step in data:
            data = data[step]
        elif isinstance(data, list) and isinstance(step, int):
            data = data[step] if step < len(data) else None
        elif isinstance(step, str) and re.fullmatch("[a-z][a-z0-9_]*", step) and step not in _KINDS:
            data = None  # a field that is missing
        elif isinstance(step, str) or data is not None:
            continue
        place.append(step)
    return tuple(place)


def _message(problem: Mapping[str, Any]) -> str:
    message: str = problem["msg"]
    if problem["type"] in ("literal_error", "enum", "string_pattern_mismatch"):
        return message.replace("'", "`")  # single quotes are for what was typed
    return message.removeprefix("Value error, ").replace(" after validation", "")


def suggest(word: str, choices: Iterable[str]) -> str:
    """The remedy for a word that is not among the choices."""
    options = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word[:80].lower(), options, n=1)
    return f"did you mean {options[close[0]]!r}?" if close else f"use one of: {', '.join(options.values())}"
