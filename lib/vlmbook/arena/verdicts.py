"""Find which answer a judge picked, in a reply written freely."""

import re
from functools import partial

from vlmbook.data.cells import without_reasoning
from vlmbook.models.conversations import Reply

_pattern = partial(re.compile, flags=re.IGNORECASE)

_NOUN = r"(?:response|output|answer|assistant|option|model|candidate)"
_LABEL = rf"\b{_NOUN} ?[(\[]?(?P<side>[ab12])\b[)\]]?(?:'s (?:answer|response|output))?"
_LETTER = r"(?<![\w'-])[(\[]?(?P<side>(?-i:[AB])|(?<=\()[ab](?=\)))\b[)\]]?"
_DEGREE = (
    r"(?:(?!hardly|scarcely|rarely|only|equally)\w+ly|the|a|an|my|much|far|still|overall|somewhat|bit|little|clear) "
)
_GOOD = r"better|superior|preferable|preferred|best|stronger|winner|choice|pick"
_VERB = r"is|was|seems|appears|performs|does|provides|gives|offers|would be"
_IS = rf",? (?:overall )?(?:{_VERB})(?: to be)? (?:{_DEGREE}){{0,4}}"
_CLAIM = rf"(?:{_IS}(?:{_GOOD}|(?P<worse>worse|inferior))| wins| should win| outperforms)\b(?![-'])"
_CHOOSES = (
    r"(?:\bI(?:'d|'ll| would| will)? (?:\w+ly )?(?:prefer|choose|pick|select|favou?r|vote for|go with)"
    rf"|\b(?:better|best|preferred|superior|final|winning) (?:{_NOUN}|one)(?: here| overall)? ?(?:is:?|:)"
    r"|\b(?:winner|verdict|choice|decision|preference|better)(?: is:?| ?:)|^answer:) ?"
)
_ENDS = r"(?= ?$| ?[.,;:!(}-]| (?:because|since|as|for|over|due)\b)"
_PICKS = [
    _pattern(pattern)
    for pattern in (
        _LABEL + _CLAIM,
        rf"(?:^|(?<=[,:;] )|(?<=that )|(?<=think )|(?<=but )|(?<=so )|(?<=overall )){_LETTER}{_CLAIM}",
        rf"(?P<named>{_CHOOSES}){_LABEL}{_ENDS}",
        rf"(?P<named>{_CHOOSES}){_LETTER}{_ENDS}",
    )
]
_ALONE = _pattern(rf"\W*(?:{_NOUN} ?)?[(\[]?(?P<side>[ab])\W*")
_BRACKETED = _pattern(r"\[\[ ?([abc]|tie|[ab] ?(?:>>?|=) ?[ab]) ?\]\]")
_FIELD = _pattern(r'"(?:winner|verdict|choice|answer|preference|better)" ?: ?"([^"]{1,80})"')
_CONCLUDES = _pattern(
    r"\b(?:overall|therefore|thus|hence|so|conclusion|verdict|summary|final(?:ly)?|ultimately|on balance|all in all"
    r"|considered|actually|on reflection)\b"
)
_UNDECIDED = _pattern(
    r"\b(?:(?:is|it's|it|:) (?:a )?(?:tie|draw)|verdict: tie|are tied"
    r"|are (?:\w+ )?equal(?:ly (?:good|bad|poor))?(?= ?[.,]|$)"
    r"|neither (?:\w+ ){0,5}is (?:\w+ )?better"
    r"|(?:cannot|can't|unable to|hard to) (?:decide|choose|pick|say|tell which))\b"
)
_CLAUSE = _pattern(r"[,;:]| (?:but|so|therefore|thus|because|and therefore) ")
_DOUBTS = _pattern(
    r"\b(?:not|no|never|neither|nor|cannot|whether|unless|unclear|doubt|either|maybe|perhaps|some|might|claims?|says?"
    r"|states?|insists|false|wrong|although|though|while)\b|n't\b|\bor $|\b[ab]\)? and $"
)
_ATTRIBUTES = _pattern(rf"{_LABEL}|\b(?:says?|claims?|states?|writes|contains|includes|adds|text)\b")
_SUPPOSES = _pattern(r"\b(?:(?<!even )if|depending|depends|at first)\b|\?")
_IN_PART_AFTER = _pattern(
    r" (?:\w+ed|written|(?!clearly|simply|mainly|primarily|largely)\w+ly)\b"
    r"|(?: than \S+(?: \(?[ab]\)?)?)? (?:at|in|on|with|when|regarding|for) "
    r"(?!this|my|the (?:user|task|given|instruction)|follow|answering|addressing)"
)
_IN_PART_BEFORE = _pattern(r"\b(?:in terms of|regarding|as for)\b|^\W*(?:on|for) \w+,")
_ASPECT = _pattern(
    rf" (?!(?:{_NOUN}|one|choice|pick|reply|job|than|because|since|as|due|and|but|here|overall|in|at|on|with|for|of|to"
    r"|over|given|by|though|although|despite|so|\w+ly)\b)\w"
)
_TURNS = _pattern(
    r"\b(?:but|however|yet|though|whereas|still|nevertheless|nonetheless|that said|even so|other hand|in contrast)\b"
)
_SUMS_UP = _pattern(r"\b(?:overall|conclusion|verdict|final|ultimately|on balance|all in all|in the end|considered)\b")
_COMPARED = r"(?<!than )(?<!over )(?<!unlike )(?<!compared to )(?<!superior to )"
_SUBJECTS = [_pattern(_COMPARED + _LABEL), _pattern(rf"(?:^|(?<=[.,:;] )|(?<=but )|(?<=think )){_LETTER}(?= is )")]
_SIDES = {"a": "a", "1": "a", "b": "b", "2": "b"}
_CLOSING_VERDICT = _pattern(
    rf"(?:{_LABEL} is better|(?:^|: ?|\n)\W*(?:{_NOUN} ?)?\W?(?:[ab]|neither|tie)|\]\]|\}})\W*$"
)
_FULL_STOP = re.compile(r"[.!?。！？][\"'”’*)]*$")
_FEW_SENTENCES = 500  # characters


def parse_verdict(text: str | None) -> str | None:
    """The side, "a" or "b", that a reply clearly picks. None for a tie, a refusal, or anything unclear.

    A bracketed verdict or a concluding sentence outranks the discussion before it. What the judge quotes, supposes,
    denies or says of one aspect only is not a verdict, and nor is a pick after which it turns to the other side.
    """
    if not isinstance(text, str):
        return None
    text = without_reasoning(text).partition("<think>")[0][-20_000:]
    if fields := _FIELD.findall(text) if text.lstrip().startswith(("{", "```")) else []:
        text = fields[-1]
    text = _own_words(text)
    if alone := _ALONE.fullmatch(text):
        return alone["side"].lower()
    sentences = [sentence for sentence in re.split(r"(?<=[.!?]) |\n", text) if sentence]
    for sentence in reversed(sentences):
        if marks := {"" if "=" in mark else mark[0].lower() for mark in _BRACKETED.findall(sentence)}:
            return _SIDES.get(marks.pop()) if len(marks) == 1 else None
    picks: set[str] = set()
    for number, sentence in enumerate(sentences, 1):
        found = _picks(sentence, sentences[number : number + 20])
        picks = found if found and _CONCLUDES.search(sentence) else picks | found
    return _SIDES.get(picks.pop()) if len(picks) == 1 else None


def is_whole(reply: Reply) -> bool:
    """Whether a judge finished its reply.

    Where the store does not say, the reply must close with a verdict, or be a few finished sentences: a long one that
    decides nothing may have met the token limit just after a full stop.
    """
    if reply.ending is not None:
        return reply.ending == "stop"
    text = reply.text.strip()
    if "<think>" in text:
        return False
    if _CLOSING_VERDICT.search(text[-200:]):
        return True
    return bool(_FULL_STOP.search(text[-20:])) and (len(text) < _FEW_SENTENCES or parse_verdict(text) is not None)


def _own_words(text: str) -> str:
    """The reply without its Markdown, or the passages that it quotes from the answers."""
    text = re.sub(r"[*`#]", "", text).translate(str.maketrans("“”’_", '""\' '))
    text = re.sub(r"\s+", lambda gap: "\n" if "\n" in gap[0] else " ", text).replace(":\n", ": ").strip()

    def unless_own(quote: re.Match[str]) -> str:
        """A judge may put a label, or its own last sentence, in quotation marks."""
        lead_in = re.split(r"[.\n]", text[max(0, quote.start() - 200) : quote.start()])[-1]
        closing = quote.end() >= len(text) - 1 and not _ATTRIBUTES.search(lead_in)
        label = "[[" not in quote[0] and _ALONE.fullmatch(quote[0])
        return quote[0] if closing or label else "…"

    return re.sub(r'(?m)^>.*|"[^"\n]*"', unless_own, text).replace('"', "")


def _picks(sentence: str, later: list[str]) -> set[str]:
    """What one sentence decides: "a", "b", "tie", "reopened", several of them, or nothing."""
    if _SUPPOSES.search(sentence):
        return set()
    outright: set[str] = set()
    in_part: set[str] = set()
    for match in (match for pattern in _PICKS for match in pattern.finditer(sentence)):
        before, after = sentence[max(0, match.start() - 300) : match.start()], sentence[match.end() :]
        if _DOUBTS.search(_CLAUSE.split(before)[-1]) or re.match(r" than (?:nothing|expected)", after):
            continue
        side = _SIDES[match["side"].lower()]
        side = {"a": "b", "b": "a"}[side] if match.groupdict().get("worse") else side
        aspect = not match[0].endswith("outperforms") and _ASPECT.match(after)
        partly = aspect or _IN_PART_AFTER.match(after) or _IN_PART_BEFORE.search(before)
        found = in_part if partly and "overall" not in after[:12] else outright
        found.add(side)
        firm = found is outright and bool(_CONCLUDES.search(before + match[0] + after[:9]))
        if _reopened(side, after, later, firm=firm):
            found.add("reopened")
    found = outright or (in_part if _CONCLUDES.search(sentence) else set())
    return found | {"tie"} if _UNDECIDED.search(sentence) else found


def _reopened(side: str, after: str, later: list[str], *, firm: bool) -> bool:
    """Whether the judge goes on to sum up with the other side or, unless the pick was a conclusion, turns to it."""

    def named(text: str) -> list[str]:
        names = sorted((name for pattern in _SUBJECTS for name in pattern.finditer(text)), key=re.Match.start)
        return [_SIDES[name["side"].lower()] for name in names]

    sums_up = _SUMS_UP if firm else _CONCLUDES
    if any(sums_up.search(sentence) and named(sentence)[:1] not in ([], [side]) for sentence in later):
        return True
    rest = " ".join([after, *later])
    turn = None if firm else _TURNS.search(rest)
    return turn is not None and bool(set(named(rest[turn.end() :])) - {side})
