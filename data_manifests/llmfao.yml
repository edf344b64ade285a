title: LLMFAO, crowd and GPT votes on pairs of language models' answers
licence: CC-BY-4.0; llmfao-golden.csv, from evalica, is Apache-2.0
citation: Dmitry Ustalov, Large Language Model Feedback Analysis and Optimization (LLMFAO), 2023, github.com/dustalov/llmfao
layout: >-
  8,931 crowd votes, and GPT-4's and GPT-3.5's verdicts, on 2,139 pairs of answers to 13 prompts. The files join on id.
  llmfao-golden.csv holds evalica's ratings of the crowd's votes.
url: https://raw.githubusercontent.com/dustalov/llmfao/9e224e94a40129fd6e1e1529b962307e84af40da/
files:
  crowd-comparisons.csv: 106564a4bf06f047a4662979384313c22d9b4ca901e780f9e8419f8e5581adb1
  gpt3-crowd-comparisons.csv: 3f1f1a259acbee6c7a87ea663b0e0b9a3fcd0ff072edc73b5cae0d9cc1dd3fc7
  gpt4-crowd-comparisons.csv: 86553cbbcb15b030e16fba8dfa7370e8141ff1ab508342f6a18c6fdd908c7d0b
  llmfao-golden.csv:
    hash: e860654541c6e8aac859ba513f7f3458e1ac9f326a2f6895960688bb2d171145
    url: https://raw.githubusercontent.com/dustalov/evalica/2ebe79e3a191875aa0c4cc295c7f1c192e24214b/llmfao-golden.csv
  pairs-crowd.jsonl: 83c32e02deeb657e2b6a4cad7391c9bbabbd4f108f78392859b09eeb911ff04b
