"""Writing a file so that a crash cannot leave half of it."""

from __future__ import annotations

import os
import uuid
from pathlib import Path


def require_writable(path: Path) -> None:
    """Call it before long work, so that the work is not lost to a mistyped name."""
    folder = path.resolve().parent
    if not folder.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {folder}")
    if path.is_dir() or not os.access(folder, os.W_OK):
        raise PermissionError(f"cannot write {path}: it is a folder, or in one that is read-only")


def write_atomically(path: Path, content: bytes) -> None:
    """Afterwards `path` holds either all of `content`, or what it held before."""
    require_writable(path)
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
