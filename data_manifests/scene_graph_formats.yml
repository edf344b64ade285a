title: Sample records of Visual Genome and GQA
licence: Visual Genome's and GQA's terms
citation: Krishna et al., Visual Genome, 2017; Hudson and Manning, GQA, 2019
layout: >-
  Four GQA graphs, and the first records of Visual Genome's objects.json and relationships.json, without images.
  The last relationships record has no image_id. Tests check the readers against them.
files:
  gqa_debug_sceneGraphs.json: {hash: 9aa60ed621721c2369a0db290b619cc432639a23ff5dd2aef0bf10716a5c5616, url: "https://raw.githubusercontent.com/codexxxl/GraphVQA/16da6a024a2e8d050ad9f957449ff0670e9dc804/debug_sceneGraphs.json"}
  vg_objects.json: {hash: 5d2e4cf7a391a5c1cf5fc230b7eb93f92caa5a6cb3393fa4f0cd7d11592995e3, url: "https://raw.githubusercontent.com/Garima16/visual-genome-visualisation/aa0c66e30d7d020708058fda819073c67cc40e60/subset_data/objects.json"}
  vg_relationships.json: {hash: 92465eb9b9c086db444cf000f27fa002eb66fc887e0751e410a5b8261f89490c, url: "https://raw.githubusercontent.com/Garima16/visual-genome-visualisation/aa0c66e30d7d020708058fda819073c67cc40e60/subset_data/relationships.json"}
