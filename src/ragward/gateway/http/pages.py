"""The web pages and their files. They hold no data, so they need no sign-in."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse

from ragward.common.errors import NotFoundError
from ragward.common.messages import catalog

router = APIRouter(include_in_schema=False)

WEB = Path(__file__).parents[1] / "web"
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
FILES = frozenset(path.relative_to(WEB).as_posix() for path in WEB.rglob("*") if path.suffix in MEDIA_TYPES)
HEADERS = {
    # With no trusted type allowed, the browser itself refuses to turn any string into markup.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
}


@router.get("/")
def staff_page() -> FileResponse:
    return web_file("index.html")


@router.get("/static/messages.json")
def messages() -> dict[str, dict[str, str]]:
    return catalog()


@router.get("/static/{name:path}")
def web_file(name: str) -> FileResponse:
    if name not in FILES:
        raise NotFoundError("There is no such file. The staff page is at /.")
    path = WEB / name
    return FileResponse(path, media_type=MEDIA_TYPES[path.suffix], headers=HEADERS)
