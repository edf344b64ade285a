title: Zero-shot accuracies of 121 CLIP models
licence: MIT
citation: Ilharco et al., OpenCLIP, 2021; evaluated as in Gadre et al., DataComp, NeurIPS 2023
layout: A row for each architecture and tag, a column for each dataset, in fractions.
url: https://raw.githubusercontent.com/mlfoundations/open_clip/89fb801f1e6087880e951fc8354b8a2077b79c6d/docs/
facts:
  # Pre-training source by a pattern that the tag starts with. The first match wins.
  sources:
    openai: OpenAI
    laion400m: LAION-400M
    laion2b: LAION-2B
    datacomp: DataComp
    commonpool: CommonPool
    dfn: DFN
    metaclip: MetaCLIP
    webli: WebLI
    merged2b: LAION-2B+COYO
    cc12m: CC12M
    yfcc15m: YFCC
    laion_aesthetic|(frozen_)?laion5b|mscoco_finetuned|v1$: Other
files:
  openclip_results.csv: 6b3f9313e2e24691b31ab69b534b2553165be1a975dd149ee9b4a7facb384d21
  openclip_retrieval_results.csv: 8510a387b20b1d0aba44143afeab737a5d0bdfbb8762bd6c5a24ca220bd3bbd1
