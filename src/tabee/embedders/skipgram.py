"""Skip-gram with negative sampling (Mikolov et al., 2013), and rows as sums of token vectors."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from tabee.embedders.fields import Field
from tabee.progress import progress_bar
from tabee.stats.arrays import Floats, Ints, blocks, group_sums, spans
from tabee.threads import single_blas

NEGATIVES = 5  # for each true pair
POOL = 64  # negative words that a batch shares, so that one matrix product scores them all
RATE = 0.6  # from 0.3 to 3, the vectors of three real tables predict about equally well
FEWEST_STEPS, MOST_BATCH_WORDS = 500, 4096


@single_blas()
def skip_gram(
    passes: Iterable[Ints], sentences: int, counts: Ints, *, dimensions: int, window: int, seed: int
) -> Floats:
    """A vector for each word, trained by AdaGrad at a rate that falls to zero.

    Words are numbers from 0, and `counts` says how common each is. Each pass holds sentences in
    shape (sentences, length), and there are `sentences` in all the passes.
    """
    rng = np.random.default_rng(seed)
    words = _Weights(rng.uniform(-1, 1, (len(counts), dimensions)) / dimensions)
    contexts = _Weights(np.zeros((len(counts), dimensions)))
    noise, done = np.cumsum(counts**0.75), 0
    with progress_bar("Training", sentences, " sentences") as bar:
        for one_pass in passes:
            size = min(sentences // FEWEST_STEPS, MOST_BATCH_WORDS // one_pass.shape[1])
            for block in blocks(len(one_pass), max(size, 1)):
                batch, pool = one_pass[block].T, noise.searchsorted(rng.random(POOL) * noise[-1])
                vectors = words.values[batch], contexts.values[batch], contexts.values[pool]
                of_words, *of_contexts = gradients(*vectors, window)
                rate = RATE * (1 - done / sentences)
                words.ascend(batch.ravel(), of_words, rate)
                contexts.ascend(np.append(batch, pool), np.vstack(of_contexts), rate)
                done += batch.shape[1]
                bar.update(batch.shape[1])
    return words.values


def gradients(
    words: Floats, contexts: Floats, negatives: Floats, window: int
) -> tuple[Floats, Floats, Floats]:
    """The log-likelihood's gradient for each of these vectors, one to a row.

    `words` and `contexts` have shape (length, sentences, dimensions). A pair of places counts for
    less the farther apart they are, as it does on average under a window of random size.
    """
    from scipy.special import expit

    of_words, of_contexts = np.zeros_like(words), np.zeros_like(contexts)
    pairs = np.zeros((*words.shape[:2], 1), words.dtype)
    for gap in range(1, min(window + 1, len(words))):
        weight, early, late = 1 - (gap - 1) / window, slice(-gap), slice(gap, None)
        for word, context in ((early, late), (late, early)):
            scores = np.einsum("ijk,ijk->ij", words[word], contexts[context])
            errors = weight * expit(-scores)[..., None]
            of_words[word] += errors * contexts[context]
            of_contexts[context] += errors * words[word]
            pairs[word] += weight
    flat = words.reshape(pairs.size, -1)
    errors = expit(flat @ negatives.T) * (pairs.reshape(-1, 1) * (-NEGATIVES / len(negatives)))
    of_words = of_words.reshape(flat.shape) + errors @ negatives
    return of_words, of_contexts.reshape(flat.shape), errors.T @ flat


class _Weights:
    """Vectors under AdaGrad, which keeps a word that fills a batch from overshooting."""

    def __init__(self, values: Floats) -> None:
        self.values = values.astype(np.float32)
        self._squares = np.ones(len(values), np.float32)

    def ascend(self, rows: Ints, gradients: Floats, rate: float) -> None:
        distinct, places = np.unique(rows, return_inverse=True)
        sums = group_sums(gradients, places, len(distinct))
        self._squares[distinct] += np.square(sums).mean(axis=1)
        self.values[distinct] += sums * (rate / np.sqrt(self._squares[distinct]))[:, None]


class TokenVectors:
    """One vector for each token of each field, stacked in the fields' order."""

    def __init__(self, fields: list[Field], vectors: Floats) -> None:
        parts = zip(fields, spans([field.size for field in fields]), strict=True)
        self._lookups = [(field, field.lookup(vectors[span])) for field, span in parts]

    def add_up(self, table: pa.Table) -> Floats:
        """For each row, the sum of its cells' vectors."""
        return np.asarray(sum(lookup[field.tokens(table)] for field, lookup in self._lookups))
