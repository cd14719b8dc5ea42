"""Where things are kept in an AnnData."""

SPATIAL = "spatial"
SAMPLE = "sample"
DOMAIN = "domain"
CONFIDENCE = "confidence"
UNS = "parcella"


def confidence_of(key: str) -> str:
    """The column that holds the confidence of the domains in `key`."""
    return CONFIDENCE if key == DOMAIN else f"{key}_{CONFIDENCE}"
