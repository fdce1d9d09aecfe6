import numpy as np
import pytest

from keras_nli.text.ragged import RaggedInputs
from keras_nli.training.dataset.batching import Batches
from keras_nli.training.dataset.preparation import Split


def batches(count=1003, long_rows=(), **options):
    lengths = np.random.default_rng(0).integers(1, 40, count)
    lengths[: len(long_rows)] = long_rows
    inputs = RaggedInputs(
        {"premise_words": np.ones(lengths.sum(), "uint8")}, {"premise_words": lengths}
    )
    gold = np.arange(count) % 2
    split = Split(inputs, gold, np.eye(2)[gold], [])
    return Batches(split, ["premise_words"], 10, np.array([1.0, 3.0]), **options), lengths


def test_an_epoch_holds_every_pair_once_with_little_padding():
    source, lengths = batches()
    order = source.shuffled(seed=1, epoch=2)
    assert sorted(np.concatenate(order)) == list(range(1003))
    assert sum(len(rows) * lengths[rows].max() for rows in order) < 1.05 * lengths.sum()


def test_the_order_depends_on_seed_and_epoch_alone():
    def order(seed, epoch):
        return np.concatenate(batches()[0].shuffled(seed, epoch)).tolist()

    assert order(1, 2) == order(1, 2)
    assert order(1, 3) != order(1, 2) != order(2, 2)


def test_shards_of_an_uneven_batch_weigh_one_in_all():
    shards = [batches()[0].shard(np.array([0, 1, 2]), i, replicas=2) for i in range(2)]
    assert np.concatenate([s["share"] for s in shards]) == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0])
    assert np.concatenate([s["weight"] for s in shards]) == pytest.approx([1 / 3, 1, 1 / 3, 0])


def test_xla_sees_few_shapes():
    source, _ = batches(fixed_shapes=True)
    shapes = {
        source.shard(rows, 0, 1)["inputs"]["premise_words"].shape for rows in source.shuffled(0, 0)
    }
    assert shapes == {(10, 8), (10, 16), (10, 32), (10, 64)}


def shapes_of(parts):
    return [[shard["inputs"]["premise_words"].shape for shard in part.shards] for part in parts]


def test_a_batch_within_the_default_limit_stays_whole_and_in_order():
    source, _ = batches(long_rows=[511])  # The tree of 256 tokens.
    rows = np.array([5, 0, 3])
    ((shards, fraction),) = source.parts(rows, [0], 1)
    assert fraction == 1
    np.testing.assert_equal(shards, [source.shard(rows, 0, 1)])


def test_a_long_pair_trains_and_validates_apart_from_short_ones():
    source, lengths = batches(long_rows=[4096])
    parts = source.parts(np.arange(10), [0], 1)
    assert shapes_of(parts) == [[(1, 4096)], [(9, lengths[1:10].max())]]
    assert [part.fraction for part in parts] == [0.1, 0.9]
    assert [rows.tolist() for rows in source.in_order() if 0 in rows] == [[0]]
    assert sorted(np.concatenate(source.in_order())) == list(range(1003))


def test_xla_does_not_fill_a_long_part_up_to_a_whole_batch():
    source, _ = batches(long_rows=[4000, 4000, 4000], fixed_shapes=True)
    first, second, rest = shapes_of(source.parts(np.arange(10), [0, 1], 2))
    assert [*first, second[0]] == [(1, 4096)] * 3
    assert [rows for rows, _ in rest] == [4, 4]
