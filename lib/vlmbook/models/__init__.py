"""Models behind one interface. Importing this loads no torch, and a run that the store can serve loads no weights."""

# ruff: noqa: F401 - the names that `__all__` leaves out are for the studies
from vlmbook.models.generative import GenerativeModel
from vlmbook.models.loading import (
    as_model,
    interpolate,
    load_language_model,
    load_model,
    load_sentence_encoder,
    variants,
    vary,
)
from vlmbook.models.model import LanguageModel, Model, embed_together
from vlmbook.models.specs import expand, name_of

__all__ = ["Model", "embed_together", "expand", "interpolate", "load_model", "vary"]
