title: LLMBar Natural, GPT-4's raw judgments in both orders
licence: MIT
citation: Zeng et al., Evaluating Large Language Models at Evaluating Instruction Following, 2023, arXiv 2310.07641
layout: A JSON array of 100 pairs of outputs, each with its gold label and the judge's reply in each order, and the published totals.
files:
  Natural_GPT-4_CoT_result.json:
    hash: 8a4a58a05ac40a700f12d0802f7820297b9c4d7bc1d5f987358e8326c1bd66ec
    url: https://raw.githubusercontent.com/princeton-nlp/LLMBar/900616bff90b6c6c8e1681f7d079250637c55992/Dataset/LLMBar/Natural/evaluators/GPT-4/CoT/result.json
  Natural_GPT-4_CoT_statistics.json:
    hash: 0f5577ccf08e2e8b7a88b058551c233bba7e7ddc8490332f32c7a0b1eb40f18c
    url: https://raw.githubusercontent.com/princeton-nlp/LLMBar/900616bff90b6c6c8e1681f7d079250637c55992/Dataset/LLMBar/Natural/evaluators/GPT-4/CoT/statistics.json
