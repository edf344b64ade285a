title: VisIT-Bench human votes
licence: CC-BY-4.0
citation: Bitton et al., VisIT-Bench, A Benchmark for Vision-Language Instruction Following Inspired by Real-World Use, 2023, arXiv 2308.06595
layout: About 5,011 votes, one a row, with no rater ids. The publisher gives no hash; the URL is pinned to a commit.
files:
  visit_bench_human_preferences.csv:
    hash: null
    url: https://raw.githubusercontent.com/mlfoundations/VisIT-Bench/45b9bf8d080be86bb13e05697bc8db468698c634/visit_bench_human_preferences.csv
