"""Memory settings for a process that is webarc's own. The Python API leaves its caller's alone."""

import gc
import sys
from contextlib import suppress

_M_ARENA_MAX = -8


def tune_process() -> None:
    tune_garbage_collector()
    if sys.platform == "linux":
        import ctypes

        # glibc gives each thread a heap that keeps what it frees, which doubles a long run's peak.
        with suppress(AttributeError):  # Not glibc.
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def tune_garbage_collector() -> None:
    """Python's default spends a tenth of a run looking for cycles."""
    gc.set_threshold(50_000, 20, 100)
