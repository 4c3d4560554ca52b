"""A typed client for a running gateway. It loads no model or server library."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx2
from pydantic import BaseModel

from ragward.common.errors import RagwardError
from ragward.common.outbound import client_options
from ragward.common.replies import Answer, Citation, DocumentView, Passage, SearchResults

__all__ = ["Answer", "Citation", "Client", "DocumentView", "GatewayError", "Passage", "SearchResults"]

Reply = TypeVar("Reply", bound=BaseModel)
Json = Mapping[str, Any]


class GatewayError(RagwardError):
    """`status` is 0 if the gateway was not reached. `retry_after` is set when trying again may help."""

    def __init__(self, message: str, status: int = 0, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class Client:
    """`token` is the user's bearer token, or a function that gives the current one."""

    def __init__(self, url: str, token: str | Callable[[], str], *, timeout: float = 120) -> None:
        self._token = token
        root = url.rstrip("/").removesuffix("/v1")
        self._http = httpx2.Client(base_url=root, timeout=timeout, **client_options())

    def ask(
        self,
        question: str,
        *,
        history: Sequence[Json] = (),
        top_k: int | None = None,
        filters: Json | None = None,
    ) -> Answer:
        body = {"question": question, "history": list(history), "top_k": top_k, "filters": filters}
        return self._call(Answer, "POST", "/v1/query", body)

    def search(self, query: str, *, top_k: int | None = None, filters: Json | None = None) -> SearchResults:
        return self._call(
            SearchResults, "POST", "/v1/search", {"query": query, "top_k": top_k, "filters": filters}
        )

    def document(self, document_id: str) -> DocumentView:
        # Dots too, or an id of `..` would be read as a step up the path.
        return self._call(
            DocumentView, "GET", "/v1/documents/" + quote(document_id, safe="").replace(".", "%2E")
        )

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, reply: type[Reply], method: str, path: str, body: Json | None = None) -> Reply:
        token = self._token() if callable(self._token) else self._token
        try:
            response = self._http.request(
                method, path, json=body, headers={"Authorization": f"Bearer {token.strip()}"}
            )
        except httpx2.TransportError as error:
            raise GatewayError(
                f"Cannot reach {self._http.base_url} ({type(error).__name__}).", 0, 5
            ) from error
        if response.is_success:
            return reply.model_validate_json(response.content)
        is_problem = response.headers.get("content-type") == "application/problem+json"
        detail = (
            response.json()["detail"] if is_problem else f"The server answered HTTP {response.status_code}."
        )
        wait = response.headers.get("retry-after", "")
        raise GatewayError(detail, response.status_code, int(wait) if wait.isdecimal() else None)
