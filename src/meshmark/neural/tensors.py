"""Between the project's sparse rows and PyTorch's dense tensors."""

import numpy as np
import torch
from torch import Tensor

from meshmark.arrays.sparse import Rows


def padded(rows: Rows, device: torch.device) -> tuple[Tensor, Tensor]:
    """The columns of each row, padded with zeros on the right, and where the real ones are."""
    lengths = np.diff(rows.indptr)
    mask = np.arange(lengths.max(initial=1)) < lengths[:, None]
    columns = np.zeros(mask.shape, np.int64)
    columns[mask] = rows.columns
    return torch.from_numpy(columns).to(device), torch.from_numpy(mask).to(device)


def full_precision(like: Tensor) -> torch.autocast:
    """For sparse products and recurrent layers, which lack bfloat16 kernels on most CPUs."""
    return torch.autocast(like.device.type, enabled=False)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
