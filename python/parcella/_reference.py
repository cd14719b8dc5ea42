"""What is kept of labelled samples in order to label others."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from parcella import _core


class Reference:
    """Domains and their preprocessing. Made by `pc.tl.reference`, or loaded from a file."""

    def __init__(self, core: _core.Reference) -> None:
        self.core = core

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Reference":
        """Read a reference file, or the one in a result folder."""
        return cls(_core.Reference.load(path))

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the file that `parcella extend --reference` reads. `force` replaces one."""
        self.core.save(path, force)

    @property
    def domains(self) -> list[str]:
        return self.core.domains

    @property
    def features(self) -> list[str]:
        return self.core.features

    def rename(self, names: Mapping[str, str] | Mapping[int, str]) -> "Reference":
        """A copy with domains renamed. Those that end up with one name are merged."""
        return Reference(self.core.edit({str(old): str(new) for old, new in names.items()}, []))

    def drop(self, domains: str | int | Iterable[str | int]) -> "Reference":
        """A copy without those domains."""
        if isinstance(domains, str) or not isinstance(domains, Iterable):
            domains = [domains]
        return Reference(self.core.edit({}, [str(name) for name in domains]))

    def to_bytes(self) -> bytes:
        """The content of the file."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "reference.h5")
            self.save(path)
            return path.read_bytes()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Reference":
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "reference.h5")
            path.write_bytes(content)
            return cls.load(path)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bytes, (self.to_bytes(),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and self.core.equals(other.core)

    def __repr__(self) -> str:
        return f"Reference(domains={self.domains}, {len(self.features)} features)"
