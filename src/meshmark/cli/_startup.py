"""Choices that make a short run quick, and that only a program may make for its process."""

import atexit
import gc
import os


def tune_interpreter() -> None:
    # Numba's import and each batch make many objects and few cycles. Looking for those at the
    # usual pace, and again at exit, would cost a quarter of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin while we start
