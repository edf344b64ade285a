title: NegCLIP's checkpoint
licence: None is stated for the weights; the authors' code is under the MIT licence.
citation: Yuksekgonul et al. (2023), When and why vision-language models behave like bags-of-words, arXiv 2210.01936
layout: One open_clip training checkpoint, for the registry's `negclip`.
manual: The authors share it as the Google Drive file 1ooVVPxB-tvptgmHlIMMFGV3Cg-IrhbRZ.
files:
  negclip.pth: null
