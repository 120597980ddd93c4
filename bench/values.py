"""Random columns that look like research data: skewed frequencies, repeated words, gaps."""

from datetime import date
from functools import cache

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

LATIN = tuple(
    start + vowel + end
    for start in [*"bcdfghjklmprstvw", "br", "ch", "sh", "st", "tr"]
    for vowel in [*"aeiou", "ea", "ou"]
    for end in ["", "", "", "n", "r", "l", "s"]
)
ACCENTED = tuple(start + vowel for start in "bcçdłmnñrsšž" for vowel in "aáäeéèiíoöøuü")
CYRILLIC = tuple(start + vowel for start in "бвгджзклмнпрст" for vowel in "аеиоуыя")
HAN = tuple(chr(code) for code in range(0x4E00, 0x5A00))
FIRST_DAY = (date(2018, 1, 1) - date(1970, 1, 1)).days


@cache
def vocabulary(seed: int, size: int, syllables: tuple[str, ...]) -> pl.Series:
    """Made-up words of one to four syllables. The early ones, drawn most often, are shortest."""
    random = np.random.default_rng([seed, size])
    lengths = np.sort(random.choice([1, 2, 3, 4], size, p=[0.01, 0.44, 0.45, 0.1]))
    picks = random.integers(len(syllables), size=(size, 4)).tolist()
    return pl.Series("".join(syllables[i] for i in row[:n]) for row, n in zip(picks, lengths))


@cache
def zipf_table(size: int) -> NDArray[np.int64]:
    """Each rank below size, repeated in proportion to 1 / (rank + 1)."""
    return np.repeat(np.arange(size), np.round(4 * size / np.arange(1, size + 1)).astype(np.int64))


def digits(numbers: pl.Series, width: int) -> pl.Series:
    return numbers.cast(pl.String).str.zfill(width)


class Values:
    """Makes the columns of one block of rows. Blocks of one seed share their vocabularies."""

    def __init__(self, seed: int, first_row: int, rows: int) -> None:
        self.seed = seed
        self.first_row = first_row
        self.rows = rows
        self.random = np.random.default_rng([seed, first_row])

    def ids(self) -> pl.Series:
        return pl.Series(np.arange(self.rows) + self.first_row + 1)

    def integers(self, low: int, high: int) -> pl.Series:
        return pl.Series(self.random.integers(low, high, self.rows))

    def ranks(self, size: int, count: int | None = None) -> pl.Series:
        """Zipf-distributed integers below size."""
        return pl.Series(self.random.choice(zipf_table(size), count or self.rows))

    def doubles(self, magnitude: float) -> pl.Series:
        return pl.Series(self.random.normal(0, magnitude, self.rows))

    def amounts(self) -> pl.Series:
        cents = pl.Series(self.random.lognormal(9.5, 1.2, self.rows).astype(np.int64))
        return digits(cents // 100, 1) + "." + digits(cents % 100, 2)

    def dates(self) -> pl.Series:
        return self.integers(FIRST_DAY, FIRST_DAY + 6 * 365).cast(pl.Date)

    def times_after(self, dates: pl.Series) -> pl.Series:
        seconds = dates.cast(pl.Int64) * 86400 + self.integers(0, 30 * 86400)
        return (seconds * 1000).cast(pl.Datetime("ms"))

    def choices(self, *options: str) -> pl.Series:
        return pl.Series(options).gather(self.ranks(len(options)))

    def codes(self, prefix: str, size: int) -> pl.Series:
        return prefix + digits(self.ranks(size), len(str(size - 1)))

    def names(self, size: int, syllables: tuple[str, ...] = LATIN) -> pl.Series:
        # Shuffled, since common names are no shorter than rare ones.
        return shuffled_names(self.seed, size, syllables).gather(self.ranks(size))

    def addresses(self) -> pl.Series:
        kind = self.choices("Street", "Avenue", "Road", "Drive", "Lane", "Court", "Boulevard")
        return digits(self.integers(1, 9999), 1) + " " + self.names(8000) + " " + kind

    def prose(
        self, mean_words: int, syllables: tuple[str, ...] = LATIN, marks: tuple[str, ...] = ()
    ) -> pl.Series:
        """Runs of words. One word in twenty is dressed by one of marks, such as '"{}"'."""
        counts = 2 + self.random.poisson(self.random.exponential(mean_words - 2, self.rows))
        offsets = np.concatenate([[0], np.cumsum(counts)])
        words = vocabulary(self.seed, 30000, syllables)
        picks = self.ranks(len(words), int(offsets[-1])).to_numpy()
        if marks:
            dress = self.random.integers(20 * len(marks), size=len(picks)) + 1
            picks = picks + np.where(dress <= len(marks), dress, 0) * len(words)
            edges = (mark.split("{}") for mark in marks)
            words = pl.concat([words, *(before + words + after for before, after in edges)])
        texts = words.to_arrow().cast(pa.string()).take(picks)
        return pl.Series(pc.binary_join(pa.ListArray.from_arrays(offsets, texts), " "))

    def with_gaps(self, column: pl.Series, share: float) -> pl.Series:
        return column.set(pl.Series(self.random.random(self.rows) < share), None)


@cache
def shuffled_names(seed: int, size: int, syllables: tuple[str, ...]) -> pl.Series:
    order = np.random.default_rng(seed).permutation(size)
    return vocabulary(seed, size, syllables).gather(order).str.to_titlecase()
