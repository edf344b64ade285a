title: Visual Genome
licence: The terms on the dataset's site. The photos keep their owners' terms.
citation: Krishna et al., Visual Genome, 2017
layout: >-
  Zipped JSON files of about 108,000 scene graphs, whole or as objects, attributes and relationships, and two zips of
  photos named <image id>.jpg. No hashes are published.
url: https://homes.cs.washington.edu/~ranjay/visualgenome/data/dataset/
files:
  scene_graphs.json.zip: null
  objects.json.zip: null
  attributes.json.zip: null
  relationships.json.zip: null
  images.zip: {hash: null, url: "https://cs.stanford.edu/people/rak248/VG_100K_2/images.zip"}
  images2.zip: {hash: null, url: "https://cs.stanford.edu/people/rak248/VG_100K_2/images2.zip"}
