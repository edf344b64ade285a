import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vlmbook.engine.packing import Tree, as_rows, token_batches, visibility

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
vocabularies = st.sampled_from([[0, 1, 255, 256], [0, 256, 65_534, 65_535]])
sequences = vocabularies.flatmap(
    lambda tokens: st.lists(st.lists(st.sampled_from(tokens), min_size=1, max_size=14), min_size=1, max_size=25)
)


def prefix_of_each_node(tree, given):
    return [tuple(given[owner][: depth + 1]) for owner, depth in zip(tree.owners, tree.depths, strict=True)]


@seeded
@given(sequences)
def test_there_is_one_node_for_each_distinct_prefix(given):
    tree = Tree.of(as_rows(given))
    prefixes = prefix_of_each_node(tree, given)
    assert prefixes == sorted({tuple(s[:n]) for s in given for n in range(1, len(s) + 1)})
    assert tree.tokens.tolist() == [prefix[-1] for prefix in prefixes]
    assert [list(prefixes[end]) for end in tree.ends] == given
    assert np.where(tree.paths < 0, -1, tree.tokens[tree.paths]).tolist() == as_rows(given).tolist()


@seeded
@given(sequences, st.sampled_from([1, 3, 8, 32]))
def test_each_node_attends_to_its_own_prefixes_once_each(given, width):
    tree = Tree.of(as_rows(given))
    prefixes = prefix_of_each_node(tree, given)
    nodes, keys, last_readers = tree.runs(width)
    mask = visibility(nodes, keys, last_readers)
    assert nodes.ravel()[: len(prefixes)].tolist() == list(range(len(prefixes)))
    for (run, slot), node in np.ndenumerate(nodes):
        seen = sorted(prefixes[key] for key in keys[run][mask[run, slot]])
        assert seen == [prefixes[node][:n] for n in range(1, len(prefixes[node]) + 1)]


@pytest.mark.parametrize("shares_prefixes", [True, False])
@seeded
@given(sequences, st.integers(1, 60))
def test_batches_hold_every_sequence_once_and_keep_to_the_budget(shares_prefixes, given, budget):
    rows = as_rows(given)
    batches = token_batches(rows, budget, shares_prefixes)
    assert sorted(np.concatenate(batches)) == list(range(len(given)))
    for batch in batches:
        cost = len(Tree.of(rows[batch]).tokens) if shares_prefixes else sum(len(given[i]) for i in batch)
        assert cost <= budget + rows.shape[1]
