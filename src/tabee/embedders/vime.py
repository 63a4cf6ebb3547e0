"""VIME's self-supervised encoder."""

from dataclasses import dataclass

import pyarrow as pa

from tabee.embedders.base import Embedder
from tabee.embedders.checks import positive_number, require
from tabee.embedders.features import Features
from tabee.embedders.preprocessing import Training
from tabee.options import whole_number
from tabee.stats.arrays import Floats


@dataclass(kw_only=True, eq=False, repr=False)
class VIME(Embedder):
    """The encoder of VIME (Yoon, Zhang, Jordon and van der Schaar, 2020).

    It needs no labels. Random cells are swapped for the same column's value in another row, and a
    network learns to tell which cells changed and to restore them. It can do so only from how the
    columns go together, so that is what its vectors hold. `Embedder` describes the other options.

    Args:
        epochs: The most passes over the rows. It stops early when held-out loss stops falling.
        mask_probability: The chance that a cell is swapped.
        alpha: How much restoring the cells counts, against telling which of them changed.
        device: Where PyTorch trains. By default a CUDA GPU if there is one, or else the CPU.

    Attributes:
        losses_: The held-out loss after each epoch.

    Examples:
        >>> from tabee.datasets import covertype
        >>> table = covertype().table[:300]
        >>> model = VIME(epochs=2, exclude="Cover_Type").fit(table[:200])
        >>> model.transform(table[200:]).shape
        (100, 16)
    """

    epochs: int = 30
    mask_probability: float = 0.3
    alpha: float = 2.0
    device: str | None = None

    def _check(self) -> None:
        whole_number("epochs", self.epochs, 1)
        positive_number("mask_probability", self.mask_probability, below=1)
        positive_number("alpha", self.alpha)
        require("VIME", "torch")

    def _learn(self, training: Training) -> None:
        from tabee.embedders.networks.training import train
        from tabee.embedders.networks.vime import Denoiser

        features = self._features = Features(training.fields, training.table, "range")
        self._network, self.losses_ = train(
            lambda: Denoiser(features, self.dimensions, self.mask_probability, self.alpha),
            [features.matrix(training.table)],
            epochs=self.epochs,
            device=self.device,
            seed=self.seed,
        )

    def _embed(self, table: pa.Table) -> Floats:
        return self._network.embed(self._features.matrix(table))
