"""Where things are kept in an AnnData."""

from collections.abc import Container

SPATIAL = "spatial"
SAMPLE = "sample"
DOMAIN = "domain"
CONFIDENCE = "confidence"
UNS = "parcella"


def confidence_of(key: str) -> str:
    """The column that holds the confidence of the domains in `key`."""
    return CONFIDENCE if key == DOMAIN else f"{key}_{CONFIDENCE}"


def unused(name: str, taken: Container[str], prefix: str = "input_") -> str:
    """The name, with the prefix put before it until it is free."""
    return unused(prefix + name, taken, prefix) if name in taken else name
