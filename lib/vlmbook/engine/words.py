"""Tokenize many texts at once with CLIP's tokenizer, each distinct word only once."""

import copy
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vlmbook.engine.packing import EMPTY

if TYPE_CHECKING:
    from open_clip.tokenizer import SimpleTokenizer


class WordTokenizer:
    """Gives the tokens that open_clip's `SimpleTokenizer` gives. None of those spans a space."""

    def __init__(self, tokenizer: "SimpleTokenizer") -> None:
        from open_clip.tokenizer import get_clean_fn

        self.tokenizer = tokenizer
        for_plain_words = copy.copy(tokenizer)
        without_repair = {get_clean_fn("lower"): str.lower, get_clean_fn("whitespace"): str}
        for_plain_words.clean_fn = without_repair.get(tokenizer.clean_fn, tokenizer.clean_fn)
        self._encode_word = lru_cache(2**18)(for_plain_words.encode)

    def __call__(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Rows of tokens, as `engine.packing` holds them, and whether each text was cut to fit."""
        # The tokenizer spends its time repairing text. Printable ASCII with no HTML entity needs none.
        plain = [text if text.isascii() and text.isprintable() and "&" not in text else "" for text in texts]
        column = pa.array(plain, pa.large_string())
        repaired = np.flatnonzero(pc.call_function("equal", [column, ""]))
        split = pc.call_function("ascii_split_whitespace", [column])
        words = split.values.dictionary_encode()

        # A text is a list of pieces. One that needs repair is a single piece, in place of its one empty word.
        piece_tokens = [self._encode_word(word) for word in words.dictionary.to_pylist()]
        pieces, text_starts = np.array(words.indices), np.asarray(split.offsets)
        pieces[text_starts[repaired]] = len(piece_tokens) + np.arange(len(repaired))
        piece_tokens += [self.tokenizer.encode(texts[index]) for index in repaired.tolist()]

        joined = pa.array(piece_tokens, pa.large_list(pa.int32())).take(pieces)
        return self._framed(np.asarray(joined.values), np.diff(np.asarray(joined.offsets)[text_starts]))

    def _framed(self, tokens: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Texts that stand end to end, each as a row between the start and end tokens."""
        room = self.tokenizer.context_length - 2
        kept = lengths.clip(max=room)
        if (lengths > room).any():
            places = np.arange(len(tokens)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
            tokens = tokens[places < room]
        rows = np.full((len(lengths), kept.max() + 2), EMPTY, np.int32)
        rows[:, 0] = self.tokenizer.sot_token_id
        places = np.arange(rows.shape[1])
        rows[((places > 0) & (places <= places[:, None])).take(kept, axis=0)] = tokens
        rows[np.arange(len(rows)), kept + 1] = self.tokenizer.eot_token_id
        return rows, lengths > room
