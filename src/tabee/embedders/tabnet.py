"""TabNet, supervised or self-supervised."""

from dataclasses import dataclass

import pyarrow as pa

from tabee.embedders.base import Embedder
from tabee.embedders.checks import require
from tabee.embedders.features import Features
from tabee.embedders.preprocessing import Training, read_target
from tabee.options import whole_number
from tabee.stats.arrays import Floats


@dataclass(kw_only=True, eq=False, repr=False)
class TabNet(Embedder):
    """The encoder of TabNet (Arik and Pfister, 2021), on the networks of pytorch-tabnet2.

    Each step attends to a few columns, and the vector is the sum of the steps' outputs. Given `y`
    it learns to predict it, so the vectors hold what bears on `y`. Categories and up to 20 whole
    numbers are classified, other numbers are regressed, and rows without a `y` are left out.
    Without `y` it learns to restore hidden cells. `Embedder` describes the other options.

    Args:
        epochs: The most passes over the rows. It stops early when held-out loss stops falling.
        steps: The number of decision steps.
        device: Where PyTorch trains. By default a CUDA GPU if there is one, or else the CPU.

    Attributes:
        losses_: The held-out loss after each epoch.

    Examples:
        >>> from tabee.datasets import covertype
        >>> table = covertype().table[:300]
        >>> model = TabNet(epochs=2).fit(table[:200], "Cover_Type")
        >>> "Cover_Type" in model.columns_  # the target is not an input
        False
        >>> model.transform(table[200:]).shape
        (100, 16)
    """

    supervised = True

    epochs: int = 30
    steps: int = 3
    device: str | None = None

    def _check(self) -> None:
        whole_number("epochs", self.epochs, 1)
        whole_number("steps", self.steps, 1)
        require("TabNet", "torch", "pytorch_tabnet")

    def _learn(self, training: Training) -> None:
        from tabee.embedders.networks.tabnet import Encoder, Predictor, Restorer
        from tabee.embedders.networks.training import train

        features = self._features = Features(training.fields, training.table, "standard")
        matrix = features.matrix(training.table)
        target = read_target(training.target, training.table) if training.target else None

        def build() -> Encoder:
            if target is None:
                return Restorer(features, self.dimensions, self.steps)
            return Predictor(features, self.dimensions, self.steps, target.classes)

        data = [matrix] if target is None else [matrix[target.rows], target.values]
        self._network, self.losses_ = train(
            build, data, epochs=self.epochs, device=self.device, seed=self.seed
        )
        self._network.average_unseen_levels(features)

    def _embed(self, table: pa.Table) -> Floats:
        return self._network.embed(self._features.matrix(table))
