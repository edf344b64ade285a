"""On a GPU: ImageNet's prompts, JPEG files, a generative model of 7B weights, and a job the size of COMPASS.

The weights are random, so no download is needed.
"""

from functools import partial

import open_clip
import torch
import transformers as hf
from tests.models.generators import CORPUS, llava_processor

import vlmbook as vb
from benchmarks import generative, images, text, timing, writing
from vlmbook.models import GenerativeModel, adapters
from vlmbook.models.conversations import user
from vlmbook.models.recipe import Recipe
from vlmbook.models.runner import Runner


def run(quick: bool = False) -> list[dict]:
    if not torch.cuda.is_available():
        return []
    rows = [*prompts(20 if quick else 1000), *generative_jobs(2 if quick else 32)]
    rows += [jpeg_files(architecture, 1100 if quick else 20_000) for architecture in ("ViT-B-32", "ViT-L-14")]
    rows.append(compass_job(*((50, 3610) if quick else (5000, 361_000))))
    return [row | {"work": f"{row['work']}, {torch.cuda.get_device_name()}"} for row in rows]


def prompts(classes: int) -> list[timing.Row]:
    """The middle one of three rounds."""
    with timing.scratch() as folder:
        spec, stock = timing.random_clip("ViT-B-32", folder, "cuda")
        model = vb.load_model(spec, "cuda")
        model.embed_texts(f"warm up {number}" for number in range(20_000))
        rounds = [text.prompts(model, stock, classes, sample=16_384, sizes=[256, 1024, 4096]) for _ in range(3)]
    first = f"; our first round took {rounds[0][0]['ours']:.2f} s"
    plain, *others = sorted(rounds, key=lambda rows: rows[0]["theirs"] / rows[0]["ours"])[1]
    return [plain | {"target": "10x", "note": plain["note"] + first}, *(row | {"target": None} for row in others)]


def jpeg_files(architecture: str, count: int, device: str = "cuda") -> timing.Row:
    with timing.scratch() as folder:
        spec, stock = timing.random_clip(architecture, folder, device)
        model, paths = vb.load_model(spec, device), timing.random_photos(folder, count)
        stock.to(dtype := getattr(torch, model.precision))
        row, ours, theirs = images.against_data_loader(
            model, lambda pixels: stock.encode_image(pixels.to(device, non_blocking=True).to(dtype)), paths
        )
    work = f"{count:,} JPEG files, {architecture}, {model.precision}"
    return row | {"work": work, "note": f"{row['note']}; {timing.agreement(ours, theirs)}"}


def random_llava(texts: list[str]) -> GenerativeModel:
    """LLaVA-1.5 7B, whose sizes are transformers' defaults. Its tokenizer is trained on `texts`: a token a word."""
    images = hf.CLIPImageProcessorPil(size={"shortest_edge": 336}, crop_size={"height": 336, "width": 336})
    processor = llava_processor(images, 14, corpus=[*CORPUS, *texts], size=32_000)
    config = hf.LlavaConfig(text_config={"vocab_size": 32_064}, image_token_index=processor.image_token_id)
    torch.manual_seed(0)
    with torch.device("cuda"):
        network = hf.AutoModelForImageTextToText.from_config(config, dtype=torch.bfloat16)
    name = f"LLaVA-1.5 with {network.num_parameters() / 1e9:.1f}B weights"
    runner = Runner(Recipe(name, "generative", revision="random", location=""), "cuda", "bfloat16")
    runner.adapter = adapters.build(runner.recipe, "cuda", runner.precision, parts=(network, processor))
    return GenerativeModel(runner)


def generative_jobs(count: int) -> list[timing.Row]:
    texts, names = timing.trial_texts(72 * count), list(open_clip.IMAGENET_CLASSNAMES)
    with timing.scratch() as folder:
        model, photos = random_llava([*texts, *names]), list(map(str, timing.random_photos(folder, count)))
        many = {photo: texts[360 * index :][:360] for index, photo in enumerate(photos)}
        few = {photo: captions[:60] for photo, captions in many.items()}
        compare = partial(generative.compare, model, target=None, sample=32, sizes=[16, 64])
        compare({photos[0]: texts[-100:]})  # warms both sides up
        tasks = [[user(text, [photos[index % count]])] for index, text in enumerate(texts[: 2 * count])]
        answers = writing.compare(model.runner.adapter, tasks, writing.TOKENS, "10x")
        each_pair, cached = compare(few)
        rows = [each_pair, cached | {"target": "3x"}, *compare(many)]
        return [*rows, *compare(dict.fromkeys(photos, names), as_names=True), answers]


def compass_job(images: int, trials: int) -> dict:
    """From a checkpoint file, JPEG files and strings to every caption's score, with an empty store."""
    texts = timing.trial_texts(trials)
    with timing.scratch() as folder:
        spec, stock = timing.random_clip("ViT-g-14", folder, "cuda")
        photos = timing.random_photos(folder, images)
        paths = [photos[index * images // len(texts)] for index in range(len(texts))]
        torch.cuda.reset_peak_memory_stats()
        held = torch.cuda.memory_allocated()
        ours = timing.cold(lambda: vb.load_model(spec, "cuda").score_pairs(paths, texts))
        on_gpu = (torch.cuda.max_memory_allocated() - held) / 2**30

        model, sample = vb.load_model(spec, "cuda"), texts[:16_384]
        exact = timing.at_best_batch(text.padded(stock), sample[:256], [256])(sample[:1024])
        loop = timing.at_best_batch(text.padded(stock.half()), sample[:4096], [256, 1024, 4096])
        theirs = timing.timed(lambda: loop(sample))
        cosine = timing.agreement(model.embed_texts(sample[:1024]), exact)
    length = float((text.TOKENIZER(sample).argmax(1) + 1).float().mean())
    note = f"{cosine} to float32; {length:.0f} tokens a caption; {on_gpu:.1f} GiB of GPU memory"
    return (
        {"work": f"{images:,} images and {trials:,} trials, ViT-g-14, {model.precision}", "target": "under 60 s"}
        | {
            "peer": "open_clip, captions alone",
            "ours": ours.seconds,
            "theirs": theirs.seconds * len(texts) / len(sample),
        }
        | {"peak": ours.peak}
        | {"note": f"{note}; peer timed on {len(sample):,}"}
    )
