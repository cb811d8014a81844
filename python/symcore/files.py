"""Writing a file so that nothing is lost: not half of it to a crash, nor another to a slip."""

from __future__ import annotations

import os
import re
import shutil
import uuid
from pathlib import Path
from typing import NamedTuple

HEAD_BYTES = 1024


class Kind(NamedTuple):
    """Of an output, which may replace only an earlier one of its kind."""

    noun: str
    mark: bytes  # a pattern, that the head of each such file matches


MODEL = Kind("a symcore model", rb'(?s).{0,3}\{.*"format":\s*"symcore-model"')
REPORT = Kind("a symcore report", rb"(?s)<!doctype html>.*<title>symcore: ")
WEIGHTS = Kind("weights from `symcore train`", rb'(?s).{8}\{"__metadata__":\{"symcore":')


def require_writable(path: Path, kind: Kind) -> None:
    """Call it before long work, so that the work is not lost to a mistyped name."""
    if _is_stream(path):
        return
    folder = path.resolve().parent
    if not folder.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {folder}")
    if path.is_dir() or not os.access(folder, os.W_OK):
        raise PermissionError(f"cannot write {path}: it is a folder, or in one that is read-only")
    if not path.exists():
        return
    if not os.access(path, os.W_OK):
        raise PermissionError(f"cannot write {path}: it is read-only")
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if head and not re.match(kind.mark, head):
        raise ValueError(
            f"will not replace {path}, which does not hold {kind.noun}; choose another name"
        )


def write_output(path: Path, content: bytes, kind: Kind) -> None:
    """Afterwards a file holds either all of `content`, or what it held before."""
    require_writable(path, kind)
    if _is_stream(path):
        path.write_bytes(content)
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """Such as a pipe, or /dev/null."""
    return path.exists() and not (path.is_file() or path.is_dir())
