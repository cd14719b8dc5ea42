"""Where things are kept in an AnnData."""

from collections.abc import Container

from parcella._core import added_key

SPATIAL = "spatial"
SAMPLE = "sample"
DOMAIN = "domain"
CONFIDENCE = "confidence"
UNS = "parcella"


def confidence_of(key: str) -> str:
    return added_key(key, CONFIDENCE)


def unused(name: str, taken: Container[str], prefix: str = "input_") -> str:
    """The name, with the prefix put before it until it is free."""
    return unused(prefix + name, taken, prefix) if name in taken else name
