"""MCP's tool calls, refused as the other routes refuse: early, counted, and without what was typed."""

from typing import Any

from fastapi import Request
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import ValidationError

from ragward.common.errors import InvalidInputError, NotFoundError, TooLargeError
from ragward.common.strict import FieldError
from ragward.gateway.http.bodies import LARGE_BYTES
from ragward.gateway.http.problems import counted, problem_of


class ToolServer(MCPServer[Any]):
    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> Any:
        request = context and context.request_context.request
        assert isinstance(request, Request)
        try:
            return await self._call_checked(name, arguments, context)
        except (InvalidInputError, NotFoundError) as error:
            raise await tool_error(error, request) from None

    async def _call_checked(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None
    ) -> Any:
        if name not in (names := [tool.name for tool in await self.list_tools()]):
            raise NotFoundError(f"No such tool. Use one of: {', '.join(names)}.")
        for key in ("filters", "top_k"):  # the SDK would parse these as JSON, which nothing has counted
            if isinstance(arguments.get(key), str) and len(arguments[key]) > LARGE_BYTES:
                raise TooLargeError(f"As text, `{key}` may have {LARGE_BYTES:,} characters. Send it as JSON.")
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            if isinstance(error.__cause__, ValidationError):
                raise FieldError(name, error.__cause__.errors(), arguments) from None
            raise


async def tool_error(error: Exception, request: Request) -> ToolError:
    """An agent sees no status or header, so the text says whether to try again."""
    error = await counted(error, request)
    problem, wait = problem_of(error, request), getattr(error, "retry_after", 5)
    is_passing = problem.status in (429, 503)
    advice = f"Retry in {wait} seconds." if is_passing else "Do not retry this call unchanged."
    return ToolError(f"{problem.detail} {advice}")
