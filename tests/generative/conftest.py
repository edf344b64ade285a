from functools import partial

import pytest
import transformers as hf

from tests.generative.common import SMOL_END, load
from tests.models import generators
from tests.models.generators import stock_tokens


@pytest.fixture(scope="package")
def model(generative_spec):
    return load(generative_spec)


@pytest.fixture(scope="package")
def stock(generative_spec):
    """(path, question, answer) -> the log-probabilities of the answer's tokens, and then of the end of the turn."""
    folder = generative_spec.partition("hf:")[2]
    parts = hf.AutoModelForImageTextToText.from_pretrained(folder), generators.smolvlm()[1]
    return partial(stock_tokens, *parts, end=SMOL_END, lead=" ")
