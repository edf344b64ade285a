title: ImageNet-V2, matched frequency
licence: MIT; the photos keep their own licences
citation: Recht et al., Do ImageNet Classifiers Generalize to ImageNet?, ICML 2019
layout: 10,000 images in folders 0 to 999, named by ImageNet class index.
files:
  imagenetv2-matched-frequency.tar.gz:
    hash: f0c37fdf925916b19ea1323cd9a2208cdb6959ba2c32eef2a7fc393835c9ca7c
    url: https://huggingface.co/datasets/vaishaal/ImageNetV2/resolve/main/imagenetv2-matched-frequency.tar.gz
