"""Skip-gram by gensim, and rows as sums of token vectors."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from tabee.embedders.fields import Field
from tabee.progress import progress_bar
from tabee.stats.arrays import Floats, Ints, blocks, spans


def skip_gram(
    passes: Iterable[Ints], sentences: int, counts: Ints, *, dimensions: int, window: int, seed: int
) -> Floats:
    """A vector for each word, by negative sampling.

    Words are numbers from 0, and `counts` says how common each is. Each pass holds sentences in
    shape (sentences, length), and there are `sentences` in all the passes.
    """
    from gensim.models import Word2Vec

    words = np.arange(len(counts)).astype(str).astype(object)
    model = Word2Vec(
        vector_size=dimensions,
        window=window,
        sg=1,
        min_count=1,
        sample=0,  # in a table all tokens are frequent, and none is a stop word
        workers=1,  # with more, the result depends on how the threads take turns
        seed=seed,
    )
    model.build_vocab_from_freq(dict(zip(words, counts.tolist(), strict=True)))
    failures: list[Exception] = []

    def corpus() -> Iterator[list[str]]:
        # gensim reads this on a thread of its own, and would wait for ever if that one died.
        try:
            for one_pass in passes:
                for block in blocks(len(one_pass), 1024):
                    yield from words[one_pass[block]].tolist()
                    bar.update(block.stop - block.start)
        except Exception as error:
            failures.append(error)

    with progress_bar("Training", sentences, " sentences") as bar:
        model.train(_Once(corpus()), total_examples=sentences, epochs=1)
    if failures:
        raise failures[0]
    vectors: Floats = model.wv[words.tolist()]
    return vectors


class _Once:
    """Wraps a generator, which gensim refuses because a second epoch would find it empty."""

    def __init__(self, sentences: Iterator[list[str]]) -> None:
        self._sentences = sentences

    def __iter__(self) -> Iterator[list[str]]:
        return self._sentences


class TokenVectors:
    """One vector for each token of each field, stacked in the fields' order."""

    def __init__(self, fields: list[Field], vectors: Floats) -> None:
        parts = zip(fields, spans([field.size for field in fields]), strict=True)
        self._lookups = [(field, field.lookup(vectors[span])) for field, span in parts]

    def add_up(self, table: pa.Table) -> Floats:
        """For each row, the sum of its cells' vectors."""
        return np.asarray(sum(lookup[field.tokens(table)] for field, lookup in self._lookups))
