title: COMPASS
licence: See the dataset's page. The photos are Visual Genome's.
citation: Gandhi et al., Diagnosing the Sources of Compositional Failure in Vision-Language Models, arXiv 2609.31456
layout: >-
  One <image id>.json for each image, keyed by complexity, under gt-caption/<level>/ and
  compositional-integration/<level>/{composed,decomposed}/, where <level> is l2-OA, l2-OR or l3. This is the layout
  that the authors' scripts (github.com/monaGandhi09/skill-comp) read.
manual: Download the dataset Anon-compass/COMPASS, which the authors' repository points to.
files: {}
