"""The PCA by which tabee explains a bare table, as a model that can embed held-out rows."""

import numpy as np

from tabee.embedders import Embedder
from tabee.transforms.projection import fit_projection


class PCA(Embedder):
    def _check(self):
        pass

    def _learn(self, training):
        columns = [field.column for field in training.fields]
        self._projection = fit_projection(columns, training.table, self.dimensions, faint=0)

    def _embed(self, table):
        vectors = self._projection.project(table)
        return np.pad(vectors, [(0, 0), (0, self.dimensions - vectors.shape[1])])
