title: Accuracies of 1,556 timm models
licence: Apache-2.0
citation: Wightman, PyTorch Image Models, 2019
layout: A file for each test set, keyed by model and image size, in percent. The -clean files are ImageNet on a shift's
  own classes.
url: https://raw.githubusercontent.com/huggingface/pytorch-image-models/aa4b5850c1543fa488abf260f18390eda46cf85d/results/
files:
  results-imagenet-a-clean.csv: 9146fe8f640dffec93fc7b0052aff2bc38f9de6627cab06117bdf9f43496c162
  results-imagenet-a.csv: 89471dcea0cd98b56211e2b808cb6bbf7b3c8bb4fe691ba58fec1f198e3fcf91
  results-imagenet-r-clean.csv: ce531f6b5d2471f98a1029dae76f683b9ccf69d1d5b54ee09d78c4d530e2bb9c
  results-imagenet-r.csv: 2dcc1f3dea098ffc1080ad04309b11477646f6f25837b041ce6075610f863209
  results-imagenet.csv: 30972bf7c7ab451bbd4480ec6116b13d0a84441c57bbc946896fd312264acfcd
  results-imagenetv2-matched-frequency.csv: 1d066d8897c40224b14f3cf1d02029c49ebdc56b761ba9a3841bd3bdd3bd0a8e
  results-sketch.csv: f3176de38d4a26aa808b3d0cc1fee4261268d70b2be7c9d43e65cb03b3864f46
