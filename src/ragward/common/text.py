"""Text from outside, made safe to store."""


def storable(text: str) -> str:
    """JSON can spell a NUL or half a surrogate pair, which databases and tokenizers refuse."""
    return text.encode(errors="replace").decode().replace("\x00", " ")
