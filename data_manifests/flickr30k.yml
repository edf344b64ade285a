title: Flickr30k, Karpathy's test split
licence: For non-commercial research and education. The photos keep their owners' terms on Flickr.
citation: Young et al., From Image Descriptions to Visual Denotations, TACL 2014; the split is from Karpathy and Fei-Fei, CVPR 2015
layout: 1,000 photos with 5,000 captions, in lines of `image,caption`, as CLIP_benchmark reads them.
manual: Ask for the photos at https://shannon.cs.illinois.edu/DenotationGraph/, or read CLIP_benchmark's export, "wds/flickr30k".
facts:
  captions: flickr30k_test_karpathy.txt
  size: [1000, 5000]
  known_as: [flickr30k_test_karpathy, wds_flickr30k]
files:
  flickr30k_test_karpathy.txt:
    url: https://github.com/mehdidc/retrieval_annotations/releases/download/1.0.0/flickr30k_test_karpathy.txt
