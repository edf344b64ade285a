title: COCO captions, Karpathy's test split
licence: The annotations are CC BY 4.0. The photos keep their owners' terms on Flickr.
citation: Chen et al., Microsoft COCO Captions, 2015; the split is from Karpathy and Fei-Fei, CVPR 2015
layout: 5,000 photos of val2014/ with 25,010 captions, in COCO's format, as CLIP_benchmark reads them.
facts:
  captions: coco_test_karpathy.json
  size: [5000, 25010]
  known_as: [coco_test_karpathy, wds_mscoco_captions]
files:
  coco_test_karpathy.json:
    url: https://github.com/mehdidc/retrieval_annotations/releases/download/1.0.0/coco_test_karpathy.json
  val2014.zip:
    hash: fe9be816052049c34717e077d9e34aa60814a55679f804cd043e3cbee3b9fde0
    url: https://s3.amazonaws.com/images.cocodataset.org/zips/val2014.zip
