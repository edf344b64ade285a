title: VisIT-Bench leaderboard battles of 14 September 2023, judged by GPT-4
licence: CC-BY-4.0. The authors ask that the judge's reasons not be used for training.
citation: Bitton et al., VisIT-Bench, A Benchmark for Vision-Language Instruction Following Inspired by Real-World Use, 2023, arXiv 2308.06595
layout: A zipped JSON array of about 25,078 battles, each judged in both orders, with none against the reference. The publisher gives no hash.
files:
  battles.json.zip:
    hash: null
    url: https://storage.googleapis.com/ai2-jack-public/visit_bench/battle_info_for_leaderboard_no_human_refs_Sep142023.json.zip
