"""The paper's route: a chat model words the captions and suggests the replacements. Nothing it says is trusted."""

import re
from collections.abc import Sequence

from vlmbook.composition.writing.captions import Caption, Token, write, write_alone
from vlmbook.composition.writing.scenes import Primitive, Scene, inflected
from vlmbook.models.conversations import Chat

GLUE = "a an the some there is are and also both while as well that which who can be seen"  # adds no primitive

CAPTION_PROMPT = """\
Reword this description of a picture as one natural English sentence.

Description: {draft}

Use each of these phrases exactly as written, and as often as it is listed: {phrases}.
Keep each adjective before its noun, and each relation between its two nouns.
The only other words you may use are: {glue}.
Reply with the sentence alone."""

REPLACEMENT_PROMPT = """\
Sentence: {sentence}

List ten {kind} that could take the place of "{word}" in this sentence. Each must make it describe a clearly \
different picture that could still exist. Give no synonym, and nothing broader or narrower than "{word}".
Reply with the ten alone, separated by commas."""

_KINDS = {"object": "nouns", "attribute": "adjectives", "relation": "prepositions or -ing verb phrases"}


def reword(chat: Chat, subjects: Sequence[tuple[Scene, list[Primitive]]]) -> list[Caption | str]:
    """For each set of primitives, the model's caption, or the reason that it cannot be used."""
    prompts = [
        CAPTION_PROMPT.format(
            draft=write(scene, primitives).text,
            phrases=", ".join(f'"{primitive.word}"' for primitive in primitives),
            glue=", ".join(GLUE.split()),
        )
        for scene, primitives in subjects
    ]
    return [
        parse_caption(reply, primitives) if isinstance(reply, str) else "the chat model gave no reply"
        for reply, (_, primitives) in zip(chat.complete(prompts), subjects, strict=True)
    ]


def parse_caption(reply: str, primitives: Sequence[Primitive]) -> Caption | str:
    """Find each primitive in a sentence, once and attached to its own noun, with nothing but glue between them."""
    phrases = sorted({primitive.word for primitive in primitives}, key=len, reverse=True)
    pattern = rf"(?<![\w'-])(?:{'|'.join(map(re.escape, phrases))})(?![\w'-])|[\w'-]+|\S"
    unplaced, tokens, noun = list(primitives), list[Token](), None
    for found in reversed(re.findall(pattern, reply.strip().strip('"').rstrip("."), re.IGNORECASE)):
        named = [p for p in unplaced if p.word == found.lower()]
        attached = [p for p in named if noun == {"attribute": p.owner, "relation": p.target}.get(p.skill, "")]
        if meant := attached or [p for p in named if p.skill == "object"]:
            noun = None if meant[0].skill == "relation" else meant[0].owner
            if any(p.skill == "relation" and p.owner == noun for p in unplaced):
                return "the chat model's caption moves or omits a relation"
            unplaced.remove(meant[0])
            tokens.append(meant[0])
        elif found.lower() in GLUE.split() or found == ",":
            tokens.append(found)
        else:
            return f"the chat model's caption {'moves' if named else 'adds'} a primitive"
    return "the chat model's caption omits a primitive" if unplaced else Caption([*reversed(tokens), "."])


def suggest(chat: Chat, wanted: Sequence[tuple[Scene, Primitive]]) -> list[list[str]]:
    """For each primitive, the model's replacements that fit its place in the sentence."""
    prompts = [
        REPLACEMENT_PROMPT.format(sentence=write_alone(scene, p).text, kind=_KINDS[p.skill], word=p.word)
        for scene, p in wanted
    ]
    return [
        _fitting(reply if isinstance(reply, str) else "", scene, primitive)
        for reply, (scene, primitive) in zip(chat.complete(prompts), wanted, strict=True)
    ]


def _fitting(reply: str, scene: Scene, primitive: Primitive) -> list[str]:
    items = (item.strip(" \t\r\"'.*-)[]0123456789") for item in re.split(r"[,\n]", reply.lower()))
    words = [item for item in items if re.fullmatch(r"[a-z][a-z-]{0,24}( [a-z-]{1,24}){0,3}", item)]
    lexicon = scene.lexicon
    if primitive.skill == "object":
        like = scene.nouns[primitive.owner]
        return [form for word in words if (form := inflected(lexicon, lexicon.noun(word).lemma, like))]
    if primitive.skill == "attribute":
        return [word for word in words if lexicon.adjective_rank(word) is not None]
    return [phrase for word in words if (phrase := lexicon.predicate(word))]
