# Profiles for `make figures PROFILE=...`: which notebooks run, and the parameters that differ from their defaults.
# The runner sets `output_dir` and `results`. MODELS= and SET= win over what stands here.

# Samples of the public data, sized for a laptop.
default:
  10_zero_shot: &sample_photos
    datasets: {imagenet_samples: 96, geirhos_edges: 60, geirhos_silhouettes: 60, geirhos_cue_conflict: 60} # images to test on
    precision: auto
  11_effective_robustness:
  21_elo_leaderboard:
  22_judge_agreement:
  23_benchmark_contents:
  30_score_captions: &sample_graphs
    graphs: {tri_he: 57}
    integration_captions: 0
    precision: auto
  31_skill_load:
  32_integration_gap:
  33_perplexity_audit:
  40_model_report: &comparison {models: [], show_photos: true}

# What `make report` runs. Any run of two models takes 40 from here, and one on a single test set 40 and 41.
report:
  10_zero_shot: *sample_photos
  11_effective_robustness:
  20_judge_answers: {models: [siglip2-base], max_tasks: 60, chat_options: {max_tokens: 128}}
  30_score_captions: *sample_graphs
  31_skill_load:
  40_model_report: *comparison
  41_where_it_fails:

# Live runs at the size of the recorded tables. This takes hours on a CPU, and wants the `extras` of pyproject.toml.
full:
  10_zero_shot:
    datasets: &pacs [pacs_photo, pacs_art_painting, pacs_cartoon, pacs_sketch]
    precision: auto
    models: [siglip2-base, "timm:resnet18.a1_in1k", "timm:resnet50.a1_in1k", "hf:google/vit-base-patch16-224"]
  11_effective_robustness:
  12_source_and_size: {datasets: *pacs, backbone: "timm:resnet50.a1_in1k"}
  21_elo_leaderboard: {texts: true}
  22_judge_agreement:
    metrics: &metrics [BLEU-4, ROUGE-L, METEOR, CIDEr, BERTScore]
    encoder: distilbert/distilbert-base-uncased
    encoder_layer: 5
  23_benchmark_contents: &contents {parse: true, detector: facebook/detr-resnet-50}
  30_score_captions:
    graphs: {tri_he: null, drawn: 50}
    options: {skill_captions: 3}
    ladders: 1
    precision: auto
  31_skill_load:
  32_integration_gap:
  33_perplexity_audit:
  42_standard_table: {models: [siglip2-base, siglip-base], precision: auto}

# The papers' own protocols. This wants a GPU, and downloads tens of gigabytes.
paper:
  10_zero_shot:
    datasets: [imagenet, imagenet_v2, imagenet_r, imagenet_sketch, objectnet, imagenet_a]
    templates: null # OpenAI's 80
    precision: auto
  11_effective_robustness:
  12_source_and_size: {datasets: *pacs, backbone: "timm:resnet50.a1_in1k"}
  21_elo_leaderboard: {texts: true}
  22_judge_agreement: {metrics: *metrics}
  23_benchmark_contents: *contents
  30_score_captions:
    models: [openclip-g14, siglip2-so400m, pe-clip, negclip-gelu, ce-clip-gelu, blip-large, qwen3-vl-embedding-8b]
    graphs: {visual_genome: 5000}
    version: 1
    integration_captions: 18
    options: {skill_captions: 24, levels: [OA, OR, OAR], encoder: sentence-transformers/all-MiniLM-L6-v2}
    precision: auto
  31_skill_load: {levels: [OA, OR, OAR], outcome: correct, recorded: composition_results}
  32_integration_gap:
  33_perplexity_audit:
  42_standard_table:
    retrieval: [coco, wds/flickr30k]
    zero_shot: [imagenet, wds/vtab/cifar100]
    probes: [wds/vtab/cifar100]
    precision: auto
