"""Where things are kept in an AnnData."""

from collections.abc import Container

SPATIAL = "spatial"
SAMPLE = "sample"
DOMAIN = "domain"
CONFIDENCE = "confidence"
UNS = "parcella"


# What `uns[UNS]` says of the input. Its other entries are runs.
_INPUT_NOTES = (
    "um_per_unit",
    "passive_features",
    "values",
    "read",
    "sample_key",
    "spatial_key",
    "id_key",
)


def run_of(key: str) -> str:
    """The entry of `uns[UNS]` for the run that wrote `obs[key]`, which is never one of those."""
    return f"{key}_" if key.rstrip("_") in _INPUT_NOTES else key


def added_key(key: str, name: str) -> str:
    """The column for something per cell that follows from the domains in `key`."""
    return name if key == DOMAIN else f"{key}_{name}"


def confidence_of(key: str) -> str:
    return added_key(key, CONFIDENCE)


def unused(name: str, taken: Container[str], prefix: str = "input_") -> str:
    """The name, with the prefix put before it until it is free."""
    return unused(prefix + name, taken, prefix) if name in taken else name
