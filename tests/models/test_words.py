import open_clip
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from vlmbook.models.adapters.openclip import WordTokenizer

PIECES = [
    "a",
    "Dog",
    "'s",
    "'LL",
    " ",
    "  ",
    ".",
    "_",
    "42",
    "&amp;",
    "é",
    "Ã©",
    "\t",
    "\n",
    "ﬁ",
    "<end_of_text>",
    "\ud800",
]
texts = st.lists(st.sampled_from(PIECES) | st.characters(max_codepoint=127), max_size=14).map("".join)


@pytest.fixture(scope="module")
def tokenizer():
    return open_clip.SimpleTokenizer(context_length=10)


@pytest.mark.parametrize("cleaning", ["lower", "whitespace", "canonicalize"])
@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(texts, min_size=1, max_size=8))
@example([""])
@example(["é", " ", "a " * 8, "a " * 9, "é " * 30, " a"])
def test_tokens_are_open_clips(tokenizer, cleaning, texts):
    tokenizer.clean_fn = open_clip.tokenizer.get_clean_fn(cleaning)
    rows, cut = WordTokenizer(tokenizer)(texts)
    theirs = tokenizer(texts).numpy()
    assert rows.clip(min=0).tolist() == theirs[:, : rows.shape[1]].tolist() and not theirs[:, rows.shape[1] :].any()
    assert cut.tolist() == [len(tokenizer.encode(text)) > 8 for text in texts]
