"""Addressing an OpenAI-compatible server.

OpenAI's own client is not used, since it sends what its environment variables hold to any server.
"""

import os
import re

import httpx2

from ragward.common.errors import ConfigurationError

_OPENAI_ACCOUNT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_HEADER = re.compile(r"\s*([\w-]+)\s*:\s*([ -~]*?)\s*", re.ASCII)


def is_openai(base_url: str) -> bool:
    return f".{httpx2.URL(base_url).host}".rstrip(".").endswith(".api.openai.com")


def route(base_url: str, path: str) -> httpx2.URL:
    url = httpx2.URL(base_url)
    return url.copy_with(path=f"{url.path.rstrip('/')}/{path}")


def headers_for(base_url: str, credential: dict[str, str], headers_env: str | None) -> httpx2.Headers:
    headers = httpx2.Headers(credential)
    if is_openai(base_url):
        headers.update({name: os.environ[it] for name, it in _OPENAI_ACCOUNT.items() if os.environ.get(it)})
        headers.update(_headers_in("OPENAI_CUSTOM_HEADERS"))
    if headers_env:
        if not (own := _headers_in(headers_env)):
            raise ConfigurationError(f"headers_env names {headers_env}, which is not set.")
        headers.update(own)
    return headers


def _headers_in(variable: str) -> dict[str, str]:
    headers = {}
    for line in filter(str.strip, os.environ.get(variable, "").splitlines()):
        if not (header := _HEADER.fullmatch(line)):
            raise ConfigurationError(f"{variable} must hold one header a line, like `Name: value`, in ASCII.")
        headers[header[1]] = header[2]
    return headers
