title: ImageNet validation set
licence: ImageNet terms of access (non-commercial research)
citation: Russakovsky et al., ImageNet Large Scale Visual Recognition Challenge, IJCV 2015
layout: '50,000 images in 1,000 classes: flat ILSVRC2012_val_*.JPEG, or <wnid>/ folders.'
manual: Accept the terms at https://image-net.org/download.php and download the ILSVRC 2012 validation images.
files:
  ILSVRC2012_img_val.tar: md5:29b22e2961454d5413ddabcf34fc5622
