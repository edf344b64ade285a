title: Zero-shot accuracies of CLIP models trained on LAION at several scales
licence: none stated
citation: Cherti et al., Reproducible scaling laws for contrastive language-image learning, CVPR 2023
layout: A row for each model and downstream dataset, in fractions, with samples seen and training compute.
url: https://raw.githubusercontent.com/LAION-AI/scaling-laws-openclip/652b1e7471f7ccf372277f67cb680de5c9fa139d/
facts:
  # Image-text pairs in each source, at its nominal size.
  pairs: {LAION-80M: 80000000, LAION-400M: 400000000, LAION-2B: 2000000000}
files:
  zeroshot_results.csv: a04786cfcde5d47436c8ddbca0f0bdbb39cc584c0d0776b4f99145ae430a6568
