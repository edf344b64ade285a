import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vlmbook import InputError, robustness
from vlmbook.datasets.names import canonical_together
from vlmbook.robustness.trends import usable

CLEAN = [("NA", "LAION", "imagenet", 0.633), ("NA", "LAION", "imagenet_r", 0.7), ("007", "unknown", "imagenet", 0.5)]


def read(tmp_path, text, name="results.csv", **options):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return robustness.read_results(tmp_path / name, **options)


def rows(table):
    return list(table[["model", "source", "dataset", "accuracy"]].round(6).itertuples(index=False, name=None))


@pytest.mark.parametrize(
    "text",
    [
        "model,source,dataset,accuracy\nNA,LAION,imagenet,0.633\nNA,,imagenet_r,.7\n007,,imagenet,0.5\n",
        "Model,Source,Test set,Top-1\nNA,LAION,ImageNet 1k,63.3\nNA,LAION,ImageNet-R,70\n007,,IN-1k,50\n",
        "\ufeffMy runs;;;\r\n\r\nModel;Source;ImageNet;ImageNet-R\r\nNA;LAION;63,3;70\r\n;;;\r\n007;;50;\r\n",
        "model\tsource\tImageNet top-1 (%)\tIN-R\nNA\tLAION\t63.3%\t0.7\n007\t\t50 %\t\n",
        "model,source,imagenet,imagenet_r\nNA,LAION,0.633,0.7\n007,,0.5,n/a\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    table = usable(read(tmp_path, text))
    assert rows(table) == CLEAN
    assert table.n.tolist() == [50_000, 30_000, 50_000]


@settings(derandomize=True, deadline=None, max_examples=20)
@given(
    st.dictionaries(
        st.text("abcé猫$_=<\"',;0", min_size=1), st.tuples(*[st.integers(11, 1000)] * 2), min_size=1, max_size=4
    ),
    st.sampled_from([10, 1000]),
    st.booleans(),
    st.sampled_from([(",", "."), (";", ","), ("\t", ".")]),
)
def test_any_table_reads_back(tmp_path_factory, scores, divisor, wide, dialect):
    table = pd.DataFrame(scores, index=["imagenet", "objectnet"]).T.rename_axis("model") / divisor
    written = table if wide else table.rename_axis(columns="dataset").stack().rename("accuracy")
    result = read(tmp_path_factory.mktemp("table"), written.to_csv(sep=dialect[0], decimal=dialect[1]))
    assert result.model.tolist() == [name for name in scores for _ in range(2)]
    assert result.accuracy.tolist() == pytest.approx([value / 1000 for pair in scores.values() for value in pair])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model,imagenet\na,63.3\nb,0.55\n", "row 2 has 63.3 on imagenet, and row 3 has 0.55"),
        ("model,imagenet\na,633\n", "row 2 has 633"),
        ("model,imagenet\na,-0.2\n", "row 2 has -0.2"),
        ("model,imagenet\na,good\n", "row 2.*not a number"),
        ("model,imagenet,objectnet\n,0.5,0.4\n", r"row 2: the model is empty\. Fill it in on every row\.$"),
        ("model,imagenet\na,0.5\na,0.6\n", "row 2 and .*row 3 give a different accuracies"),
        ("model,source,imagenet\na,LAION,0.5\nb,laion.,0.6\n", "both 'LAION' and 'laion.' as a source"),
        ("model,source,dataset,acc\na,X,imagenet,0.5\na,Y,r,0.6\n", "row 3: a has a second source"),
        ("model,imagenet,n\na,0.5,0\n", "row 2: n must be"),
        ("model,imagenet\na,\n", "holds no accuracy"),
        ("model,dataset\na,imagenet\n", "needs `dataset` and `accuracy`"),
        ("model,imagenet\n", "no rows"),
        ("Model,ImageNet,ImageNet-R,ImageNet,ImageNet-R\na,60,70,61,71\n", "two columns for ImageNet,"),
        ("model,ImageNet,IN-1k\na,60,61\n", "two columns for ImageNet, 'ImageNet' and 'IN-1k'"),
        ("imagenet,imagenet_r\n0.5,0.6\n", "no column 'model'"),
    ],
)
def test_a_bad_table_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_small_percentages(tmp_path):
    assert read(tmp_path, "model,imagenet,imagenet-a\na,76,0.8\n").accuracy.tolist() == [0.76, 0.008]
    assert read(tmp_path, "model,imagenet\na,0.5\n", unit="percent").accuracy.tolist() == [0.005]


def test_a_column_called_r_is_a_shift_only_beside_its_kin(tmp_path):
    with pytest.warns(UserWarning, match="'r', 'Mine' hold numbers"):
        assert read(tmp_path, "model,r,imagenet,Mine,step,note\na,16,63,40%,5,ok\n").dataset.tolist() == ["imagenet"]
    table = read(tmp_path, "Model,ImageNet,V2,R,A,Sketch,ObjNet\na,63,55,70,31,42,44\n")
    names = ["imagenet", "imagenet_v2", "imagenet_r", "imagenet_a", "imagenet_sketch", "objectnet"]
    assert (table.dataset.tolist(), table.accuracy.tolist()) == (names, [0.63, 0.55, 0.7, 0.31, 0.42, 0.44])


def test_sketch_is_imagenets_only_beside_imagenet(tmp_path):
    long = read(tmp_path, "model,dataset,accuracy\na,photo,90\na,sketch,70\n")
    wide = read(tmp_path, "model,photo,sketch\na,90,70\n", datasets=["photo", "sketch"])
    for table in (long, wide):
        assert table.dataset.tolist() == ["photo", "sketch"]
        assert table.n.isna().all()
    assert read(tmp_path, "model,dataset,accuracy\na,IN-1k,90\na,sketch,70\n").n.tolist() == [50_000, 50_889]


def test_no_is_no_reason_to_exclude(tmp_path):
    lines = [f"m{i},0.5,{cell}" for i, cell in enumerate(["False", "no", "0", "0.0", "", "yes", "diverged"])]
    table = read(tmp_path, "\n".join(["model,imagenet,excluded", *lines]))
    assert table.excluded.tolist() == [""] * 5 + ["yes", "diverged"]


def test_a_header_can_say_percent(tmp_path):
    long = "model,dataset,accuracy (%)\na,imagenet,0.5\n"
    assert read(tmp_path, long).accuracy.tolist() == [0.005]
    assert read(tmp_path, long, unit="fraction").accuracy.tolist() == [0.5]
    assert read(tmp_path, "model,ImageNet (%),IN-R (percent)\na,0.5,0.2\nb,76,\n").accuracy.tolist() == [
        0.005,
        0.002,
        0.76,
    ]


def test_rows_without_use_are_kept_with_a_reason(tmp_path):
    read(tmp_path, "model,dataset,accuracy\na,imagenet,0.5\na,imagenet,0.5\nb,imagenet,\nc,imagenet,0.1\n")
    listed = robustness.load_comparison(population=tmp_path / "results.csv", floor=0.3).left_out
    assert listed.reason.tolist() == [
        "repeats an earlier row",
        "no top-1 accuracy",
        "under the floor of 30% on ImageNet",
    ]


def test_own_columns_and_fewer_images(tmp_path):
    table = read(tmp_path, 'model,step,My Shift,imagenet,n\na,"10,000",0.4,0.5,"5,000"\n', datasets=["My Shift"])
    assert table[["dataset", "step", "n", "partial"]].to_numpy().tolist() == [
        ["imagenet", 10_000, 5000, True],
        ["My Shift", 10_000, 5000, False],
    ]


def test_a_folder_passes_over_lock_files_but_no_table(tmp_path):
    (tmp_path / "a.ndjson").write_text('{"model": "a", "dataset": "imagenet", "accuracy": 0.5}')
    (tmp_path / "~$open in excel.xlsx").write_text("a lock")
    assert robustness.read_results(tmp_path).model.tolist() == ["a"]
    (tmp_path / "b.xls").write_text("an old workbook")
    with pytest.raises(InputError, match=r"b\.xls.*Save it as"):
        robustness.read_results(tmp_path)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("imagenet1k-unverified", "imagenet"),
        ("imagenet-zeroshot-val-top1", "imagenet"),
        ("ILSVRC/imagenet-1k", "imagenet"),
        ("Imagenet1kZeroShot", "imagenet"),
        ("elevator::imagenet-1k", "imagenet"),
        ("clip-benchmark/wds_imagenet1k", "imagenet"),
        ("IN-val", "imagenet"),
        ("ImageNetR:top1", "imagenet_r"),
        ("imagenetv2-matched-frequency-format-val", "imagenet_v2"),
        ("imagenetv2-top-images-format-val", "imagenet_v2_top_images"),
        ("imagenetv2-threshold0.7", "imagenet_v2_threshold"),
    ],
)
def test_peers_names_for_the_benchmarks(theirs, ours):
    assert canonical_together([theirs, "ObjectNet"])[theirs] == ours


def test_a_name_like_imagenets_is_pointed_out(tmp_path):
    with pytest.warns(UserWarning, match="'imagenet_full' is read as your own"):
        read(tmp_path, "model,dataset,accuracy\na,imagenet_full,60\na,imagenet-r,70\n")


def test_other_columns_can_name_the_models(tmp_path):
    text = "Backbone,Seed,ImageNet\nvit,1,60\nvit,2,61\n"
    assert read(tmp_path, text, model=["backbone", "seed"]).model.tolist() == ["vit/1", "vit/2"]
    with pytest.raises(InputError, match=r"columns are Backbone, Seed, ImageNet\..*model="):
        read(tmp_path, text)
    with pytest.warns(UserWarning, match="'Seed' hold"), pytest.raises(InputError, match=r"different.*model="):
        read(tmp_path, text, model="Backbone")
    with pytest.raises(InputError, match="no column 'run'"):
        read(tmp_path, text, model=["backbone", "run"])


def test_a_wide_table_of_ones_own_test_sets(tmp_path):
    with pytest.warns(UserWarning, match="'Epochs', 'Average' hold numbers"):
        table = read(tmp_path, "Model,Epochs,Day top-1 (%),Night (%),Average\na,10,90,0.5,45\n")
    assert rows(table) == [("a", "unknown", "Day", 0.9), ("a", "unknown", "Night", 0.005)]
    with pytest.raises(InputError, match="column 'Night': 'dark' is not a number"):
        read(tmp_path, "model,Day,Night\na,90,50\nb,80,dark\n")
    with pytest.raises(InputError, match="Unknown test set 'nite'"):
        read(tmp_path, "model,dataset,accuracy\na,night,50\n", datasets="nite")


def test_unicode_forms_and_spaces_make_one_name(tmp_path):
    table = read(tmp_path, "model,source,dataset,acc\ncaf\u00e9 1,W\u00e9b,d,50\ncafe\u0301\u00a01,We\u0301b,e,40\n")
    assert (table.model.nunique(), table.source.nunique()) == (1, 1)


def test_a_test_set_whose_cells_all_have_exponents_is_read(tmp_path):
    table = read(tmp_path, "model,photos,sketches\nm,8.1E-01,+0.52\n")
    assert rows(table) == [("m", "unknown", "photos", 0.81), ("m", "unknown", "sketches", 0.52)]
