title: ImageNet-Sketch
licence: MIT; the images keep their own licences
citation: Wang et al., Learning Robust Global Representations by Penalizing Local Predictive Power, NeurIPS 2019
layout: 50,889 images in 1,000 sketch/<wnid>/ folders.
manual: Download it in a browser from https://drive.google.com/file/d/1Mj0i5HBthqH1p_yeXzsg22gZduvgoNeA.
files:
  ImageNet-Sketch.zip: 4d3ce6b82a7c48aabf14aeac105eb533e75707f152cc858f55bfc022031a72ed
