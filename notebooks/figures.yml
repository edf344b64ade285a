# Profiles for `make figures PROFILE=...`: which notebooks run, and the parameters that differ from their defaults.
# The runner sets `output_dir` and `results`. MODELS= and SET= win over what stands here.

# Samples of the public data, sized for a laptop.
default:
  10_zero_shot: &samples
    datasets: [imagenet_samples, geirhos_edges, geirhos_silhouettes, geirhos_cue_conflict]
    precision: auto
  11_effective_robustness:
  21_elo_leaderboard:

# The size of the recorded tables.
full:
  10_zero_shot:
    <<: *samples
    models: [siglip2-base, "timm:resnet18.a1_in1k", "timm:resnet50.a1_in1k", "hf:google/vit-base-patch16-224"]
    ensembles:
      - [siglip2-base, "timm:resnet18.a1_in1k"]
      - [siglip2-base, "timm:resnet50.a1_in1k"]
      - [siglip2-base, "hf:google/vit-base-patch16-224"]
  11_effective_robustness:
  21_elo_leaderboard: {texts: true}

# The papers' own protocols. This wants a GPU, and downloads tens of gigabytes.
paper:
  10_zero_shot:
    datasets: [imagenet, imagenet_v2, imagenet_r, imagenet_sketch, objectnet, imagenet_a]
    templates: null # OpenAI's 80
    precision: auto
  11_effective_robustness:
  21_elo_leaderboard:
    texts: true
    arenas: [wildvision, llmfao, visit_bench_votes, visit_bench_battles]
