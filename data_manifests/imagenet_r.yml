title: ImageNet-R
licence: MIT; the images keep their own licences
citation: Hendrycks et al., The Many Faces of Robustness, ICCV 2021
layout: 30,000 images in 200 <wnid>/ folders, and a README.
files:
  imagenet-r.tar:
    hash: 18c6bf493b39a0d975d48e587437f562caab9c52ae6327dcfa9dd8eb54aa1b52
    url: https://people.eecs.berkeley.edu/~hendrycks/imagenet-r.tar
