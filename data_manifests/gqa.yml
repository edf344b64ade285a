title: GQA
licence: The terms on the dataset's site. The photos keep their owners' terms.
citation: Hudson and Manning, GQA, 2019
layout: >-
  sceneGraphs.zip holds train_sceneGraphs.json and val_sceneGraphs.json, and images.zip the photos, named <image id>.jpg.
  No hashes are published.
url: https://downloads.cs.stanford.edu/nlp/data/gqa/
files:
  sceneGraphs.zip: null
  images.zip: null
