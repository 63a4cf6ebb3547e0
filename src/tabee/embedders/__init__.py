"""Models that turn a raw table into one vector per row, as scikit-learn transformers.

`TabNet` and `VIME` need the extra `embedders`, and import it when they are fitted.
"""

from tabee.embedders.base import Embedder
from tabee.embedders.embdi import EmbDI
from tabee.embedders.pca import PCA
from tabee.embedders.tabnet import TabNet
from tabee.embedders.vime import VIME
from tabee.embedders.word2vec import Word2Vec

__all__ = ["PCA", "VIME", "EmbDI", "Embedder", "TabNet", "Word2Vec"]
