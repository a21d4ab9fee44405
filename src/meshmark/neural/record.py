"""What a training run leaves in the model folder for people to read: figures and plots."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from meshmark.files import fastjson

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass
class Record:
    losses: dict[str, list[float]] = field(default_factory=dict)  # of each network, by step
    facts: dict[str, object] = field(default_factory=dict)
    plots: dict[str, "Figure"] = field(default_factory=dict)

    def plot(self, name: str, **labels: str) -> "Axes":
        """Start the plot that will be saved under this name."""
        from matplotlib.figure import Figure

        figure = self.plots[name] = Figure(layout="constrained")
        return figure.add_subplot(**labels)

    def save(self, folder: Path) -> None:
        if not self.losses:  # a loaded model has no run to describe
            return
        axes = self.plot("loss", xlabel="step", ylabel="training loss", yscale="log")
        for name, curve in self.losses.items():
            window = max(1, len(curve) // 100)
            means = np.convolve(curve, np.ones(window) / window, "valid")
            axes.plot(np.arange(window, len(curve) + 1), means, label=name)
        axes.legend()
        for name, figure in self.plots.items():
            figure.savefig(folder / f"{name}.png")
        (folder / "training.json").write_bytes(fastjson.dumps(self.facts | {"losses": self.losses}))
