"""apply's shuffle on its own, since the program merges only tables of many gigabytes."""

import numpy as np
import pyarrow as pa
import pytest
from fairway_runner.shuffle import Shuffle


@pytest.mark.parametrize(("groups", "buckets"), [(1, 5), (40, 5), (90_000, 0), (3000, 5)])
@pytest.mark.parametrize("is_text", [True, False])
def test_groups_are_whole_sorted_and_in_the_tables_order(tmp_path, groups, buckets, is_text):
    pieces, rows = 5, max(groups * 2, 100)
    random = np.random.default_rng(groups)
    keys = random.integers(0, groups, pieces * rows)
    key = pa.array(keys, mask=keys == 7).cast("utf8") if is_text else (keys - 20) * 21
    table = pa.table({"key": key, "row": np.arange(pieces * rows)})
    shuffle = Shuffle(str(tmp_path), ["key"])
    for piece in range(pieces):
        shuffle.split(piece, table.slice(piece * rows, rows), buckets, syncs=bool(buckets))
    for bucket in range(buckets):
        shuffle.merge(bucket, buckets, syncs=False)
    count = shuffle.index(pieces, buckets, syncs=False)

    expected = table.sort_by("key")
    assert [key for (key,) in shuffle.keys(0, count)] == expected["key"].unique().to_pylist()
    assert shuffle.read(0, count).equals(expected)
    assert shuffle.read(count - 1, count).equals(expected[-int(shuffle.sizes[-1]) :])
    assert bool(list(tmp_path.glob("split-?"))) != bool(buckets)
