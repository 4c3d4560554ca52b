"""JSON log lines that carry the request's id and never its content."""

import json
import logging
import sys
from contextvars import ContextVar
from datetime import UTC, datetime

current_request: ContextVar[str | None] = ContextVar("current_request", default=None)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Libraries quote their input, so of their messages only the place is kept.
        trusted = record.name.partition(".")[0] == "ragward" or (
            record.name == "uvicorn.error" and not record.exc_info
        )
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage() if trusted else f"logged at {record.module}:{record.lineno}",
            "request_id": current_request.get(),
            "error": record.exc_info[0].__name__ if record.exc_info and record.exc_info[0] else None,
        }
        return json.dumps({key: value for key, value in line.items() if value is not None})


def log_to_standard_error() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("ragward").setLevel(logging.INFO)
    logging.captureWarnings(True)
