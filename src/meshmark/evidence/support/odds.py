"""Log odds and other logarithms, stored in one byte each."""

import numpy as np

STEP = 16  # they are stored in sixteenths


def in_steps(values: np.ndarray) -> np.ndarray:
    return np.clip(np.rint(values * STEP), -127, 127).astype(np.int8)
