title: WildVision-Bench, 22 vision models judged by GPT-4o
licence: MIT
citation: Lu et al., WildVision, Evaluating Vision-Language Models in the Wild with Human Preferences, 2024, arXiv 2406.11069
layout: >-
  For each model, answers/<model>.jsonl to 500 prompts, and judgements/<model>.jsonl in Arena-Hard's format, in which
  Claude 3 Sonnet is always A. The prompts are users' unfiltered text. elo_leaderboard.md is the published table.
files:
  answers/BAAI_Bunny-v1_0-3B.jsonl:
    hash: 92e496befbba5aaa6ae604eb329621cf12691b5dda978d37d2b1cb674676f0c3
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/BAAI_Bunny-v1_0-3B.jsonl
  answers/Qwen_Qwen-VL-Chat.jsonl:
    hash: ba6191069cba213cfabbc246de9431f99fa8cdbe50cee75963524ecc7f8b3a5f
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/Qwen_Qwen-VL-Chat.jsonl
  answers/Reka-Flash.jsonl:
    hash: 2a4e06b521d2d6155773df69ea87872cdccdf296b7e4c53b599a9ffa5586c79d
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/Reka-Flash.jsonl
  answers/THUDM_cogvlm-chat-hf.jsonl:
    hash: 89fc705f4b170aec1e8e7b784633177769f3ec9fa1228f1afbe734744473e6b0
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/THUDM_cogvlm-chat-hf.jsonl
  answers/aria.jsonl:
    hash: c98f4ba5215d00679fe276e5dabf512900447b7f888851cd5e6a7b5b8d9e926f
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/aria.jsonl
  answers/bczhou_tiny-llava-v1-hf.jsonl:
    hash: 911b8c2fd443ab926bc9a574933c91882334bc99359cd6aceed8a5709b461c11
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/bczhou_tiny-llava-v1-hf.jsonl
  answers/claude-3-haiku-20240307.jsonl:
    hash: 6a369fee33289350d5e4a618f311d82e37a56c4709d0d6d8091bfff8a380b341
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/claude-3-haiku-20240307.jsonl
  answers/claude-3-opus-20240229.jsonl:
    hash: 1983c4e54ed296d1e9aa1e4ee29bb1847e66e2da584f613706eb9ad048d1470f
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/claude-3-opus-20240229.jsonl
  answers/claude-3-sonnet-20240229.jsonl:
    hash: d31e96cb451e7564537f6d2d69c7cb41d617b459711ce6165de27d9247b9e714
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/claude-3-sonnet-20240229.jsonl
  answers/deepseek-ai_deepseek-vl-7b-chat.jsonl:
    hash: ef3ba1b6698b96ae4840556bd867fdb16d2e12f72ce497d71f0a4aae2bb0fa39
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/deepseek-ai_deepseek-vl-7b-chat.jsonl
  answers/gemini-pro-vision.jsonl:
    hash: 75b9c0c2f90f519bfb2edcbebc2029a1affde27bf3cf49cc0c90dd7cbbf3afd8
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/gemini-pro-vision.jsonl
  answers/gpt-4-vision-preview.jsonl:
    hash: f57e3883fc3565a261647bfb25ca4dee7388bc9699c32b74044839f70bfc7f29
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/gpt-4-vision-preview.jsonl
  answers/gpt-4o.jsonl:
    hash: 8f7274dea5f42c5ebc54b55d35a4f85f48877750167c51571adb147e5f342d3e
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/gpt-4o.jsonl
  answers/idefics2-8b-chatty.jsonl:
    hash: 57e900b4fe48adec69c9eca422c0244c05e72ba2678346b24cbe13b872fc7342
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/idefics2-8b-chatty.jsonl
  answers/liuhaotian_llava-v1.5-13b.jsonl:
    hash: f6eca9415ef5972702c9b313d0f7ee9750e0ab7f5ece09f4e89728bca191399e
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/liuhaotian_llava-v1.5-13b.jsonl
  answers/liuhaotian_llava-v1.6-34b.jsonl:
    hash: 4997bd9f9fc34a62e20a4f32f1d62116b6f4d34ce0759fd8d512de615383c1f2
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/liuhaotian_llava-v1.6-34b.jsonl
  answers/liuhaotian_llava-v1.6-vicuna-13b.jsonl:
    hash: 1625bd4554095b0debd1267a0ccc0a57ab78a5edca1e15134ad6876537ffebf3
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/liuhaotian_llava-v1.6-vicuna-13b.jsonl
  answers/liuhaotian_llava-v1.6-vicuna-7b.jsonl:
    hash: 8da9d61c99d38c20bfb9f9e954801fe27ade972fe5eb8f5beef58aa84de892c8
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/liuhaotian_llava-v1.6-vicuna-7b.jsonl
  answers/llava-1.5-7b-hf.jsonl:
    hash: 937347e307e93bbdc6bd2646b57405cd25de1be22f4d165f9340a9c65b859584
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/llava-1.5-7b-hf.jsonl
  answers/openbmb_MiniCPM-V.jsonl:
    hash: 2f9d2b494083cd24e54f127873fe707af23f4eb1e90309051ed42253ad5ed40c
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/openbmb_MiniCPM-V.jsonl
  answers/unum-cloud_uform-gen2-qwen-500m.jsonl:
    hash: b16d9c2e449695834532f796d789f1bf3816e67c043206e753d55742fd8382c9
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/unum-cloud_uform-gen2-qwen-500m.jsonl
  answers/yi-vl-plus.jsonl:
    hash: 143a46b67d0dc768f7091d0baffefd4a5f1e4c0a85342723dd0b14f5288787c7
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_answers/yi-vl-plus.jsonl
  elo_leaderboard.md:
    hash: 01809f23c47e8b97a45185259ad393a74a7e133878677139e5ebe936a4bbbf92
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/elo_leaderboard.md
  judgements/BAAI_Bunny-v1_0-3B.jsonl:
    hash: 639b1cae983d2375b4b8608e04ea2c6310044064152df2279c2ac346d1163857
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/BAAI_Bunny-v1_0-3B.jsonl
  judgements/Qwen_Qwen-VL-Chat.jsonl:
    hash: be0dd4b433475fca1e5f2bb1788d7d832cc57ce09731626b9f96ef618ffdcb6a
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/Qwen_Qwen-VL-Chat.jsonl
  judgements/Reka-Flash.jsonl:
    hash: 70ef2b27e860e49fadbb8b542245a78f105adc965d2753f8a0adf27b52844c41
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/Reka-Flash.jsonl
  judgements/THUDM_cogvlm-chat-hf.jsonl:
    hash: 64a81ffa4e7dc67fdac9a75219886a743cdcf8d84101799455a70d65d46af1ea
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/THUDM_cogvlm-chat-hf.jsonl
  judgements/aria.jsonl:
    hash: 2b530c73020c31b85d2b157277ad548d72aac6e891852a6147a7a6b40609eec9
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/aria.jsonl
  judgements/bczhou_tiny-llava-v1-hf.jsonl:
    hash: d461a0542a6169c4c5c80b20b654cc0160e1c9e67c450ea9d733cde8b107eb54
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/bczhou_tiny-llava-v1-hf.jsonl
  judgements/claude-3-haiku-20240307.jsonl:
    hash: ec99b2aacb21d60d2d0c6aff9212a0b6bd0020b06759038b67b7753c771a2f96
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/claude-3-haiku-20240307.jsonl
  judgements/claude-3-opus-20240229.jsonl:
    hash: 09de403da3790cf828bacc63f27db4e725749503c76236aec2d174886db648fb
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/claude-3-opus-20240229.jsonl
  judgements/claude-3-sonnet-20240229.jsonl:
    hash: 2bcee92da1743fcf3ea8ba0c9d209704d8215f3d352b10715e976118b4c17e02
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/claude-3-sonnet-20240229.jsonl
  judgements/deepseek-ai_deepseek-vl-7b-chat.jsonl:
    hash: f4b0faf8157e7a82e31f47fef087d1b8bef291790a2e489dd2fff032b2d4e0b0
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/deepseek-ai_deepseek-vl-7b-chat.jsonl
  judgements/gemini-pro-vision.jsonl:
    hash: d76f98063fdf6f04efa0e0f45f686bf6ff4d2e2ffa6c7b07d62cfe2ef3d943a7
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/gemini-pro-vision.jsonl
  judgements/gpt-4-vision-preview.jsonl:
    hash: 88375ff92573e0f327f0eeec808424ee40fb1297fee2d5439b668bbdaed3346d
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/gpt-4-vision-preview.jsonl
  judgements/gpt-4o.jsonl:
    hash: bd755ca8b24f56a5d3b063e9a8dd3c068d8dea43ea2b9ef71ac28ddb37db6eac
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/gpt-4o.jsonl
  judgements/idefics2-8b-chatty.jsonl:
    hash: fee620a4b2ec89f4ba06c29cbddcf665cfd37cf59b235dbc928fff380e452b48
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/idefics2-8b-chatty.jsonl
  judgements/liuhaotian_llava-v1.5-13b.jsonl:
    hash: d50f575f91d4440c3aa41d2d127f4b0dce9413cf1aefd25a3cb221bb55a41e5c
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/liuhaotian_llava-v1.5-13b.jsonl
  judgements/liuhaotian_llava-v1.6-34b.jsonl:
    hash: e303df8718e7b79267d3b881b00e36e6d5ebbedea8e793905beae6ec1e60fc1b
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/liuhaotian_llava-v1.6-34b.jsonl
  judgements/liuhaotian_llava-v1.6-vicuna-13b.jsonl:
    hash: 0a48f10573c6f78b2fcaa5900fc72982000ef086f62b15f68f0e429cc0674dcf
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/liuhaotian_llava-v1.6-vicuna-13b.jsonl
  judgements/liuhaotian_llava-v1.6-vicuna-7b.jsonl:
    hash: d3ae6aa6b18a95fb5fd66ea76379e43fbc975154ba5a50ff0666e2f12f66048e
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/liuhaotian_llava-v1.6-vicuna-7b.jsonl
  judgements/llava-1.5-7b-hf.jsonl:
    hash: 804f883b7969b7403438b3dd0b98a075915bc34a6f99bc769aed5950d8d2f2fb
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/llava-1.5-7b-hf.jsonl
  judgements/openbmb_MiniCPM-V.jsonl:
    hash: 0866d3bfd062a9f4346096356536ecc0805f46324c3089838fa6912c4f155ed6
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/openbmb_MiniCPM-V.jsonl
  judgements/unum-cloud_uform-gen2-qwen-500m.jsonl:
    hash: c597e08fe55422af830e0db90591dda8610cc148a9ea9b64842dbb5430417d3a
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/unum-cloud_uform-gen2-qwen-500m.jsonl
  judgements/yi-vl-plus.jsonl:
    hash: 2c7593d4c090a6458b998154b21d0942cd0a4f396ecc5360cde86aeaa22b5013
    url: https://raw.githubusercontent.com/WildVision-AI/WildVision-Bench/79dacc031b38bb88558bb9a9357d98b3fa6d8bc3/data/vision_bench_0617/model_judgements/judge_gpt-4o_reference_claude-3-sonnet-20240229/yi-vl-plus.jsonl
facts:
  baseline: claude-3-sonnet-20240229
