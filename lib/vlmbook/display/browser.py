"""The items behind any number, as cards: with menus in a live notebook, and as a first page anywhere else."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from typing import Any

import pandas as pd

from vlmbook.display.cards import Card, Text, Tone, columns, grid
from vlmbook.errors import InputError, unknown
from vlmbook.progress import headless
from vlmbook.stats.scores import ITEM, check_models, checked_scores, scales

_MENUS = ["dataset", "model", "better", "skill", "family", "label"]
_ABOUT_THE_ITEM = ["prompt", "question", "caption", "negatives", "label", "reference", "skill", "family"]
_SAID = ["prediction", "answer", "chosen"]


@dataclass
class Browser:
    """The cards for `rows`, with a menu for each column in `by`."""

    rows: pd.DataFrame = field(repr=False)
    card: Callable[[pd.Series], Card] = field(repr=False)
    by: list[str]
    buttons: Mapping[str, Callable[[pd.Series], object]] = field(default_factory=dict, repr=False)
    per_page: int = 8

    def _repr_html_(self) -> str:
        cards = [self.card(row) for _, row in self.rows.head(self.per_page).astype(object).iterrows()]
        more = f"<p>The first {len(cards)} of {len(self.rows):,}.</p>" if len(cards) < len(self.rows) else ""
        return grid(cards) + more if cards else "<p>There are no such items.</p>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, object]:
        live = {} if headless() else self.widget()._repr_mimebundle_()
        return {**live, "text/html": self._repr_html_(), "text/plain": f"{len(self.rows):,} items"}

    def widget(self) -> Any:
        """The menus and the cards, as an ipywidget."""
        import ipywidgets as widgets

        texts = self.rows[self.by].astype(object).fillna("(blank)").astype(str)
        menus = {
            name: widgets.Dropdown(options=["(all)", *sorted(set(values))], description=name)
            for name, values in texts.items()
        }
        page = widgets.BoundedIntText(1, min=1, description="page", layout={"width": "170px"})
        count, shown = widgets.Label(), widgets.GridBox(layout={"grid_gap": "8px"})

        def press(action: Callable[[pd.Series], object], row: pd.Series, _: object) -> None:
            try:
                action(row)
            except (InputError, OSError) as error:  # which would otherwise go only to Jupyter's log
                count.value = str(error)
            else:
                draw()

        def draw(_: object = None) -> None:
            kept = pd.Series(True, texts.index)
            for name, menu in menus.items():
                kept &= menu.index == 0 or texts[name] == menu.value
            page.max, count.value = max(1, -(-int(kept.sum()) // self.per_page)), f"{kept.sum():,} items"
            rows = self.rows[kept].iloc[(page.value - 1) * self.per_page :].head(self.per_page)
            cards, boxes = [], []
            for _, row in rows.astype(object).iterrows():
                cards.append(self.card(row))
                buttons = [widgets.Button(description=name) for name in self.buttons]
                for button, action in zip(buttons, self.buttons.values(), strict=True):
                    button.on_click(partial(press, action, row))
                boxes.append(widgets.VBox([widgets.HTML(cards[-1].html()), *buttons]))
            shown.layout.grid_template_columns, shown.children = columns(cards), boxes

        for menu in menus.values():
            menu.observe(lambda _: draw() if page.value == 1 else page.set_trait("value", 1), "value")
        page.observe(draw, "value")
        draw()
        return widgets.VBox([widgets.HBox([*menus.values(), page, count], layout={"flex_flow": "row wrap"}), shown])


def browse(
    scores: pd.DataFrame,
    a: str | None = None,
    b: str | None = None,
    *,
    by: str | Sequence[str] | None = None,
    card: Callable[[pd.Series], Card] | None = None,
    buttons: Mapping[str, Callable[[pd.Series], object]] | None = None,
    per_page: int = 8,
) -> Browser:
    """Items as cards, the most confident misses first. `.rows` is the table behind them.

    a, b: two models. Only the items on which they differ are shown, with a menu for which is `better`.
    by: the columns that get a menu. By default, those that vary among dataset, model, skill, family and label.
    card: makes the card for a row, so that any table can be browsed in its own order.
    buttons: names, and what each does with its card's row.

    >>> vb.browse(scores.query("label == 'dog'"), "mine", "base")
    """
    graded = set()  # datasets on which a score of 1 is no hit
    if card is not None or scores.empty:
        rows = scores.reset_index(drop=True)
    else:
        rows, named = checked_scores(scores), [model for model in (a, b) if model is not None]
        check_models(rows, named)
        merit = rows["score"].copy()
        for about, part, scale in scales(rows):
            if not scale["higher_is_better"]:
                merit[part.index] *= -1
            if scale["unit"] != "share" or not scale["higher_is_better"]:
                graded.add(about["dataset"])
        rows = _worst_first(rows.assign(_merit=merit)[rows["model"].isin(named) | (not named)])
        rows = (_disagreements(rows, *named) if len(named) == 2 else rows).drop(columns="_merit")
    if by is None:
        by = [name for name in _MENUS if name in rows and rows[name].dropna().astype(str).nunique() > 1]
    by = [by] if isinstance(by, str) else list(by)
    if absent := [name for name in by if name not in rows]:
        raise unknown("column", absent[0], map(str, rows.columns))
    return Browser(rows, card or partial(_card, graded=graded), by, buttons or {}, per_page)


def _worst_first(rows: pd.DataFrame) -> pd.DataFrame:
    doubt = -pd.to_numeric(rows["confidence"], errors="coerce") if "confidence" in rows else rows.get("margin", 0)
    order = pd.DataFrame({"merit": rows["_merit"], "doubt": doubt}).sort_values(["merit", "doubt"], kind="stable")
    return rows.loc[order.index].reset_index(drop=True)


def _disagreements(rows: pd.DataFrame, a: str, b: str) -> pd.DataFrame:
    """A row for each item, with the second model's columns as `other_...`. The two models' wins take turns."""
    rows = rows.assign(**rows.groupby(["model", *ITEM], observed=True)[["score", "_merit"]].transform("mean"))
    first, second = (rows[rows["model"] == model].drop_duplicates(ITEM) for model in (a, b))
    other = second.set_index(ITEM).filter(["model", "score", "_merit", "confidence", *_SAID]).add_prefix("other_")
    both = first.set_index(ITEM).combine_first(second.set_index(ITEM).filter(["path", *_ABOUT_THE_ITEM]))
    both = both.reindex(first.set_index(ITEM).index).join(other, how="inner").reset_index()
    gap = both["_merit"] - both.pop("other__merit")
    both = both.assign(better=gap.gt(0).map({True: a, False: b}), gap=gap.abs())[gap.abs() > 1e-12]
    both = both.sort_values("gap", ascending=False, kind="stable")
    return both.iloc[both.groupby("better").cumcount().argsort(kind="stable")].reset_index(drop=True)


def _card(row: pd.Series, graded: set[object]) -> Card:
    given = {str(name): value for name, value in row.items() if pd.api.types.is_list_like(value) or pd.notna(value)}
    lines = [Text(_words(given[name]), name.capitalize()) for name in _ABOUT_THE_ITEM if name in given]
    for prefix in ("", "other_") if "other_model" in given else ("",):
        score, said = given.get(f"{prefix}score"), [given[prefix + name] for name in _SAID if prefix + name in given]
        is_hit_or_miss = score in (0, 1) and given["dataset"] not in graded and not {"answer", "opponent"} & set(given)
        tone: Tone = ("good" if score else "bad") if is_hit_or_miss else "plain"
        notes = [] if is_hit_or_miss else ["no score" if score is None else f"score {score:.3g}"]
        if (sure := given.get(f"{prefix}confidence")) is not None:
            notes.append(
                f"{sure:.0%} sure" if isinstance(sure, Real) and 0 <= float(sure) < 1.001 else f"confidence {sure}"
            )
        text = _words(said[0]) if said else {"good": "right", "bad": "wrong"}.get(tone, "")
        text = f"{text} ({', '.join(notes)})" if text and notes else text or ", ".join(notes)
        lines.append(Text(text, str(given[f"{prefix}model"]), tone))
    if "opponent" in given:  # one side of a battle
        lines.append(Text(str(given.get("opponent_answer", "the opponent")), str(given["opponent"])))
        lines += [Text(str(given["reason"]), "Why", "muted")] if given.get("reason") else []
    place = ": ".join(str(given[name]) for name in ITEM if given[name] != "")
    return Card(given.get("path") or None, lines, notes=[Text(place, tone="muted")])


def _words(value: Any) -> str:
    return "\n".join(map(str, value)) if pd.api.types.is_list_like(value) else str(value)
