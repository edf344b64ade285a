import re

import pytest

from tests.models.chat_server import serving
from vlmbook import composition
from vlmbook.composition.writing.paper import parse_caption
from vlmbook.composition.writing.scenes import Primitive
from vlmbook.models.chat import ChatClient

PRIMITIVES = [
    Primitive("object", "man", 0),
    Primitive("object", "orange", 1),
    Primitive("object", "cup", 2),
    Primitive("attribute", "orange", 2),
    Primitive("relation", "holding", 0, 1),
    Primitive("relation", "holding", 0, 2),
]


def test_a_faithful_caption_keeps_each_primitive_in_its_place():
    caption = parse_caption('"A man is holding an orange while also holding an orange cup."', PRIMITIVES)
    assert caption.replacing(PRIMITIVES[1], "pear") == "A man is holding a pear while also holding an orange cup."
    assert caption.replacing(PRIMITIVES[3], "red") == "A man is holding an orange while also holding a red cup."
    assert caption.replacing(PRIMITIVES[0], "owl").startswith("An owl is holding")


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("A tall man is holding an orange and holding an orange cup.", "adds"),
        ("A man is holding an orange and holding a cup.", "omits"),
        ("An orange is holding a man and holding an orange cup.", "moves"),
        ("An orange man is holding an orange and holding a cup.", "moves"),
        ("", "omits"),
    ],
)
def test_an_unfaithful_caption_is_refused(reply, fault):
    assert parse_caption(reply, PRIMITIVES).startswith(f"the chat model's caption {fault}")


def test_a_chat_model_writes_checked_and_cached_trials(graphs, cache):
    def respond(prompt):
        if draft := re.search(r"Description: There \w+ (.*)\.", prompt):
            return "I cannot help." if "water" in draft[1] else f"{draft[1].capitalize()} can be seen."
        return "1. Puppy\n2. dogs\n3. table\n4. lamp\n5. kite\n6. violins\n7. <b>x</b>\n8. canoe\n9. ladder"

    with serving(respond) as server:
        options = {"levels": ["O"], "writer": ChatClient("writer", server.url)}
        trials = composition.skill_trials(graphs[:1], **options)
        calls = len(server.requests)
        assert composition.skill_trials(graphs[:1], **options).equals(trials)
        assert len(server.requests) == calls
    assert trials.caption.str.endswith("can be seen.").all()
    pairs = trials.explode("negatives")[["caption", "negatives"]].to_numpy()
    words = {word for old, new in pairs for word in set(re.findall(r"\w+", new)) - set(re.findall(r"\w+", old))}
    assert {word.rstrip("s") for word in words} - {"a", "an", "A", "An"} <= {
        "lamp",
        "kite",
        "violin",
        "canoe",
        "ladder",
    }
    assert "the chat model's caption adds a primitive" in set(composition.discarded(trials).why)
