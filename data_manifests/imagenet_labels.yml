title: Labels of the ImageNet validation images
licence: MIT
citation: Recht et al., Do ImageNet Classifiers Generalize to ImageNet?, ICML 2019
layout: A JSON object whose image_filenames lists [file name, wnid] for the 50,000 images.
url: https://raw.githubusercontent.com/modestyachts/ImageNetV2/0b0c3fe89058e4c7ee2348938b3f4f706a931bf3/data/datasets/
files:
  imagenet-validation-original.json: c0f9da0fb7817e9707efedbc655d2b3f5ba31c201a3e13e37edcbd9076a81072
