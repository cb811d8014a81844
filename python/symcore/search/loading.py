"""Imports torch on a thread of its own, where Ctrl-C cannot leave it half imported."""

from __future__ import annotations

import importlib
import os
import sys
import threading

LOADING_SECONDS = 2.5  # about
MODULE = "symcore.neural.guide"
THREAD_NAME = "symcore: import torch"


def start_loading() -> threading.Thread:
    thread = threading.Thread(target=importlib.import_module, args=[MODULE], name=THREAD_NAME)
    thread.start()
    return thread


def is_loaded() -> bool:
    return "torch" in sys.modules and not _loaders()


def has_begun() -> bool:
    return MODULE in sys.modules or bool(_loaders())


def _loaders() -> list[threading.Thread]:
    """A fit that no longer needs the transformer leaves its thread running."""
    return [thread for thread in threading.enumerate() if thread.name == THREAD_NAME]


def _finish_loading() -> None:
    """A forked child would wait for ever for the import's lock."""
    for thread in _loaders():
        if thread is not threading.current_thread():
            thread.join()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_finish_loading)
