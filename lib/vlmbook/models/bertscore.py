"""BERTScore (Zhang et al., arXiv 1904.09675): match each token to the nearest in the other text."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from vlmbook.data import provenance
from vlmbook.errors import InputError
from vlmbook.models import specs
from vlmbook.progress import progress


def bertscore(
    answers: Sequence[str], references: Sequence[str], encoder: str, layer: int, *, device: str = "auto"
) -> list[float]:
    """Each answer's F1 against its reference, from the encoder's states after `layer`, without idf or rescaling."""
    import torch
    from transformers import AutoModel

    from vlmbook.engine.hardware import Runtime
    from vlmbook.models.adapters import pretrained

    recipe, runtime = specs.pretrained(encoder, family="encoder"), Runtime.of(device, "float32")
    provenance.note_model(encoder, revision=recipe.revision, precision="float32")
    tokenizer = pretrained.tokenizer(recipe)
    model = pretrained.network(AutoModel, recipe, runtime).to(runtime.device).eval()
    if not 0 <= layer <= model.config.num_hidden_layers:
        raise InputError(f"{encoder} has {model.config.num_hidden_layers} layers, so it has no layer {layer}.")
    space = " " * (model.config.model_type == "roberta")  # so that the first word is tokenized like any other

    @lru_cache(maxsize=64)
    def states(text: str) -> np.ndarray:
        tokens = tokenizer(space + text.strip(), truncation=True, max_length=512, return_tensors="pt")
        with torch.inference_mode():
            hidden = model(tokens["input_ids"].to(runtime.device), output_hidden_states=True).hidden_states[layer][0]
        return torch.nn.functional.normalize(hidden, dim=-1).cpu().numpy()

    def f1(answer: str, reference: str) -> float:
        if not (answer.strip() and reference.strip()):
            return 0.0
        similarity = states(answer) @ states(reference).T
        if min(similarity.shape) <= 2:
            return 0.0
        # The two special tokens can be matched to, but are not themselves scored.
        precision, recall = similarity.max(axis=1)[1:-1].mean(), similarity.max(axis=0)[1:-1].mean()
        return float(2 * precision * recall / (precision + recall))

    pairs = list(zip(answers, references, strict=True))
    by_reference = sorted(set(pairs), key=lambda pair: pair[::-1])
    scores = {pair: f1(*pair) for pair in progress(by_reference, desc="BERTScore", unit="answer")}
    return [scores[pair] for pair in pairs]
