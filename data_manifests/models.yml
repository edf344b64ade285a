# Models with a short name. `source` is the pre-training data.
#
# An entry with an `architecture` loads through open_clip, with `preprocessing` where it is not CLIP's own (bicubic,
# shortest side, centre crop, OpenAI's mean and std). The others load through transformers, with the preprocessing
# that their revision holds. A revision of `main` is not pinned: the commit that it resolves to keys the store and
# stands in every table's provenance.

siglip2-base:
  about: SigLIP2 B/16 at 224 pixels. Text is lower-cased, stripped of punctuation and padded to 64 tokens.
  source: WebLI
  repository: google/siglip2-base-patch16-224
  revision: 75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2
siglip-base:
  about: SigLIP B/16 at 224 pixels, which came before siglip2-base. Its text is prepared in the same way.
  source: WebLI
  repository: google/siglip-base-patch16-224
  revision: 7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed

# Generative models. A caption's score comes from its likelihood; docs/generative.md has the rules.
smolvlm-256m:
  about: SmolVLM, at its smallest.
  source: unknown
  repository: HuggingFaceTB/SmolVLM-256M-Instruct
  revision: d039ab0d4b9311b617e8ffec1d06c8464364aeb3
smolvlm-256m-untiled:
  about: The same weights, shown each image once at 512 pixels and not in up to 17 tiles. This suits a laptop.
  source: unknown
  repository: HuggingFaceTB/SmolVLM-256M-Instruct
  revision: d039ab0d4b9311b617e8ffec1d06c8464364aeb3
  tiling: false
smolvlm-500m:
  about: The larger SmolVLM, with the same vision tower.
  source: unknown
  repository: HuggingFaceTB/SmolVLM-500M-Instruct
  revision: 753c1752602b5e739af7a7fa6947a635051897a3

# The seven models of COMPASS
openclip-g14:
  about: COMPASS's OpenCLIP.
  source: LAION-2B
  repository: laion/CLIP-ViT-g-14-laion2B-s12B-b42K
  revision: 4b0305adc6802b2632e11cbe6606a9bdd43d35c9
  architecture: ViT-g-14
siglip2-so400m:
  about: COMPASS's SigLIPv2, at 384 pixels.
  source: WebLI
  repository: google/siglip2-so400m-patch14-384
  revision: e8e487298228002f3d8a82e0cd5c8ea9c567f57f
pe-clip:
  about: COMPASS's PE-CLIP. Its context is 32 tokens, so long captions are truncated.
  source: MetaCLIP
  repository: timm/PE-Core-L-14-336
  revision: 8eff41b3f687e50a323662c2dda5eb3588c6dd35
  architecture: PE-Core-L-14-336
  preprocessing: {mean: [0.5, 0.5, 0.5], std: [0.5, 0.5, 0.5], interpolation: bilinear, resize_mode: squash}
negclip: &negclip
  about: OpenAI's ViT-B-32 tuned on COCO with hard negatives, with the QuickGELU of its base.
  source: OpenAI
  dataset: negclip
  architecture: ViT-B-32-quickgelu
negclip-gelu:
  <<: *negclip
  about: NegCLIP as COMPASS loads it, with GELU.
  architecture: ViT-B-32
ce-clip: &ce-clip
  about: OpenAI's ViT-B-32 tuned with ranked hard negatives, with the QuickGELU of its base.
  source: OpenAI
  repository: le723z/CE_CLIP
  revision: main
  file: CE_CLIP.pt
  architecture: ViT-B-32-quickgelu
ce-clip-gelu:
  <<: *ce-clip
  about: CE-CLIP as COMPASS loads it, with GELU.
  architecture: ViT-B-32
blip-large: &blip
  about: COMPASS's BLIP-L. Captions are ranked by the matching head's logit.
  source: BLIP-129M
  repository: Salesforce/blip-itm-large-coco
  revision: fef05cafc05298067cbbca00b125749394a77a6f
  matching_head: true
blip-large-cosine:
  <<: *blip
  about: BLIP-L, with captions ranked by cosine.
  matching_head: false
qwen3-vl-embedding-8b:
  about: COMPASS's Qwen3. A chat prompt around each input, and last-token pooling.
  source: unknown
  repository: Qwen/Qwen3-VL-Embedding-8B
  revision: 2c4565515e0f265c6511776e7193b22c0968ddc7

# A CLIP for each pre-training source that open_clip has weights for. Of the six in Quality Not Quantity, it has none
# for WIT (Wikipedia), RedCaps or Shutterstock.
clip-openai:
  source: OpenAI
  repository: timm/vit_base_patch32_clip_224.openai
  revision: a6f597a30f7b82c51704746581f9a4e41421e878
  architecture: ViT-B-32-quickgelu
clip-yfcc15m:
  source: YFCC15M
  repository: timm/resnet50_clip.yfcc15m
  revision: c94a9e3bde942b58c1cd13bb0a03d3c1ff4cb056
  architecture: RN50-quickgelu
clip-cc12m:
  source: CC12M
  repository: timm/resnet50_clip.cc12m
  revision: d72a2fdb0278498f216ca970010d730b95249beb
  architecture: RN50-quickgelu
clip-laion400m:
  source: LAION-400M
  repository: timm/vit_base_patch32_clip_224.laion400m_e32
  revision: faf88d716a164f74a5eaf785acf215a1bb7cfccd
  architecture: ViT-B-32-quickgelu
clip-laion2b:
  source: LAION-2B
  repository: laion/CLIP-ViT-B-32-laion2B-s34B-b79K
  revision: 08f73555f1b2fb7c82058aebbd492887a94968ef
  architecture: ViT-B-32
clip-datacomp:
  source: DataComp
  repository: laion/CLIP-ViT-B-32-DataComp.XL-s13B-b90K
  revision: f0e2ffa09cbadab3db6a261ec1ec56407ce42912
  architecture: ViT-B-32
clip-commonpool:
  source: CommonPool
  repository: laion/CLIP-ViT-B-16-CommonPool.L-s1B-b8K
  revision: main
  architecture: ViT-B-16
clip-metaclip:
  source: MetaCLIP
  repository: timm/vit_base_patch32_clip_224.metaclip_2pt5b
  revision: main
  architecture: ViT-B-32-quickgelu
clip-dfn:
  source: DFN
  repository: apple/DFN2B-CLIP-ViT-B-16
  revision: 8b023e8bb8b0a27c17859af548c9fc3105d6c29c
  architecture: ViT-B-16-quickgelu
