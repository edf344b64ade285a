"""Seeded pictures of simple shapes: data that needs no download, and whose description is complete."""

import json
import math
import random
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from PIL import Image, ImageDraw

from vlmbook import data
from vlmbook.errors import InputError, unknown

VERSION = 1  # Part of each folder's name. Raise it when a picture changes.
SIDE = 336
OVERSAMPLE = 2

COLOURS = {
    "red": "#dc1e1e", "orange": "#ff8c00", "yellow": "#f5d800", "green": "#1e9e32", "blue": "#1e50dc",
    "purple": "#8228b4", "pink": "#ff8cc8", "brown": "#7b4a1e", "black": "#141414", "gray": "#8c8c8c",
}  # fmt: skip
PATTERNS = ("plain", "striped", "dotted", "checkered")
STYLES = ("filled", "outline", "silhouette", "patterned")

Points = list[tuple[float, float]]


def _ring(corners: int, radii: tuple[float, ...] = (1.0,)) -> Points:
    turns = [2 * math.pi * i / corners for i in range(corners)]
    return [(radii[i % len(radii)] * math.sin(t), -radii[i % len(radii)] * math.cos(t)) for i, t in enumerate(turns)]


def _mirrored(right_half: Points) -> Points:
    return right_half + [(-x, y) for x, y in reversed(right_half)]


_HALF_TURN = [math.pi * i / 40 for i in range(41)]

# Outlines within the square from (-1, -1) to (1, 1), with y pointing down.
OUTLINES: dict[str, Points] = {
    "arrow": _mirrored([(0, -1), (0.75, -0.1), (0.28, -0.1), (0.28, 1)]),
    "circle": _ring(80),
    "crescent": [(0.4 - 1.15 * math.sin(t), -math.cos(t)) for t in _HALF_TURN]
    + [(0.4 - 0.55 * math.sin(t), math.cos(t)) for t in _HALF_TURN],
    "cross": _mirrored([(0.3, -1), (0.3, -0.3), (1, -0.3), (1, 0.3), (0.3, 0.3), (0.3, 1)]),
    "diamond": _ring(4, (1.0, 0.65)),
    "heart": _mirrored(
        [(math.sin(t) ** 3, -0.15 - sum(w * math.cos(k * t) for k, w in enumerate((0, 13, -5, -2, -1))) / 15)
         for t in _HALF_TURN]
    ),
    "hexagon": _ring(6),
    "pentagon": _ring(5),
    "square": _mirrored([(0.85, -0.85), (0.85, 0.85)]),
    "star": _ring(10, (1.0, 0.42)),
    "triangle": _mirrored([(0, -0.9), (1, 0.85)]),
}  # fmt: skip
ROOMY = ("circle", "hexagon", "pentagon", "square")
RADII = {"large": 0.155, "small": 0.07}  # as a share of the picture's side


@dataclass(frozen=True)
class Shape:
    """A shape in a cell of a three-by-three grid. Two in one cell are one inside the other."""

    name: str
    colour: str
    size: str
    pattern: str
    column: int
    row: int

    @property
    def centre(self) -> tuple[float, float]:
        return 0.175 + 0.325 * self.column, 0.175 + 0.325 * self.row

    def relations_to(self, other: "Shape") -> list[str]:
        across, down = other.column - self.column, other.row - self.row
        distance = max(abs(across), abs(down))
        holds = {
            "to the left of": across > 0,
            "to the right of": across < 0,
            "above": down > 0,
            "below": down < 0,
            "inside": distance == 0 and self.size == "small",
            "around": distance == 0 and self.size == "large",
            "next to": distance == 1,
            "far from": distance == 2,
        }
        return [name for name, true in holds.items() if true]


def scenes(n: int, seed: int = 0) -> Path:
    """A folder with `images/<id>.png` and `scene_graphs.json` in GQA's layout.

    Each graph lists every shape, with its size, colour and pattern, and every relation that holds between two.
    A scene depends on the seed and its own number alone, so a smaller `n` gives the first scenes of a larger one.
    """
    folder = _folder("scenes", n, seed)
    graphs_file = folder / "scene_graphs.json"
    graphs = {}
    for number in range(n):
        image = f"drawn-{seed}-{number:05d}"
        scene = _arrange(random.Random(image))
        graphs[image] = _graph(scene)
        path = folder / "images" / f"{image}.png"
        if not path.exists():
            canvas = _canvas()
            for shape in scene:
                outline = _place(shape.name, shape.centre, RADII[shape.size])
                _fill(canvas, outline, COLOURS[shape.colour], shape.pattern)
            _save(canvas, path)
    if not graphs_file.exists():
        with data.publishing(graphs_file) as temporary:
            temporary.write_text(json.dumps(graphs), encoding="utf-8")
    return folder


def shapes(n_per_class: int, seed: int = 0, *, style: str = "filled") -> Path:
    """A folder of class folders, with one shape in each picture.

    Every style shows the same shapes in the same poses, so one is a distribution shift of another.
    """
    if style not in STYLES:
        raise unknown("style", style, STYLES)
    folder = _folder(f"shapes-{style}", n_per_class, seed)
    for name in OUTLINES:
        for number in range(n_per_class):
            path = folder / name / f"{name}-{number:04d}.png"
            if not path.exists():
                _save(_portrait(name, style, random.Random(f"{seed}/{name}/{number}")), path)
    return folder


def captioned() -> dict[Path, str]:
    """Square pictures of each shape in three colours, with captions such as "a red star"."""
    found, colours = {}, list(COLOURS)
    for number, name in enumerate(OUTLINES):
        for colour in (colours * 2)[number : number + 9 : 3]:
            path = _folder("captioned", 3, 0) / f"{colour}-{name}.png"
            if not path.exists():
                _fill(canvas := _canvas(), _place(name, (0.5, 0.5), 0.3), COLOURS[colour], "plain")
                _save(canvas, path)
            found[path] = f"a {colour} {name}"
    return found


def _folder(kind: str, n: int, seed: int) -> Path:
    if n < 1:
        raise InputError(f"Cannot draw {n} pictures. Ask for at least one.")
    return data.cache_dir() / "drawn" / f"v{VERSION}-{kind}-{n}-seed{seed}"


def _arrange(rng: random.Random) -> list[Shape]:
    """Four to six shapes of different kinds and colours, in the order in which they are painted."""
    count = rng.randint(4, 6)
    names, colours = rng.sample(sorted(OUTLINES), count), rng.sample(sorted(COLOURS), count)
    scene: list[Shape] = []
    for name, colour, cell in zip(names, colours, rng.sample(range(9), count), strict=True):
        host = scene[-1] if scene else None
        if host and host.name in ROOMY and host.size == "large" and rng.random() < 0.6:
            scene.append(Shape(name, colour, "small", "plain", host.column, host.row))
        elif rng.random() < 0.6:
            scene.append(Shape(name, colour, "large", rng.choice(PATTERNS), *divmod(cell, 3)))
        else:
            scene.append(Shape(name, colour, "small", rng.choice(PATTERNS[:2]), *divmod(cell, 3)))
    return scene


def _graph(scene: list[Shape]) -> dict:
    objects: dict[str, dict] = {}
    for shape in scene:
        x, y = (round((middle - RADII[shape.size]) * SIDE) for middle in shape.centre)
        side = round(2 * RADII[shape.size] * SIDE)
        attributes = [shape.size, shape.colour, shape.pattern]
        objects[shape.name] = dict(name=shape.name, x=x, y=y, w=side, h=side, attributes=attributes, relations=[])  # noqa: C408
    for a, b in permutations(scene, 2):
        objects[a.name]["relations"] += [{"name": name, "object": b.name} for name in a.relations_to(b)]
    return {"width": SIDE, "height": SIDE, "objects": objects}


def _portrait(name: str, style: str, rng: random.Random) -> Image.Image:
    centre = rng.uniform(0.42, 0.58), rng.uniform(0.42, 0.58)
    outline = _place(name, centre, rng.uniform(0.22, 0.34), tilt=rng.uniform(-0.2, 0.2))
    colour, pattern = rng.choice(list(COLOURS.values())), rng.choice(PATTERNS[1:])
    canvas = _canvas()
    if style == "outline":
        ImageDraw.Draw(canvas).line(outline + outline[:2], fill="black", width=3 * OVERSAMPLE, joint="curve")
    else:
        _fill(
            canvas, outline, "black" if style == "silhouette" else colour, pattern if style == "patterned" else "plain"
        )
    return canvas


def _canvas() -> Image.Image:
    return Image.new("RGB", (SIDE * OVERSAMPLE,) * 2, "white")


def _place(name: str, centre: tuple[float, float], radius: float, tilt: float = 0.0) -> Points:
    """An outline in whole pixels, so that it is painted alike on every machine."""
    turn, middle = radius * complex(math.cos(tilt), math.sin(tilt)), complex(*centre)
    corners = [(middle + turn * complex(*point)) * SIDE * OVERSAMPLE for point in OUTLINES[name]]
    return [(round(round(corner.real, 3)), round(round(corner.imag, 3))) for corner in corners]


def _fill(canvas: Image.Image, outline: Points, colour: str, pattern: str) -> None:
    paint, mask = Image.new("RGB", canvas.size, colour), Image.new("1", canvas.size)
    brush, step = ImageDraw.Draw(paint), 12 * OVERSAMPLE
    for y in range(0, canvas.height, step):
        if pattern == "striped":
            brush.rectangle((0, y, canvas.width, y + step // 3), fill="white")
        for x in range(0, canvas.width, step):
            if pattern == "dotted":
                brush.ellipse((x, y, x + step // 2, y + step // 2), fill="white")
            elif pattern == "checkered" and (x + y) // step % 2:
                brush.rectangle((x, y, x + step - 1, y + step - 1), fill="white")
    ImageDraw.Draw(mask).polygon(outline, fill=1)
    canvas.paste(paint, mask=mask)
    ImageDraw.Draw(canvas).line(outline + outline[:2], fill=colour, width=2 * OVERSAMPLE, joint="curve")


def _save(canvas: Image.Image, path: Path) -> None:
    with data.publishing(path) as temporary:
        canvas.reduce(OVERSAMPLE).save(temporary, format="PNG")
