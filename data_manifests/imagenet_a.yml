title: ImageNet-A
licence: MIT; the photos keep their own licences
citation: Hendrycks et al., Natural Adversarial Examples, CVPR 2021
layout: 7,500 images in 200 <wnid>/ folders.
files:
  imagenet-a.tar:
    hash: 3bb3632277e6ba6392ea64c02ddbf4dd2266c9caffd6bc09c9656d28f012589e
    url: https://people.eecs.berkeley.edu/~hendrycks/imagenet-a.tar
