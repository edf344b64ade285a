"""Results without their text, to share where a dataset's captions may not be, and the way back."""

from contextlib import suppress
from itertools import combinations

import pandas as pd

from vlmbook.composition.graph_files import scene_graphs
from vlmbook.composition.scoring import with_chosen
from vlmbook.composition.tables import CAPTION, DESIGNS, KEYS, NEGATIVES, checked
from vlmbook.composition.writing.trials import SPARE_NEGATIVES, integration_trials, ladder_trials, skill_trials
from vlmbook.data.results import digests
from vlmbook.errors import Unreachable

TEXT = ["caption", "negatives", "path", "paraphrases", "chosen"]
_SMALL_DATASETS = ("drawn", "tri_he")  # Looking at a table should start no large download.


def without_text(results: pd.DataFrame) -> pd.DataFrame:
    """Results as ids and numbers. `with_text` restores them."""
    return results.assign(digest=digests(results)).drop(columns=TEXT, errors="ignore")


def with_text(results: pd.DataFrame, trials: pd.DataFrame | None = None) -> pd.DataFrame:
    """Those rows of `without_text`'s table that were measured on these very trials, with their captions and paths.

    With no `trials`, every row is kept, and those on drawn scenes or Tri-HE have their trials written again.
    """
    if trials is None:
        bare = results.caption.isna() if "caption" in results else pd.Series(True, results.index)
        tables = [results[~bare]]
        for dataset, rows in results[bare].drop(columns=TEXT, errors="ignore").groupby("dataset", sort=False):
            with suppress(Unreachable):
                if (name := str(dataset).partition(",")[0]) in _SMALL_DATASETS:
                    found = with_text(rows, _written_again(rows, name))
                    tables, rows = [*tables, found], rows[~rows["item"].isin(found["item"])]
            tables.append(rows)
        return pd.concat([table for table in tables if len(table)], ignore_index=True)
    keys = [*trials.columns.intersection(KEYS), "digest"]
    texts = checked(trials, ["caption", "negatives"]).assign(digest=digests(trials)).filter([*keys, *TEXT[:-1]])
    found = results.merge(texts.drop_duplicates(keys), on=keys)
    return with_chosen(found) if "rival" in found else found


def _written_again(rows: pd.DataFrame, dataset: str) -> pd.DataFrame:
    """Trials among which the rows' own are, if they were written with the default seed and words."""
    graphs, images, tables = scene_graphs(dataset), set(rows.image), []
    seen = [graph for graph in graphs if graph.image in images]
    versions = rows.get("version", pd.Series(index=rows.index)).fillna(DESIGNS["paper"])
    for (version, setting), some in rows.groupby([versions, rows.setting.replace("decomposed", "composed")]):
        options: dict = {"version": int(version), "levels": list(some.level.unique())}
        captions = int(some.drop_duplicates(CAPTION).groupby("image").size().max())
        if setting == "composed":
            tables.append(integration_trials(seen, per_image=captions, **options))
        elif setting == "ladder":
            tables.append(ladder_trials(graphs, per_image=some.groupby("skill").ladder.nunique().max() / len(graphs)))
        elif version == DESIGNS["natural"]:
            most = some.groupby("skill")["item"].nunique().max() / len(graphs)
            tables.append(skill_trials(graphs, per_image=1.5 * most, **options))  # some swaps give no trial
        else:  # `balance` may have kept any four of the spare negatives
            spare = skill_trials(seen, per_image=captions, candidates=SPARE_NEGATIVES, **options)
            fours = spare.assign(negatives=[list(combinations(each, NEGATIVES)) for each in spare.negatives])
            fours = fours.explode("negatives")
            tables.append(fours[pd.Index(digests(fours)).isin(some.digest)])
    return pd.concat(tables, ignore_index=True)
