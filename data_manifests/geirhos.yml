title: Edges, silhouettes and cue-conflict images
licence: CC-BY-4.0
citation: Geirhos et al., ImageNet-trained CNNs are biased towards texture, ICLR 2019
layout: <edges|filled-silhouettes|cue-conflict>/<category>/, ten images in each of 16 categories. Cue-conflict is a sample
  of the full set, filed by shape.
url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/
facts:
  # The ImageNet classes in each category, as Geirhos et al. group them.
  categories:
    airplane: [404]
    bear: [294, 295, 296, 297]
    bicycle: [444, 671]
    bird: [8, 10, 11, 12, 13, 14, 15, 16, 18, 19, 20, 22, 23, 24, 80, 81, 82, 83, 87, 88, 89, 90, 91, 92, 93, 94, 95, 96,
      98, 99, 100, 127, 128, 129, 130, 131, 132, 133, 135, 136, 137, 138, 139, 140, 141, 142, 143, 144, 145]
    boat: [472, 554, 625, 814, 914]
    bottle: [440, 720, 737, 898, 899, 901, 907]
    car: [436, 511, 817]
    cat: [281, 282, 283, 284, 285, 286]
    chair: [423, 559, 765, 857]
    clock: [409, 530, 892]
    dog: [152, 153, 154, 155, 156, 157, 158, 159, 160, 161, 162, 163, 164, 165, 166, 167, 168, 169, 170, 171, 172, 173, 174,
      175, 176, 177, 178, 179, 180, 181, 182, 183, 184, 185, 186, 187, 188, 189, 190, 191, 193, 194, 195, 196, 197, 198, 199,
      200, 201, 202, 203, 205, 206, 207, 208, 209, 210, 211, 212, 213, 214, 215, 216, 217, 218, 219, 220, 221, 222, 223, 224,
      225, 226, 228, 229, 230, 231, 232, 233, 234, 235, 236, 237, 238, 239, 240, 241, 243, 244, 245, 246, 247, 248, 249, 250,
      252, 253, 254, 255, 256, 257, 259, 261, 262, 263, 265, 266, 267, 268]
    elephant: [385, 386]
    keyboard: [508, 878]
    knife: [499]
    oven: [766]
    truck: [555, 569, 656, 675, 717, 734, 864, 867]
files:
  cue-conflict/airplane/airplane10-cat2.png:
    hash: f2d2e0d230a1a22cdd2778d3bbcb1deb365a39d53b0536b78e86e6e85cfd23d4
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/airplane/airplane10-cat2.png
  cue-conflict/airplane/airplane10-oven2.png:
    hash: d3587ef7d06f0397d9b978002e96a15da34633c97c2e56f9d8006214e18a4cd0
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/airplane/airplane10-oven2.png
  cue-conflict/airplane/airplane4-bottle1.png:
    hash: 57b176dedc7ab6a85462dae24775a2d386f3e2a573422ae0216b2b9fe9f931db
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/airplane/airplane4-bottle1.png
  cue-conflict/airplane/airplane4-car1.png:
    hash: dd7ce7d41a0768d974607b896e7c21c65091f1727bd7801c05d15b37ee2f54e9
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/airplane/airplane4-car1.png
  cue-conflict/airplane/airplane4-elephant1.png:
    hash: 4eac0e6821db15a0dc4463b64ef75b31dac701d2a9f19b98673e8c50ea058d0d
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/airplane/airplane4-elephant1.png
  cue-conflict/airplane/airplane5-dog3.png:
    hash: 17cfed8584fac414c7fb5bc9848d111737f5ae16fc33f4476109c590ed19abdf
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/airplane/airplane5-dog3.png
  cue-conflict/airplane/airplane5-knife1.png:
    hash: 1518ddb88a417d145480bcc9ebef478d63af1b8c33ce91b81ce96ba9ac812183
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/airplane/airplane5-knife1.png
  cue-conflict/airplane/airplane8-bird1.png:
    hash: 5d95d7ebf486d1562f3d6e178854a00ccaba8f7bbd0f7b883564c3fdb28ebabc
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/airplane/airplane8-bird1.png
  cue-conflict/airplane/airplane9-keyboard2.png:
    hash: de26b0d8786dfae5bf018d7cf68ef794687fc9e4ec531e3d1a619c14bfc461ad
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/airplane/airplane9-keyboard2.png
  cue-conflict/airplane/airplane9-truck1.png:
    hash: 2b643a36e0334d309076f8719f27598f2cedc75681d26f02c35256973de0a8d3
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/airplane/airplane9-truck1.png
  cue-conflict/bear/bear10-chair2.png:
    hash: 03d5653c7a098b5dc3ebb35344fa9d891ac8dba986d68311216f8eaabb9d7f73
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bear/bear10-chair2.png
  cue-conflict/bear/bear2-knife2.png:
    hash: d3395c4840f1a1c9a982901fa8c9c894e74a994eacf1a638ed5f7b4672e1b926
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bear/bear2-knife2.png
  cue-conflict/bear/bear3-airplane1.png:
    hash: 473044cf070a460f9e70ee12b41155b452cdfe9b7badb29ac1df450f9f939464
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bear/bear3-airplane1.png
  cue-conflict/bear/bear3-bicycle2.png:
    hash: 136c6dd77206e1a3dab5eb2b70ae2bbbe619225abd7b2f993cd405949102b5a9
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bear/bear3-bicycle2.png
  cue-conflict/bear/bear3-car2.png:
    hash: 77ba1a280e948e3e1cf6bb1d7cb98407c846d2221b8c657d416c0fc9e6a2a526
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bear/bear3-car2.png
  cue-conflict/bear/bear5-bottle1.png:
    hash: c55a91d6d80cbf724a95326a6f6f85b5166a5c015ec6fcd697acf5513d795ad8
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/paper-figures/introduction/bear5-bottle1.png
  cue-conflict/bear/bear7-oven3.png:
    hash: 14b237c28385c06866b3bfef6e22e6440921dd9b33bd1ef7368fc4e71fca2803
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bear/bear7-oven3.png
  cue-conflict/bear/bear8-knife3.png:
    hash: 29042f37619dd3001ea9877063bfec67dea7b4f8d4e2c0714860e11c1b500b9b
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bear/bear8-knife3.png
  cue-conflict/bear/bear9-keyboard3.png:
    hash: 998fa554e1cf302c245f0d2ec31ec74d96357ecd32592a0aee697e980552b84f
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bear/bear9-keyboard3.png
  cue-conflict/bear/bear9-knife2.png:
    hash: 8a15b6688499e7c11658016f7749385685f113f6be1089b4f98b1c82ae925e9a
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bear/bear9-knife2.png
  cue-conflict/bicycle/bicycle1-bird1.png:
    hash: 980c0ee9d2243d794da0ecef6f02d2916be34109b8eb7a22a77bf823346d4b08
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bicycle/bicycle1-bird1.png
  cue-conflict/bicycle/bicycle1-chair1.png:
    hash: 184069cb66f43226181a840201658b1c12e7fca892e91b404440aead98a534e9
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bicycle/bicycle1-chair1.png
  cue-conflict/bicycle/bicycle1-dog3.png:
    hash: d90e986fbb890fd2cab2290fa250a16b673b86892f4cf62cd0451e1f12c0a4e5
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bicycle/bicycle1-dog3.png
  cue-conflict/bicycle/bicycle10-elephant2.png:
    hash: 4166d60ccdd490f70e6d1c1cd158e466d583d95c2af6588e722f7eb2f1d97e30
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bicycle/bicycle10-elephant2.png
  cue-conflict/bicycle/bicycle2-bottle1.png:
    hash: 6f9fa1cbba44ea397e2732f86065256ba0e5e5f491e226d2510b1adaf323edc1
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bicycle/bicycle2-bottle1.png
  cue-conflict/bicycle/bicycle2-dog1.png:
    hash: 049da6dfb640e855b04aa274a7889172b4db4ed2e1d774bed9d51ce8242f71c6
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bicycle/bicycle2-dog1.png
  cue-conflict/bicycle/bicycle4-boat1.png:
    hash: bf6bfa604f63c6140523c8310049e42d797c41da85ddc5b64240af452d5350d5
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bicycle/bicycle4-boat1.png
  cue-conflict/bicycle/bicycle4-oven3.png:
    hash: b5bb371d442f3367be711093407399fb8dd3f43d24e7cdf8b553ff0024058136
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bicycle/bicycle4-oven3.png
  cue-conflict/bicycle/bicycle5-bear1.png:
    hash: 2dd1eed81b6c972da9651ac0ddb337c3f90aba384248413c0351bf2e024d37c1
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bicycle/bicycle5-bear1.png
  cue-conflict/bicycle/bicycle7-elephant2.png:
    hash: c335131b8fa70859dc1a3a675c9a72e9d68082262dd0a2135721f10a43b1e79c
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bicycle/bicycle7-elephant2.png
  cue-conflict/bird/bird10-bear2.png:
    hash: b33ef6831794f9fb79e100777ec5056f7e20a673765ce11efdb7c80eec0ee486
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bird/bird10-bear2.png
  cue-conflict/bird/bird10-bicycle1.png:
    hash: b1125e1b88222fe17445305d7ebdcca710635fda42e5286b62d8333ab82d6d7d
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bird/bird10-bicycle1.png
  cue-conflict/bird/bird10-clock1.png:
    hash: 35c4a0c8632be1d999b6780d7eae1264704f058db2859eee84c601a7f780fcc4
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bird/bird10-clock1.png
  cue-conflict/bird/bird10-elephant2.png:
    hash: 6672969461c1778e7d4d7e02c6bcc123ffb27b1b6b4abefadef8a2c359914e17
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bird/bird10-elephant2.png
  cue-conflict/bird/bird3-cat1.png:
    hash: e32eb037115d7b1eb408e705596bf3c2db5bbcf5e1fc3e376eef495b25c8c85f
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bird/bird3-cat1.png
  cue-conflict/bird/bird4-airplane1.png:
    hash: 99cb6afbb639bd42033170cf36d9491035384c48c203cdd4683d35872ba6954f
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bird/bird4-airplane1.png
  cue-conflict/bird/bird5-truck2.png:
    hash: 873bb5393f42d71fe45c061357c652169ed4a87b60c27af5b5fb7b12d4636467
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bird/bird5-truck2.png
  cue-conflict/bird/bird8-bottle1.png:
    hash: 4d126a21fa06ab886cf6099e2d74bbfedb6db46ad82e50f314ad92310a60c808
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bird/bird8-bottle1.png
  cue-conflict/bird/bird8-keyboard2.png:
    hash: f99611f2c85d4954719437ba9e6bac3db695af680e1ebe9aa9ba5f69f5a662eb
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bird/bird8-keyboard2.png
  cue-conflict/bird/bird9-chair1.png:
    hash: 8abeeac79a92bcc5c5a66e972448f68e1f7e436043abb99f9f24a5788ab50f1f
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bird/bird9-chair1.png
  cue-conflict/boat/boat1-bicycle2.png:
    hash: 8ec1c4876f4fda0cfbea17830bdc1e4b042d27fd3ec3435e67b3dc011db09903
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/boat/boat1-bicycle2.png
  cue-conflict/boat/boat10-bear3.png:
    hash: 10d8d8ddc91b7fc426f1fd2cf3f0dfac9055f5cce40a990597a9ecd519e7c0bb
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/boat/boat10-bear3.png
  cue-conflict/boat/boat2-airplane1.png:
    hash: 717e658f77e6ee8b51c7b42eba104bb1c75e3de329287785abb44ec46e4b11a2
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/boat/boat2-airplane1.png
  cue-conflict/boat/boat3-airplane2.png:
    hash: 2ec4c6d76ff478876fa4b65227a9beb7924db54fb9c9b2ee58803d8714054c55
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/boat/boat3-airplane2.png
  cue-conflict/boat/boat3-bicycle2.png:
    hash: a6c97cf9d0daaa1bf6ab474358acd278b447784307a2652235035dde8f00c013
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/boat/boat3-bicycle2.png
  cue-conflict/boat/boat3-car3.png:
    hash: 2b48f19d4a8d793ed3c2f784486dab323c9c5233163933b96668fb2d1de7e5e4
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/boat/boat3-car3.png
  cue-conflict/boat/boat5-car3.png:
    hash: c2445bec99bf8b7d74c4e8e63ecf864924ba464750df961ef1e705f41dceb23b
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/boat/boat5-car3.png
  cue-conflict/boat/boat6-clock2.png:
    hash: 734ba40291f950fc68a8390a76af553ca43b8e27f925667e500950993b4bbf86
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/boat/boat6-clock2.png
  cue-conflict/boat/boat8-elephant1.png:
    hash: 26fd34d1377eb145b88f2a6c4fec247f58902226792a8bdd883a38bf11c9d2b1
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/boat/boat8-elephant1.png
  cue-conflict/boat/boat9-bird1.png:
    hash: baa55abdcede4206f67ca062dba7291c08957a74eaf269cbaec1ee549484b10f
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/boat/boat9-bird1.png
  cue-conflict/bottle/bottle1-dog2.png:
    hash: f13905cb23d5f042ab2704b3d83cccf4f4d65f040c70535443be7c4170b31347
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bottle/bottle1-dog2.png
  cue-conflict/bottle/bottle10-clock2.png:
    hash: 88c68502cc98763306ae3559502c0684de02715b1d0d64a32350b839d9b7a4fe
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bottle/bottle10-clock2.png
  cue-conflict/bottle/bottle2-car2.png:
    hash: 518efcf37eb1e438cda454a81c60b614d201d6690093f5b34ca443d6035f4f83
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bottle/bottle2-car2.png
  cue-conflict/bottle/bottle3-airplane2.png:
    hash: bbfac5a19a44503f15d2317869639fd56a676ae3b00b4b0fb55f3f842af9ada0
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bottle/bottle3-airplane2.png
  cue-conflict/bottle/bottle3-bird1.png:
    hash: b7196faa9949a866d88732a693f44db21af2b9d1cddbde47df8a44dfe1b95acf
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bottle/bottle3-bird1.png
  cue-conflict/bottle/bottle6-bear2.png:
    hash: b17d88f3bd3460324bc5df8e578da77a6b13356e06608d212a7403aa7c40f136
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bottle/bottle6-bear2.png
  cue-conflict/bottle/bottle6-bicycle3.png:
    hash: 21ab63b88c9a98fa58add59b6755b3c651fc052cd3367e63f3e454926629b15c
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bottle/bottle6-bicycle3.png
  cue-conflict/bottle/bottle9-car3.png:
    hash: 3ece5fec07c9e6ab35ea482755951666ed52622b19c7696285ca71eccc525b31
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bottle/bottle9-car3.png
  cue-conflict/bottle/bottle9-keyboard1.png:
    hash: dbee175056fc5da50a1dcc983b4dedf9fd2936679746077b7fde9d764fc4a164
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bottle/bottle9-keyboard1.png
  cue-conflict/bottle/bottle9-truck1.png:
    hash: d4a8b91a6021cbe9b8b3ea0197f350fc8c3640302b3f93023ed1d9e5a85af2d3
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/bottle/bottle9-truck1.png
  cue-conflict/car/car10-bottle3.png:
    hash: 2da0a1e757cdc43e15a55788fa06e90629065fea60d88b7285f67d3a214d29ba
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/car/car10-bottle3.png
  cue-conflict/car/car2-chair1.png:
    hash: f160d065545a9097af24424ddd1db6b1a5dc0cc0213ac3169cd059bcea3a6319
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/car/car2-chair1.png
  cue-conflict/car/car2-knife3.png:
    hash: 67eb4a8b93b09e4a2c99bb4b5b2e69d27b7993b97c8c40493f6f3383b4fc9833
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/car/car2-knife3.png
  cue-conflict/car/car3-truck1.png:
    hash: 0a65e930d520158c5ac97cbc712190d2817e2b07b145e76ea09ffc73566c0918
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/car/car3-truck1.png
  cue-conflict/car/car4-bear3.png:
    hash: 8aa8849bd23dba864aa5bcc0b24772b0c8b8a26f79de1e6ef8c3a8ebfd80823a
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/car/car4-bear3.png
  cue-conflict/car/car5-bottle1.png:
    hash: 0cf33a340734d7fa36ac35d226b2708ac22f4ef16eb07fdf1ed9e76c35a6452c
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/car/car5-bottle1.png
  cue-conflict/car/car6-bottle1.png:
    hash: cd84353c2f488d7b168a4a5c04d9679e2d0122ce3b79cfeb6f3f7d0314f172bc
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/car/car6-bottle1.png
  cue-conflict/car/car6-elephant3.png:
    hash: ca7fee75d3f0b54e8f0aace9ede27300218d6646c55ef653f5863149d36d2dca
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/car/car6-elephant3.png
  cue-conflict/car/car7-airplane2.png:
    hash: 521b8984f743a6c908e4d10c286648f9218265794bf1b82cc59ae3e583929f2a
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/car/car7-airplane2.png
  cue-conflict/car/car7-bear1.png:
    hash: dd865b2126d63e42d5377a678b94866a454d8ca37eea565289f2f7f1b0699bee
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/car/car7-bear1.png
  cue-conflict/cat/cat10-airplane3.png:
    hash: 3c4afbf41b456442e5decb2917dad200025d47b8d6f50c8011d1e587d976c8a3
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/cat/cat10-airplane3.png
  cue-conflict/cat/cat10-elephant3.png:
    hash: d9fc7f6650bb19959c58dd0f08cae4a783270db1b2e0b3c823ccf13d8896acc4
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/cat/cat10-elephant3.png
  cue-conflict/cat/cat2-truck3.png:
    hash: c7a5d5c436b11ef8987a2c5ef4ef21661eb2089fff49b888f93b68f8da79dae6
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/cat/cat2-truck3.png
  cue-conflict/cat/cat4-keyboard2.png:
    hash: 49d90da6ba2332fdf9826529b7b8bf5a1e11d700f29f1ac16264746d74b8db68
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/cat/cat4-keyboard2.png
  cue-conflict/cat/cat4-oven1.png:
    hash: 68e51ba31efeefc63d724013a7c23a433437e275806d2521fdfc8432d4ff6bfc
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/cat/cat4-oven1.png
  cue-conflict/cat/cat5-boat1.png:
    hash: b117dbf51cc6e867be2e9ac17c5e1a96d0e43ae3a6f12d39dacd0b5cd4ce948c
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/cat/cat5-boat1.png
  cue-conflict/cat/cat6-keyboard3.png:
    hash: cb543e64e4802f3f8e309b77030cf7960eed0cf2e1a37f35933602d8c7e79200
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/cat/cat6-keyboard3.png
  cue-conflict/cat/cat7-bottle1.png:
    hash: 803594ef4c2a082fb9d26e8c9929aa0df5991ce52cf84f1899167b9160b8830d
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/cat/cat7-bottle1.png
  cue-conflict/cat/cat7-dog3.png:
    hash: c5e0099a2266da0e00f10f85cebcaa99a9334497a50e8f47d18ad31e02a6c5ef
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/cat/cat7-dog3.png
  cue-conflict/cat/cat9-dog2.png:
    hash: 2f9b332581770bf4b883b6a86664be537a9585b5b534435fe4d92abe1019dd51
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/cat/cat9-dog2.png
  cue-conflict/chair/chair1-dog1.png:
    hash: 038461bb0f2e0c4a2a5ca859350e9e459c31e55a1f5995bce7ba75103ed75b81
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/chair/chair1-dog1.png
  cue-conflict/chair/chair10-airplane2.png:
    hash: 8183bdbcd7885aafc1e97a311e220d0b9e113a9ad7e0914c1e54ef26ccf5a297
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/chair/chair10-airplane2.png
  cue-conflict/chair/chair10-bird3.png:
    hash: 9854968af013ee30c881080962d3f90424386159ee701a6840778f2a986a4300
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/chair/chair10-bird3.png
  cue-conflict/chair/chair3-knife1.png:
    hash: 72226c5458f5efda4a673e6fa9af676866cc31c7398020770384b949cce63e36
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/chair/chair3-knife1.png
  cue-conflict/chair/chair4-keyboard2.png:
    hash: 5274262eaad424ef84fd2adbabdfd5d949455695c1b09c8455d2bc83898ae9a7
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/chair/chair4-keyboard2.png
  cue-conflict/chair/chair6-truck2.png:
    hash: e92f2d77d391903ef8ba103c9304d231a70dc3f6eb77163e79e408616e9114c7
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/chair/chair6-truck2.png
  cue-conflict/chair/chair8-airplane1.png:
    hash: 4aa282335defc428992cad74474755d24a49afb9d976df4fc0cef9a789638a1c
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/chair/chair8-airplane1.png
  cue-conflict/chair/chair8-boat1.png:
    hash: 3412cf78f03b925df25975dc34647f4b02164821add6ca8b39c587e049cd3888
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/chair/chair8-boat1.png
  cue-conflict/chair/chair9-bicycle3.png:
    hash: 47f8117aceee9087be039a85c5c0cda655043f41dcf54edc89de3391475948bd
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/chair/chair9-bicycle3.png
  cue-conflict/chair/chair9-bird3.png:
    hash: 5b49e45510d9f66db2f217f70abadf411623a8811381199ef3a86eb67c303b6d
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/chair/chair9-bird3.png
  cue-conflict/clock/clock1-boat3.png:
    hash: 5af0352ff0a244f85022cf0f5df1ecce5fbc1fbe2ec2267b07c6270a82d025e4
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/clock/clock1-boat3.png
  cue-conflict/clock/clock1-car1.png:
    hash: 3df57ab0df970d97da264ebde093c9c8a54af471fc78f450d6bb6c95852a42b9
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/clock/clock1-car1.png
  cue-conflict/clock/clock2-dog1.png:
    hash: bd08e205ef90490ad6d561450d77ef8e2914ad65a107ecec897180bbd90da063
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/clock/clock2-dog1.png
  cue-conflict/clock/clock3-cat1.png:
    hash: a3f9a4e36ef53cfa41d796471d72477ede1226be3d3484e839d4dfad066e5ca7
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/clock/clock3-cat1.png
  cue-conflict/clock/clock6-oven1.png:
    hash: eda80f690efe028bafe1851eaaf634d5e367c5642eac41e1e6598f035a980f15
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/clock/clock6-oven1.png
  cue-conflict/clock/clock7-cat2.png:
    hash: 97fd076a07a5bceb2e3a6f691215bbff587f424aa1c27a9b194dd53f50accc13
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/clock/clock7-cat2.png
  cue-conflict/clock/clock7-keyboard2.png:
    hash: 661e0b566b0b02807f9bba0e6a839f5fd1f0453208ddd8f582e802d2a2e7dfd3
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/clock/clock7-keyboard2.png
  cue-conflict/clock/clock8-knife1.png:
    hash: b8102b5429436a54b874c8f9c33730b9442580d9a5c030465e276d4714c67a7a
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/clock/clock8-knife1.png
  cue-conflict/clock/clock9-bird2.png:
    hash: 5679c96327a7afcdc058b1778a10c23edcb94b1c7f9bc14f9b047c3fe4bacf05
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/clock/clock9-bird2.png
  cue-conflict/clock/clock9-chair3.png:
    hash: 7d43b4b28810c90fb32a09e07971dbc7c493788096bd0a620549650cd0f234ae
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/clock/clock9-chair3.png
  cue-conflict/dog/dog1-cat3.png:
    hash: 1b44e369d7f159bfb4c4b0b2ba7cec65a6dc6e12ef950292e0f178dfa2ef3c42
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/dog/dog1-cat3.png
  cue-conflict/dog/dog10-bottle1.png:
    hash: b159a2d211b0d0c19d5544059bb1b56ef124bc1be7d4680ef2e9ad2bf06c2001
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/dog/dog10-bottle1.png
  cue-conflict/dog/dog10-elephant1.png:
    hash: fecd962360a1fdfdb827fa156e4ceb8400506e634f9931d03eab8cda0d472f90
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/dog/dog10-elephant1.png
  cue-conflict/dog/dog10-truck2.png:
    hash: 02a1c6d5882b0d14c435c2a7f6eea023bf5fdf861b41e3b61e6a12113f34c47e
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/dog/dog10-truck2.png
  cue-conflict/dog/dog3-knife3.png:
    hash: 7d2c522bed6d4c5eb298d1ba7dec7b617393dc09256e50856ef77257281dcedd
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/dog/dog3-knife3.png
  cue-conflict/dog/dog3-truck2.png:
    hash: 8c6118705ac95e11a0808e495ae8788c5d4d905577d58e3ae6fb16ddcecb4017
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/dog/dog3-truck2.png
  cue-conflict/dog/dog4-chair1.png:
    hash: fd953d61ae6cd89dc9561a78df456e1f0149ffde141ccdc0f880af0b7f373b4e
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/dog/dog4-chair1.png
  cue-conflict/dog/dog5-oven1.png:
    hash: 1518938a8550b387c731de7735ded86b2cd9023ff4330dd740aacbf050cfe1cb
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/dog/dog5-oven1.png
  cue-conflict/dog/dog6-elephant2.png:
    hash: 6218092ebcb7cf2259c179546c9812c8130a6a3062cad2e2d743d619a1ee5e19
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/dog/dog6-elephant2.png
  cue-conflict/dog/dog7-oven2.png:
    hash: 4c795ffb86fafdad43ba06094e9b0c8cc17592f2690534657d05cb3e4ebf277c
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/dog/dog7-oven2.png
  cue-conflict/elephant/elephant1-car3.png:
    hash: 957cc6bcb75f6aaec3dacc9384ba5362b9f29929d151c9ddc8397b89dca55b83
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/elephant/elephant1-car3.png
  cue-conflict/elephant/elephant1-chair1.png:
    hash: aa8a35497cfa8b1f4b0e59f8eb9dcc3857d619e93c04bd0138119dd21b1abbef
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/elephant/elephant1-chair1.png
  cue-conflict/elephant/elephant10-bear1.png:
    hash: 6fa9e2af2a7c7e95ebfee3d3e5c4cebe4dd7d2e423705821ab285b82f7da86ef
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/elephant/elephant10-bear1.png
  cue-conflict/elephant/elephant2-bottle3.png:
    hash: 13fe29a1b6b4e4b3eb15d2f088e7d5bc247374429368efab609d1de888ca4ad4
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/elephant/elephant2-bottle3.png
  cue-conflict/elephant/elephant4-bird1.png:
    hash: d46e05082a4e7cdd5699c310f04806b6122069f5ca45c404ba17eee4fcea0abc
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/elephant/elephant4-bird1.png
  cue-conflict/elephant/elephant6-oven1.png:
    hash: ce75434a756fb2b3ed11824e9f5b46a256cf3b051a4dba657381f0ad21d6640b
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/elephant/elephant6-oven1.png
  cue-conflict/elephant/elephant7-knife2.png:
    hash: c24644d40e53eb899a588b3ce0fbcd11e69d3def451e004c74ae7bc87e146474
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/elephant/elephant7-knife2.png
  cue-conflict/elephant/elephant8-bird2.png:
    hash: 6caf09e6baeda70a14bc211f648846750e770f080c150fcd4183c2a586e67331
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/elephant/elephant8-bird2.png
  cue-conflict/elephant/elephant9-bicycle2.png:
    hash: b471c6fff95d01877f806f469ba635bceb84111478832d2fe5ba40b017abb7d5
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/elephant/elephant9-bicycle2.png
  cue-conflict/elephant/elephant9-chair2.png:
    hash: 20b761b73c03c1ce013e7434a0dbf949c0902079b23b8ae6dfcc4200dd3c508d
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/elephant/elephant9-chair2.png
  cue-conflict/keyboard/keyboard1-car3.png:
    hash: d92964a2b297a212e1ba8a0d6bf6d0b2f679ddf69e319195b813fc5777e5e56b
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/keyboard/keyboard1-car3.png
  cue-conflict/keyboard/keyboard2-elephant1.png:
    hash: b5c0f42260b725cd998ed608a275d1aa1f4a43cee1baa5e282305ae73d6ecdaa
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/keyboard/keyboard2-elephant1.png
  cue-conflict/keyboard/keyboard3-cat1.png:
    hash: fbc0b27a11d46f7c5b7bc09b28e484c0063c60b3f24331b242c921c33456811c
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/keyboard/keyboard3-cat1.png
  cue-conflict/keyboard/keyboard5-airplane3.png:
    hash: b0d546004b73001973a00af340e15c75d9b8c87553ce42f3114d6e511b1a9d84
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/keyboard/keyboard5-airplane3.png
  cue-conflict/keyboard/keyboard5-oven2.png:
    hash: fd780f22722b2564a5e11f196e92ba09af4614552076d28fc4e25930a3d941ad
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/keyboard/keyboard5-oven2.png
  cue-conflict/keyboard/keyboard6-bottle2.png:
    hash: 8e5d16f2758b246f30064eb274b9a197cde2a0c1851748c69f1df1c775434b95
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/keyboard/keyboard6-bottle2.png
  cue-conflict/keyboard/keyboard7-boat2.png:
    hash: 3455b0155716069ef6c7bc2e54daa15695872012930395ef5c6ca5ed4f853775
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/keyboard/keyboard7-boat2.png
  cue-conflict/keyboard/keyboard7-truck2.png:
    hash: 3c5ad2aafc2671ec330ce6d319815f56b1559c4529e01e3c559ad7fb07344e0d
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/keyboard/keyboard7-truck2.png
  cue-conflict/keyboard/keyboard9-chair2.png:
    hash: 179f85a5cbeb1cb74de83aff3acc47ea61c22423f56b33d338174eaacf2acb26
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/keyboard/keyboard9-chair2.png
  cue-conflict/keyboard/keyboard9-truck3.png:
    hash: 67e8e795293cb4e3d8b1149dee20051872ee981483987ef1bcd0a532b92856df
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/keyboard/keyboard9-truck3.png
  cue-conflict/knife/knife1-elephant1.png:
    hash: 18de5eac900271b844ca0dfc83b4e4c4a23196d828a1a07bd4275f020fa19805
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/knife/knife1-elephant1.png
  cue-conflict/knife/knife10-chair1.png:
    hash: 5068306b419568ae568cba49214876adcdddf4695aab8d8b5dc427682e1e17e2
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/knife/knife10-chair1.png
  cue-conflict/knife/knife2-bicycle3.png:
    hash: 6d753a5cea10c9358d6a8d0742ac9c07d85d93feffcf20cb7fcddcf583f60618
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/knife/knife2-bicycle3.png
  cue-conflict/knife/knife2-bird1.png:
    hash: d31c3fc165d24b03edf2f482540f093a6be99124ef9003b8619b79cd83245e43
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/knife/knife2-bird1.png
  cue-conflict/knife/knife3-bear2.png:
    hash: 948142226f8b1566340a6080cccf37fded2cbef0566e64eb7c9ceaa9fb3e7211
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/knife/knife3-bear2.png
  cue-conflict/knife/knife5-oven2.png:
    hash: 22223cf20e38242232c02a05396718c5604eeb071ebb16fb467a1a561270dba5
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/knife/knife5-oven2.png
  cue-conflict/knife/knife6-bicycle1.png:
    hash: 2b8737462f7ae330e1597d07bd069910d66b2329a92d2a3ad7b79e6338fc4ff4
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/knife/knife6-bicycle1.png
  cue-conflict/knife/knife8-bicycle1.png:
    hash: 861f73d9326bf185fc605124eeb6f5138fb8598dc1bb1758bb80ccd3f61a074a
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/knife/knife8-bicycle1.png
  cue-conflict/knife/knife8-truck3.png:
    hash: c4cafac30c4df2ba95f6916f0204f30951d50f651186379e907c57a67db88611
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/knife/knife8-truck3.png
  cue-conflict/knife/knife9-boat1.png:
    hash: 33e6dcfe053e589dadba17c5d52f53d66efa42c3cb4727460cc46a96fadc433c
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/knife/knife9-boat1.png
  cue-conflict/oven/oven1-boat3.png:
    hash: 4b3db2d1dd96e32ba90181ec4855c306d47fa856f01d2292ea8fcb698eed7da4
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/oven/oven1-boat3.png
  cue-conflict/oven/oven1-cat1.png:
    hash: 190ba0092e44f1fa4624b7a507fb2207d03df8e5cf87d107a6c3b93aba814493
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/oven/oven1-cat1.png
  cue-conflict/oven/oven1-dog3.png:
    hash: 050960a1f0ad863733aa425e3336f06402acc4dffca6029b4b61e1b913d6181d
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/oven/oven1-dog3.png
  cue-conflict/oven/oven10-airplane2.png:
    hash: 3246906f598938568a40099b25fbb81b797c95f6173ab688382e701b3654322f
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/oven/oven10-airplane2.png
  cue-conflict/oven/oven10-bicycle1.png:
    hash: 6715e8dccc4fc0d52718996e712c4ae1f755d69cbecd49524b2cc159328435f6
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/oven/oven10-bicycle1.png
  cue-conflict/oven/oven2-dog3.png:
    hash: bc21dc030a75f0e0cd0d2c18cd14eb7412eb03e39a7991874cb1b045bcc79b4c
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/oven/oven2-dog3.png
  cue-conflict/oven/oven3-elephant3.png:
    hash: e337eaaedde493aa164cca24ee96d6e502b3d480c129577a59cf7eb2c351be30
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/oven/oven3-elephant3.png
  cue-conflict/oven/oven5-airplane1.png:
    hash: 55cb961602d2a09036a9a0e5e2f49211606e053888fcade3fec9fc4344cc0712
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/oven/oven5-airplane1.png
  cue-conflict/oven/oven6-bicycle1.png:
    hash: 85d2d7371b3a422a0a533be12ae82165f9c789b604bce6ef9abd1cd61a6e9e63
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/oven/oven6-bicycle1.png
  cue-conflict/oven/oven7-clock2.png:
    hash: e61940ceec85a146b17302c99e33f44f1307ba9c5a887f02e796746cb91a0d9c
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/oven/oven7-clock2.png
  cue-conflict/truck/truck10-airplane1.png:
    hash: 24847999315509d9a5cba46cd8f3a445d3b4e230e7c517972f8be264ddc634e5
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/truck/truck10-airplane1.png
  cue-conflict/truck/truck3-clock3.png:
    hash: 1739b94d2437c07c2cd395c75dda99e0ffc789b7c05672b2294a8c683369ac86
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/truck/truck3-clock3.png
  cue-conflict/truck/truck4-bear1.png:
    hash: 8ffe4d94fc195945596054fc52ee323be5f027eaba0c6e78f21b41897dae7ba5
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/truck/truck4-bear1.png
  cue-conflict/truck/truck5-cat3.png:
    hash: 44ca4733a9b6388529426771fe0efd18ffd7140930812cd0e07521679db7bf0c
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/truck/truck5-cat3.png
  cue-conflict/truck/truck6-bicycle1.png:
    hash: 0d67331ec8367f756e5fd2c72991eb4bd19e9bdcbabc7b2993604c7780ab65c4
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/truck/truck6-bicycle1.png
  cue-conflict/truck/truck6-clock2.png:
    hash: 07be4e6d3769f40cec265a949e43bf010a1f03ee9d672c489471992324764a37
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/truck/truck6-clock2.png
  cue-conflict/truck/truck6-knife2.png:
    hash: b74f7faaef144356a284ab3555d17c798545a4ad50ede34936cc878251c004de
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/truck/truck6-knife2.png
  cue-conflict/truck/truck6-oven3.png:
    hash: f1f4fd2c0903564aa298c402c4cd28992293d84804918112683b481e876a0b8b
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/truck/truck6-oven3.png
  cue-conflict/truck/truck7-boat1.png:
    hash: 009a0fe6637dfc7a27b32f8eb6fa75123cc72d0c5624dd0fdaf4af0a35e78d50
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/truck/truck7-boat1.png
  cue-conflict/truck/truck7-elephant2.png:
    hash: e0aff39c8da7aba78f5503c7e931fefb0f0003c47e2cab4308ea71d7a86784c5
    url: https://raw.githubusercontent.com/rgeirhos/texture-vs-shape/ccd0c01d42c0a8a834e90ec141e7f24fa915dc23/stimuli/style-transfer-preprocessed-512/truck/truck7-elephant2.png
  edges/airplane/airplane1.png: cb1eef1bdb6ec9728b4d03f54e1e8dc66870988b6d77dda9a971c51078f38297
  edges/airplane/airplane10.png: 952de6b7f2dd5df10caae8f47e7da6734bc0f8bf514e181466135a429ca84236
  edges/airplane/airplane2.png: 7273c61363bdfaf5a6b9cff92c6812093153ca6154a12305f6d9cb11de002a31
  edges/airplane/airplane3.png: 9dfe0d433d248d8021183cd67a442838d7e5e54c8f1e8f6470b21d1ee6619f26
  edges/airplane/airplane4.png: 630be23f68f6adecb2b13264f29fcf4af0a5143f32fae934e13d88f74182e314
  edges/airplane/airplane5.png: 261655090c22894e6c49f126753ad5a7fc316c4d17e6a3d0c6fc6bdbd7f7a5f3
  edges/airplane/airplane6.png: 3fd83bde6d3fa61b7d7fd79237049643e20afde0af46cd9637c7edbd75c336ce
  edges/airplane/airplane7.png: 96469e02b143064f68259d15e404321388c47dc41644f993be26fc70fdfdf079
  edges/airplane/airplane8.png: c38ff43cf1046f6014a11718e8692198244087c6fbc01eb7d215ba65618fc4d2
  edges/airplane/airplane9.png: 81dfbb274833b24bf1c81ce617cb1155d92bd5908402f3130f795f5b80945f22
  edges/bear/bear1.png: 95d1ccdf6c6cbc819d83bd7f968a2912bf598c7def8fcae909b31f133847a4dd
  edges/bear/bear10.png: 442c2abf108f18d105ff2cb4c64b2ff91601fdd60aac6c98d7d40b964f2b2f06
  edges/bear/bear2.png: e5f1184703f0f85dd4592ac20426902bd131d401c718d178bae0c623f3d0e3f6
  edges/bear/bear3.png: 275dd39465a8de0a70ea5e811d8a80323e6367b0a25c23857a8022bc7b340340
  edges/bear/bear4.png: 5c01e0e57e8af9bc600dc9d5762f03a351b11125e6ee059dffbc2299edf00d1d
  edges/bear/bear5.png: 2211957644e0a4b8da07eaef4585597c549c752c66a8b3c3a52bd5e7232e78dd
  edges/bear/bear6.png: e9b0dafc707043d6434f9449df081792dc3634cf3b21fc5788d62021a9c0d5e0
  edges/bear/bear7.png: 25b4900b939e08a408e1f64ed173e7b8bcaab64e4aac53a4ad249da4cd9c07d4
  edges/bear/bear8.png: fe4e714fb24701008738206c64e211d616bb1fcace5f43aa9482672260a7ca69
  edges/bear/bear9.png: 29029f3c8534820ef4111ae680ea8a08c4e302fb22da318d5fb0fea1960ab843
  edges/bicycle/bicycle1.png: c3909b4e15d0556e437bdfba6e7660f610d1fa24be1cb7905009b097d32e19f6
  edges/bicycle/bicycle10.png: f9d4f7f36d8b7c15c5577c6c08f1ba13bbb13114851caf12dee772a7d745d20e
  edges/bicycle/bicycle2.png: 38184cfa6455a46a06c1727657f4bef7423dced9dcb0ec24c33a738adc3a4163
  edges/bicycle/bicycle3.png: a0304df22c5a48397a48eea69a81b32bc0c149bf2d58440f36a07ad5274163c6
  edges/bicycle/bicycle4.png: 09205c9f2b771944575d9927ed9b60d42c8bfb2b76f20ac427a08f5993f8cac9
  edges/bicycle/bicycle5.png: ccbd286a5e7f04bb0db150cd0b207aec4adce7a651107584be3860c544aafd70
  edges/bicycle/bicycle6.png: 265e63420985078ceac074e042af2334ace2ad81d90fb9e6bea327fbcd608864
  edges/bicycle/bicycle7.png: 4ee5ba69297b98e980da535f86596a784e37019a7befb9b5c366bc13bbb48c8a
  edges/bicycle/bicycle8.png: fb75a35f1b732dea248dce594ed21ae2349be9561cf13b8d57315b9587bb9c42
  edges/bicycle/bicycle9.png: be392b9dca1ac993810159ce71421f3faa4a3f3e26f80d8c3c9f93b4a9526ecf
  edges/bird/bird1.png: 121972c17f6e0580ea7ee09e9db0655bcd31e511c852181d0894c2b0d430b953
  edges/bird/bird10.png: 5213c124420b43269a17448565675f2190f293d856bffaea05feda93b53c444e
  edges/bird/bird2.png: 81312e3bdf11292a8c04f2ca80c64c08901901989633c595ee253a9177993a42
  edges/bird/bird3.png: fba3381768f4b2b6e4fdf07282be6cc1011f6b58d86a1c5e4a38f4d04d987a77
  edges/bird/bird4.png: 8f79cfd0a1295fbd95aa0c870e167d875730c886e9a5fc5cdd2bd9fd163c6f31
  edges/bird/bird5.png: b11964e1e7fd2457eff0500a0f954e2569195666a40e774bc878f32f4181f69f
  edges/bird/bird6.png: 35547f00b5fd2066bb31c555d561c73f918827134ab5d0c403fcef0a9737eb24
  edges/bird/bird7.png: 1d771fa23a4ebb1276c9f2e57dfe4af330d5c9cb85aacc76232df3a5c4203058
  edges/bird/bird8.png: 7209ea4a01fffa9cef40fa7448df384bcb7b65ae491e08381897947206d13ddb
  edges/bird/bird9.png: 0922ee99504f3f06dcaddb7a477cf0c7e17679bf23c58c2e0c9ff04f4246145a
  edges/boat/boat1.png: 59ef487bbb0cac8a10e3520da4106392b38005aed5debe3d9cab7f79cb2a7441
  edges/boat/boat10.png: d8b60dcc6b1f799b766081e3befb480ea1b782c1eb9a369ffd8902e8f25240e5
  edges/boat/boat2.png: 8bbc5e9b84132d28f4419bdbe01c9f3b6934ba6af49cd310079d717c7afdd13a
  edges/boat/boat3.png: 08fce8a537fb5b5a99b404f7f33a415b73bddc28415930d2e7af1aba4da788c5
  edges/boat/boat4.png: 428bedfba1a6a0a27a0b96bddfce820aef39a16f87c17e7dd2b7b7c8e64a80f3
  edges/boat/boat5.png: 4a224c8a21802816814b47383921822c533e0d850272e0ba15a6fee5434ddcbd
  edges/boat/boat6.png: af0c1e660f87220f510ad8dc9564a092df68bb9aa2e81b82548df9b6fa37e71b
  edges/boat/boat7.png: c6d8680ecf131ae6393feb25fd3b48f6c39ff957a4ec01ca2cf1fd44b045697f
  edges/boat/boat8.png: 9a2be49945daccea5fdbaf0235b5fc99f947fbce0859cc525311d458dec17d41
  edges/boat/boat9.png: cf51d32d0e57e43dcb7ef5401212b915909195ad6d94a5cedc98549f3c7a524e
  edges/bottle/bottle1.png: 09d48fa79d8610820c2c05142c06dc1a1327a0553a4090ebf53a429c277c2f58
  edges/bottle/bottle10.png: 5cf9398a8431760f4dbcc12a9b92c4ed2a2f40065fc0e86d25fc62d0beb60c3a
  edges/bottle/bottle2.png: 296989ceb226d796e54c0b0d2b8e546b9d5d86f6b76f3399495835c8424ad060
  edges/bottle/bottle3.png: ca851334c8baea8249aea44c7a4cb3856fc1bbbe301987649a81c4073fb8f8b4
  edges/bottle/bottle4.png: d924655ee687c1eaa62979907d77b13aaf539931a6dda541c6a995b66affaf3c
  edges/bottle/bottle5.png: d05a66b3b9ecd0e975f0130fdd8e0a94cdd75f30343e5a97c36a0a9df3ef48dd
  edges/bottle/bottle6.png: 74b451c3b1b3ba5a77d59983e5fcc9e667ada079d1f7de185e1dd2b9d362b3b6
  edges/bottle/bottle7.png: 58c4be5653f8a5d4d555e0f600c826f69afe9f3a88ddf6bd0955af57ab293968
  edges/bottle/bottle8.png: ed32fcecbb5005efc1765deb0fef9844d29e84ac46c38af44679cdb00b776831
  edges/bottle/bottle9.png: 13efbe04e726dea65e883bd293da9dff2d4f55d295ddf8187e44d924def1922f
  edges/car/car1.png: 92dad4883b3076aa9ec4503b5491a423bce8bb334f576e1b80259803844f3dc1
  edges/car/car10.png: b2007978bf15eb8df12c71c2472c496bbe0d59e3cc4369b5513fa87fac23530e
  edges/car/car2.png: fdfd123a1cd04769a9414556e77dca179ec78487448637b5eb8235c4b534adad
  edges/car/car3.png: 1a6dd3712743be1b515f3d3e03453c4775e6304acb681060ef2bb14f1463b5f5
  edges/car/car4.png: 8e2f2ebc9d52fe76a5b3538c2bd7479671e3bcca0ac1ac6a3ccd5781256acad8
  edges/car/car5.png: 4050b7ca2ba9a401fe75cb817c1a801b412d1e1258e9ab759daefd96e675f348
  edges/car/car6.png: e0dcd5ab0d60bf097eaab93d19f7cf43740968c756c64bf91bb1d6813ade6285
  edges/car/car7.png: 8423c0ceef132cf3474ed96563955fe2b749ab8292cbd1d1a2ca3ea503e0f8c1
  edges/car/car8.png: 2f27ad5f11bc1141420afa003a27785a29ea000c1249fc64396ce4537e73d655
  edges/car/car9.png: 2f32824888618eaebcb5c792fab07e043dfa4823c3fd201ac5249ecd5498284a
  edges/cat/cat1.png: b768770c4fd0d9fea75a2c179d7db05c345e75410dd6052f3738b8c8d1b2232d
  edges/cat/cat10.png: 9f050c186982ea07c937164d92798897803e0de229a04e0c40a20438afa05d06
  edges/cat/cat2.png: d9e75811be54361a6f95cdaad795fe4193ca3fac85149b234b059bee7d17c624
  edges/cat/cat3.png: d3c8302a7bfc4d4e84fd9c213d03e05de54954f231b16aa662f317bb5b612ba2
  edges/cat/cat4.png: b5cb5b36bf17f348da40fb308f6708a7917e3b945cec125e1b7483bb0295f0b3
  edges/cat/cat5.png: d0fe5256ec40306d0c49e0637a26cea81745a89ffaba1cd2e90f69c4268f9126
  edges/cat/cat6.png: 2965b0834442a530de655ab6d4a711af1e97a25e83e17b25ce56d6e674a49be6
  edges/cat/cat7.png: 4cbf085c7f5fa23ec1524999dc983d3f2b51f0fc774682d35e9a8543769d2145
  edges/cat/cat8.png: 0ebcd22ba4eef0925ec1d83aa9fc9d202e01b11f914c39231554bae09f3572a1
  edges/cat/cat9.png: a27f9c66b9397d407e76c8c9136abd1a34b07d501f234166f0b166709767745c
  edges/chair/chair1.png: 0409b6ba85c046c9268eda2123f1562dfc39e754adebc25f2d9b768426a97396
  edges/chair/chair10.png: d01f71e1c586fd8ec43fb9121533d479a311896009e6f74910032a7d36731dc4
  edges/chair/chair2.png: 22ebd2887d0f88b5cf26fb0338007a3aff4b95a316f9d38b7b62f8eda4c5589d
  edges/chair/chair3.png: 16dae8aeb0300dfa35145ab30e0720600e25f3f34acf6907c17b9b48df88a865
  edges/chair/chair4.png: 427eea6607f2e803cf16da972186019239ab02df3c3600353e3f0ce608ab3279
  edges/chair/chair5.png: 63b33f9f2885601920410914a9bebb710676af47317da8b50fec6b585f012ad8
  edges/chair/chair6.png: ddf4f3cd9dd07e394e96417c0fa0e3827b66d6bb521e05df10533611fec6bf16
  edges/chair/chair7.png: 66062d3e59e06103e8364bc8a43b855cb2bfe6ac6aedeedc811f6fbd5aca1880
  edges/chair/chair8.png: bcfd725dc7a5ff478ca55321d645b65906204e56752d42442389772ae9c5b0f3
  edges/chair/chair9.png: e81aa423571ada0e99b353845ce5bbaaeb30c005a1654cb4375a67ebf1e95268
  edges/clock/clock1.png: 8ba52f93f2834c5e543588ea3728aee2ffd57379ecd36ce69172b202895026ed
  edges/clock/clock10.png: 5a8a4e7d279e177c431f8fdd8ae609a9005826b9c4e96a199936c6665bae0af2
  edges/clock/clock2.png: 9af91109f2fffcd153654e90467424be5943d98f08c0830ec7af3868025fecbe
  edges/clock/clock3.png: a9e9b4e54736ea3b30793eca75b79d9764f47b5c5496c00cb1b539ab9a318fbb
  edges/clock/clock4.png: aa31bb886b1f7011ce23a6348f030d0437e18d6adbf9aa54df449322b64c0dc1
  edges/clock/clock5.png: 801933478c79b70c7bbf632d8b2d1efb0be378f60113d0020879f18b2474d527
  edges/clock/clock6.png: f2f23f67301167fcbce024f682825bc7b29fd9947f428afc948f32a338361148
  edges/clock/clock7.png: 98a5b5e91b9d14cda201505272c9fbb9aad4f30108c13307215d9dfdb00fc2f9
  edges/clock/clock8.png: 0620c4bfbd872d10430aaf4bfccba629fa85c79c106c3538948c8ddccb4df4cb
  edges/clock/clock9.png: 8fb5afdc7d1f05f41fd44fa53a84dfb442df56ea99061ca19cce57db4fca374d
  edges/dog/dog1.png: 83b8a35a86ed0f64398a0d401331f4a7ddc4c94e6ab3ee5d14daa9f08b0c37da
  edges/dog/dog10.png: aaed0b4bf8b6728dc17ab1e127b5df22b8ff3c5158b0aa6445c5bc3cf8720c8f
  edges/dog/dog2.png: f818a27fbd9d9b845f44b0e97f1a350662a7999f5ce2da9786b5897cd9a3f356
  edges/dog/dog3.png: e6231b44f20cf9ae7b4fe39fd074b89ea15fd46ca47da3bdb6156280ebe84a2e
  edges/dog/dog4.png: 93a49f025c6a650311b8d28a985c70b80ea453d08b0782a59abd2c6061c29477
  edges/dog/dog5.png: e3044248c57706c2969272b7818904f9115231f84da44c6539f24b82510e1818
  edges/dog/dog6.png: 6db8b65c7b5003e28b9f5cc593e73f0e48dd63f11e2329ef4f1edef64473d2af
  edges/dog/dog7.png: 724c0ac6d085039c2d45d0495c6cd0dd90dea086db309f651c0d0c9c873d9143
  edges/dog/dog8.png: d4ceeb00d0b43cc117d0bc2596f00b1a75e31d912ddea7459863d6a5ee91499f
  edges/dog/dog9.png: e46465325431b083f6caa0b2d6da887f1db2d23e67eb6cdf2a3177d1aaa6d3f1
  edges/elephant/elephant1.png: e5d61340d1847b6d57f321898449d6f21458815adcc6e653884aea1aee77ebff
  edges/elephant/elephant10.png: 3caa7f159a9bb7984fc1801ebe2d8779d63ab2f03d06c945ba949bf6c6ab4c12
  edges/elephant/elephant2.png: 9217ad36c32f1da5a2401ec113203f8226ce222efb140e4d280f7395df05241a
  edges/elephant/elephant3.png: 46795ccfed76ce38dfb53ee783b0f6b7b89eaa9514a98931414c63fb4cceaf24
  edges/elephant/elephant4.png: dff625cbd1e5838a836f8a2b317945179e326b00d4059532a129d51d4fcc371c
  edges/elephant/elephant5.png: d55c761422185319a50a510ee7051795ef172e39893786b38c0ff444e4d0c6f5
  edges/elephant/elephant6.png: f93d5ecf2e156a1bde4291ad97ea5aa84c2f5953e84621f541acfad252016ca8
  edges/elephant/elephant7.png: 045fafaf43a08318012d526dc2eb180c96f6c82a2ec7b4603985592d144c96b0
  edges/elephant/elephant8.png: 5be39a08aabcafc4619c1a908a00f1b9c435c2a5601d77b60118bb66dae458f6
  edges/elephant/elephant9.png: aec10f41f67c8d7c42d834b85c64dc1f808d4099bf1478955318ca98aa2f897b
  edges/keyboard/keyboard1.png: d166f910160b8459b42a92e1fad36ba8af87a3338084462ec7b25e4442c28e0d
  edges/keyboard/keyboard10.png: a7fcfd3c135022939e9404d1c44e477903aed01c856aa3336ac38c2857022967
  edges/keyboard/keyboard2.png: 7beffe9892efdb5076b285cbb9c11615b7d168c4714338e098ff7ebc8be87edd
  edges/keyboard/keyboard3.png: 1160ed92a09b4cbc27c3a220ed9b1e33393e78fea8e4c468ba4aab83b103cad2
  edges/keyboard/keyboard4.png: 1f63ab34091d94a8fb57ad1775ce9c9283fe52b0ec2abe9e501650f40e4a9564
  edges/keyboard/keyboard5.png: 01bcc8cb52dff077f1b44e067226503f05e5c26e1197f353350715e9ec73191b
  edges/keyboard/keyboard6.png: 4250290cc406b2f2deee1d1bcd9ad557d558d1351d3818d149ec1a85ed01865b
  edges/keyboard/keyboard7.png: 2c4846ba6b81881a47c687aaaba752b4521ad1b2cc6950e1d08bd41647fce300
  edges/keyboard/keyboard8.png: e6afd7b8f7d1c35707e01735f5866a9ccae3c1581019f597ff99d6d0b2099843
  edges/keyboard/keyboard9.png: 1a1cddccd8e34045eee9267ba2d71677929076f3e302958546f007121dd4e7b7
  edges/knife/knife1.png: eee0f5cf4175a171ca6eed5ffd0b73abda7238dd836acd1940cee97a5727da8b
  edges/knife/knife10.png: 09e429dc22ac80a72f850a4a8601ef1b73a3932d16ba3d17ad82b4885171716f
  edges/knife/knife2.png: 9738d8ad35005dc66077c48cf90f5b0551dab5c549eabbf05d9e812e79ff6e62
  edges/knife/knife3.png: 65a09fb2ec28d93b696a61c037f60c7055575dfe0ce541c2435f768e2d907b4a
  edges/knife/knife4.png: 38bd32cb38a50c871fc507420ad6d2ad078b07d1cf1b8defdd837123d48d9700
  edges/knife/knife5.png: 20ad696dbd4da11d621f75e902c2cb689ba83f4ec7d14e9cecd2e2ee84c85994
  edges/knife/knife6.png: 7f5f777b3e7a467a07da7f43724a6bb4c307016ecd960199f509a9292e9df1ce
  edges/knife/knife7.png: 3549d40877fb1553a9e6b05666f64205b3c799701d8d37c72f35bce9723a2218
  edges/knife/knife8.png: 74567d983ea7dd4c7fa9fdd35190caaf37f65b161d4d46b2d6c259199be34240
  edges/knife/knife9.png: 15346de2fc0cf86eebbe4f4cfad35ed9fc101b869f9d5c318d612d266fc8f8d9
  edges/oven/oven1.png: 15ab39d163383236f7e6e043924bf45a6c1240fc5ea513a0bdaf184f09fea678
  edges/oven/oven10.png: 281ff8a4a9b9bc2f80583a98ded5748198eed9fab4ce7fa4061435b59b736106
  edges/oven/oven2.png: 18b9666bc8a94bb1c07fc61a8d4d8decbd36812b61d411c33ec8e70ee567fef9
  edges/oven/oven3.png: 9f4317bac8f762ad0d45e122db9220e2c326f98529be0a6cff91fdc86698ba22
  edges/oven/oven4.png: ef56dec3f62ee255851c8dc61338b340b690ae4c8e00a84e9bfade9aa30be714
  edges/oven/oven5.png: 0fdeae18b3aade341b839e866b2d236c5e0549ad7b94395c16f2310e73c68903
  edges/oven/oven6.png: 615c9fb15f34d236dda701393f758d1c34a73ca9caad0cd7162e1a292eee6565
  edges/oven/oven7.png: c5b88008e0f3336bb11d62d8da0b86c7fea4a44840c9f59617315acf13ab6ce1
  edges/oven/oven8.png: d508a384a0df62392b149814cdd4191c4d108c3019414a5c9ef6178b0cf3b628
  edges/oven/oven9.png: d64968c7c9ff9bd10b929a35723d37eba33551b1dbc7a7578b03e9ec15af4d59
  edges/truck/truck1.png: 7768e502ec7a18c5996e662501eea10bae3d8ef36a03a84ac0dfa1452a40acfd
  edges/truck/truck10.png: 5bb3e0c1c17045a1125ceb8ac6f55c3686fd5e5451cee38bb6d5a816ae2dce3a
  edges/truck/truck2.png: 64ce84fd6c3474c963381f832a3ab1db2647df3570f95e5dd61607103b9ebbd7
  edges/truck/truck3.png: c6a43022b83e0f3fc5372e30885be18570c21e0a903b93116208a1ad851df3a6
  edges/truck/truck4.png: c4a88d0eb0c36785e167b27e8380a86a2123ccb02edcb64c45a392b55728f03b
  edges/truck/truck5.png: 196cabc9059231d06bddb96fbed3d35efcc31e679774cdc75eb42e28488dae30
  edges/truck/truck6.png: cb96c00f2f9c2623da8895034b3950ae62c86929fe4525b06395419f63487bca
  edges/truck/truck7.png: 720e944f450e9b4ba3e639717662c87c946b4e63ca46c2d2f8baa60df5f07a5b
  edges/truck/truck8.png: 210c2822616a4fd8b331e6e42dc30a5b926d6f2768ca0df6fc90a43a7306b19c
  edges/truck/truck9.png: 35136c3add4164f6143a335b3de1036a5550643f853d2d83c76ba28b421bb762
  filled-silhouettes/airplane/airplane1.png: 966a80d2a725b979420137dc86bd91c85aee09bce1d0c42751453c0d9c8a0e9f
  filled-silhouettes/airplane/airplane10.png: c1337691d2f8b67a92e2fda2ef0af8c56c0e592ed728c758519b73b855ed614d
  filled-silhouettes/airplane/airplane2.png: 17fd9d8871be3802952250922c8bb39545a1cf5c580faaff9583f40de4adf6aa
  filled-silhouettes/airplane/airplane3.png: b30bbb494e73393cea6c03e6244af09f6b25e7239f01e0feb21af509f377390b
  filled-silhouettes/airplane/airplane4.png: 8f5fd0cb5f636c889a7222e479901b31757cfd80c51edf71d25fa4bba8d2152f
  filled-silhouettes/airplane/airplane5.png: 576b4523d157332d20ff50997c085c01d9734c554479843efd014a1898eed91c
  filled-silhouettes/airplane/airplane6.png: 63a34b5c041ab37ac7941f21e5198f68071dc7f4298fa43b5ba90cd504452bb0
  filled-silhouettes/airplane/airplane7.png: 6e012e9cac42390f6e7dfa312796f98dd0fbbf3ff550099dac26964c6f6e247c
  filled-silhouettes/airplane/airplane8.png: 22a5d7ca014ba47af119c9adf038e777bd7774ebaf0aeee9ecd3e4bcd9db9385
  filled-silhouettes/airplane/airplane9.png: 6b847f3687f0ad2ae7b8c4ac9eb2edc5a1683ab716e48ba41764855ae829a28d
  filled-silhouettes/bear/bear1.png: 4f3ae2d37d66c43cd1a7124ed1c0b6a2a4fa021d878e61db697ce640e8793629
  filled-silhouettes/bear/bear10.png: fe9dd59da990281e07326a8a17f3e4ac4bc51678693f47367e6814b8768733c8
  filled-silhouettes/bear/bear2.png: b18bd43438714b7a1c04a79d82c1342e9098490265f1676928942b09c8a48755
  filled-silhouettes/bear/bear3.png: a3ba09f60f182be8b485cbf9e335ca0f5c049e8cdf03e8dde5b3aae095cf2a4b
  filled-silhouettes/bear/bear4.png: f9ed23e7271e52112ffec62bbcb02270a4d930e06bb8b213e2470aa24124cb60
  filled-silhouettes/bear/bear5.png: 40d3413cbc914cd8a00704a67a57da4d4cc135f2dfc539c96ae3c731f575193c
  filled-silhouettes/bear/bear6.png: 4ca8ea6e5256b6b9a3df7a1fa57adf152548c660e2868cc80d488247b6dc58cd
  filled-silhouettes/bear/bear7.png: d952b65f34ab4adf1cdb270ac680d75619ad03743ec511bfbfb407570c30d780
  filled-silhouettes/bear/bear8.png: 6094679a02d909e66a138fdf438dcb10be688633664523bd4464934765db8237
  filled-silhouettes/bear/bear9.png: 5b5a1193d6333750dffa919c224335a8ff0059a78e58ecf27b460795e8d07b1a
  filled-silhouettes/bicycle/bicycle1.png: ab23c69f26de0611615dd7db83f52ddb5e57e536891f777846316fe48566f81e
  filled-silhouettes/bicycle/bicycle10.png: 01138517d4e11af6d27bfef00561a195c2be190fc22f099bfffd2bef7d0ad286
  filled-silhouettes/bicycle/bicycle2.png: 2917d85e7fdc005c55d722335e9ba4bb8e5e825923b6174744da6fa3036e7aa8
  filled-silhouettes/bicycle/bicycle3.png: b94aadc65d58bf3b903058aef09cf69bb2c7625c5b1d1b39b479314422887e82
  filled-silhouettes/bicycle/bicycle4.png: 09979a844225be904b8e5a87ddb53f25de2606521d40c10445b75d2f652b706c
  filled-silhouettes/bicycle/bicycle5.png: e56969d70d2caf507ac00bc51026e93bccd9aa329c2e1e87955336d5a29fe1a5
  filled-silhouettes/bicycle/bicycle6.png: e2393bc93e430aae30f9a36a59c57f99ec5e3ca0a10db288c967d08cbc87ddd1
  filled-silhouettes/bicycle/bicycle7.png: 7c5549e4af1df108e084d2c23c1e7b08139c5999b1a809fa4e480e1583d432b0
  filled-silhouettes/bicycle/bicycle8.png: 0934d29eee76bb0656e52010d3e0f2dec98759b129e4325f58fd16bbbdcb6b7f
  filled-silhouettes/bicycle/bicycle9.png: ce2a5ec7a67e49f09580e5a16a3b0a5016fbbbaa6f50d5dff8aa90c7535fc4a1
  filled-silhouettes/bird/bird1.png: 015f58a31373ab7331e4501a5e7382e01ab5d56301da0faaa2a26859e4989399
  filled-silhouettes/bird/bird10.png: 08033af2fec31ac925d179f32ec011b72348dc5a4668570f6d8fb73caca23209
  filled-silhouettes/bird/bird2.png: fe32bb14c796d35e5cca3226d4e2acace0aaee47c04f8509b13471afe006887a
  filled-silhouettes/bird/bird3.png: 7495b92bf0c72ded69b039207b53375d98829ab9afc39ea853d064f074cc50d9
  filled-silhouettes/bird/bird4.png: 299c301c386fd844d1557cab1d93af7352eaa8fbebbca18c0e7985eeef20f10f
  filled-silhouettes/bird/bird5.png: 8bc6d2521b7df1e86d49a5ae96d3c8db863e50907841523cad1dc790ba70795d
  filled-silhouettes/bird/bird6.png: 58af261b21a79c888bdb538e7d75cc9f65f011c23caf3ef140070881ebc51f95
  filled-silhouettes/bird/bird7.png: 568ed3b2bad3e91576f4d0107af3e3b9764ea33f50bd0fe9ff9535042fb23e0b
  filled-silhouettes/bird/bird8.png: d8886b77bc43ab8375433d962eea459154d247ef3f000a2583932364bb7c2f74
  filled-silhouettes/bird/bird9.png: 14203a5206ee90832ef028ce9e490a4ec5a4cd22e477a64124c6bf74af888a07
  filled-silhouettes/boat/boat1.png: fb335f6d52e7e5bdb19091b2fcee6c6b9a22bb7e1ffebbacbaa7895627f6cd2d
  filled-silhouettes/boat/boat10.png: 2116771c9e7be8a5ce23830c69d74a4dfc8864370ed7fc72d637dbe61952d65e
  filled-silhouettes/boat/boat2.png: 2b5132b8a82cb41c27a9084cb19f44242646f7816b2e10cec78a7ac784b00b35
  filled-silhouettes/boat/boat3.png: a836223cb061c74331f925d68b7267549c93ccee3c790c3b7096d26d89774f84
  filled-silhouettes/boat/boat4.png: 6df8600366f1fcb85ee96d7e7f8eb1ffdab0ca1004da4f826d6ac02487901dde
  filled-silhouettes/boat/boat5.png: e5822cafacad5489e2f21c0c683f1c50e823cdd276f127d03fa7b019ea556b57
  filled-silhouettes/boat/boat6.png: 5785924cb04497c496642709820904473dfd53eb258d07c8557bf2e7c07dc70c
  filled-silhouettes/boat/boat7.png: c35ac950115a461b379eb89d4575292917a83fd7100b60838870fcdc4022ff25
  filled-silhouettes/boat/boat8.png: 69b291c8c5803342896e38a039f7fd6e89fae0888561110bb21a6579d5785b3e
  filled-silhouettes/boat/boat9.png: c49e362e6733f4961542b704a34dab7be827482df0b18d91d6687a8da968e9a3
  filled-silhouettes/bottle/bottle1.png: 54b989c19c735935aee4f3c8b8d3ed54d4173b14c4a5bba59df547617ea96510
  filled-silhouettes/bottle/bottle10.png: f042dd9e8114f3436f3ba87f3d4fe3cea0b4c0813d450832c06949f6508201c3
  filled-silhouettes/bottle/bottle2.png: db7ff330aed160c2e8f3c1d40c45fb80af169dcb1aea0347e47cbb999dcb6ff9
  filled-silhouettes/bottle/bottle3.png: adbee7fb526e8543d95b0632ab51bfa26cbc0f2651c868f1cc8891ba20b75694
  filled-silhouettes/bottle/bottle4.png: 0635f78cb68a04a8ccfad9e01763610f0968e9fd8c8a475f428ed4525749dd76
  filled-silhouettes/bottle/bottle5.png: 910fdc98bd37e149b98f3cf0ffe0e54e2f447e6b4fb58331b1470cd1c87ab7b3
  filled-silhouettes/bottle/bottle6.png: 6261431e27d0a8bc4548ecd1183d5f9d3c4501db7c96c5246c522185e57627be
  filled-silhouettes/bottle/bottle7.png: 61cfd5bddfccec2e133486246d180f419e5636d0a141bb678ea128fe16eecf70
  filled-silhouettes/bottle/bottle8.png: a9f19b59d863c119d7ee1c27f43f809059f444bdfe43fcf20e5958a702af0a41
  filled-silhouettes/bottle/bottle9.png: 0c7d92e9b248237831b302d366623743fe49f5c26c75cc3698f6ddd8d7acf8ad
  filled-silhouettes/car/car1.png: 74cfb50effd8fd52026e4f6a430caf15bfb535ea77f54e5d6321ad073c7f35ad
  filled-silhouettes/car/car10.png: c8857e72edd3a994c6bb178b45bef96e4fa4d2caff7392ff0d7961680198cdb5
  filled-silhouettes/car/car2.png: 46bd429618fc5b5dc5ea19ae17ab690ff5bc389ed48dcea8554f6f3562cbaca5
  filled-silhouettes/car/car3.png: d0aaa3485b854654a6013b0d452bd20e5d57c01e17001608b7ced2c0e3860abf
  filled-silhouettes/car/car4.png: b13d9bd29dc9924c5a332de4f766238d490a48a05a90c4cb48e71c678b908ca6
  filled-silhouettes/car/car5.png: 7650d843feb5a851e41a7a43f2b017a97b6e30476cbc60041492687c4f5df7bb
  filled-silhouettes/car/car6.png: 03f04d924251ef08dd0040dbdfca3c3c2e8fe8c13e1dded406eba855bd2304e6
  filled-silhouettes/car/car7.png: 5a488ba3482a606ebccc5a528457de3cafcf941c1508699e8efcd1d57621dc42
  filled-silhouettes/car/car8.png: 31462a3e417c905c84edff5e4f440c756892eecda4780269edb418f41e75172b
  filled-silhouettes/car/car9.png: 18c5cc51f463e61d5311981e8300bb7d69196ec34a1ce0ce7530d65eba8c0e1f
  filled-silhouettes/cat/cat1.png: a08c96f6ad7308e3353276665750333d8d09cc6f21f52e30ae0700a30d71eb9f
  filled-silhouettes/cat/cat10.png: eb12ab01bf573134372e5aaff010f98fb2257aebfce25408cbb63a3772e1d756
  filled-silhouettes/cat/cat2.png: 02044333ba18ce30aa56706031731519537bb07b23ed97e5376ac68b7b445062
  filled-silhouettes/cat/cat3.png: 06761bf28f02082090c20b4db04d963c8c7cf1f37a908f22a3e65182a4ff910f
  filled-silhouettes/cat/cat4.png: d22ee46f96e44e002c61f6ae449b36216beff8e653a163502f4321cc0f6e2275
  filled-silhouettes/cat/cat5.png: 0905c8fcee56f8dee46ac0ac3d2f8265ce9e667940002ca8bf36560389519948
  filled-silhouettes/cat/cat6.png: 2b1367c21c57724378b77a885084e65f9a1d14ff33c2e199936e5ac685251e05
  filled-silhouettes/cat/cat7.png: 128cb8dbe0ee8431f958a4f38eaaf082989999e5d0d648aaf07a98720e8e2a09
  filled-silhouettes/cat/cat8.png: 88fc7fd0315d5719055481faa115c7b8833ff979b7a2e461b4ab06a34e3ea171
  filled-silhouettes/cat/cat9.png: 545953dd170537b3655e83eb42cdea557b790937427b315ccf8c9ce1f9ee7dce
  filled-silhouettes/chair/chair1.png: e4d8dda48dd49c2a83073d7860bf061be9ebc83c1d4bda2340d638868771d193
  filled-silhouettes/chair/chair10.png: 0020e914b06c37ee228f090d6134abe2f3c2447fd7b69c6bbd408f26311f055e
  filled-silhouettes/chair/chair2.png: 43667769cb817f67e786e98f1e361b7889cb8b5789889a77a229137ac1955ad7
  filled-silhouettes/chair/chair3.png: a6653abf30b2fdf5e571c7cd5294b9e0ff7c06b6253b95a6ffde0ba22a05a914
  filled-silhouettes/chair/chair4.png: 7c82f85e709f9e245b36e4ff38c60576007a0805962de580e8a39c49ca38c479
  filled-silhouettes/chair/chair5.png: 544e1abd916a2595810b0d2e36960cc84a8171d17e7374e5301013b8d1f8f3b2
  filled-silhouettes/chair/chair6.png: f5d23743c8f1e7397e27cdd8712ed3bf881d53044eec62d4f5ba05dea5caebfb
  filled-silhouettes/chair/chair7.png: 1833210ced9209d9dd1c249cb3aa75ad903dc30f6b52851c6d6be6ab82dca57e
  filled-silhouettes/chair/chair8.png: fcba98262fe236f573a933d934a3888bc1da4005a6cbb36319d7bcfaaad7a317
  filled-silhouettes/chair/chair9.png: bab52b8ff7c0c172fc16218f23bc8d0ce52a1b131d01e009caf81edf574956ff
  filled-silhouettes/clock/clock1.png: a47a60bc41caea7f0a366dd8565444b5db9ba3f364a8f64248f0be0abede39d5
  filled-silhouettes/clock/clock10.png: 032df980182544369359513ba1fdb9312d6f1eeb7b810d3d6a880d93db351264
  filled-silhouettes/clock/clock2.png: c0f246a471b45e666bbe36e2d17dd1b653f8eda403a6ed7be412defbb523e987
  filled-silhouettes/clock/clock3.png: cbe06037fa79e738d3b3b36b63da8b2cc367ab22df208edef138831da5095be4
  filled-silhouettes/clock/clock4.png: d16aba2f54e6cf0ba0819fc3a3a68986e9db5b63692e3e492502befa3c1d88c6
  filled-silhouettes/clock/clock5.png: 36305db9cfc82cfd369642cb3b2a5db7eb2643b75578efe70576485a7d074684
  filled-silhouettes/clock/clock6.png: e8bad8ba1eaf093806d45aaa411c2660af1b82fc7824969579cb7389a3612443
  filled-silhouettes/clock/clock7.png: 276d1d35d234c5ff30593e6191b27d55b6651a40035663574657ce521e4e468a
  filled-silhouettes/clock/clock8.png: b666ca053fea0d580b44dcfc50251ad3cb4c7d4f677f8740124df8b0a5b21a39
  filled-silhouettes/clock/clock9.png: 978b4c8ba7fd8daa70a4753a37466c3475299d68e425e045d499f042b83ba473
  filled-silhouettes/dog/dog1.png: 592cf63ffcba449e87876217192a8843ec8798b5af74bd9028102c601dc7f378
  filled-silhouettes/dog/dog10.png: d0bdcdffaa7def035c1b8aad1c8ae919336e041e0dc2fc1c0ba86491e0d6d38f
  filled-silhouettes/dog/dog2.png: 21003d9a04e3625639bed97d09397fa62fe5e6a7eb7cd4313bb2cfe37eea4bea
  filled-silhouettes/dog/dog3.png: 36d78fa7d013f65ac6f244b1f068f7578184216fbe4737c58d70a08a08ccb468
  filled-silhouettes/dog/dog4.png: e3eda6eb68ed0577fcdfd2ce67ee6ef41407d7ebd4dacb5c67a0fde1e4df910a
  filled-silhouettes/dog/dog5.png: 1165a6ddcdfbb3c8b5af8992b3b7f245a0007d88843d7ac4d9a088455961f2d3
  filled-silhouettes/dog/dog6.png: 565f3712eeb83adf0f10ca764f604c4bb2158e5da9197fa926800ce2ca862481
  filled-silhouettes/dog/dog7.png: ec177e86d177811080c2d571e24cae133c0576b0d2ab41701ca14df818448a63
  filled-silhouettes/dog/dog8.png: ab758e61254bdebad31d4e84ac5d6071406db9af9c8572e97c0afc1b59db2a6d
  filled-silhouettes/dog/dog9.png: 5286efed0db32025e6d0355e3d03eac50963799aaaef99bef83fd95710a78bcc
  filled-silhouettes/elephant/elephant1.png: d3c78ffa14574fc8f4ca8a2549303937e43a4e38f5ac1c29df636d301ef12f61
  filled-silhouettes/elephant/elephant10.png: 96de0b90658379fe60da0eeadd0f1284f8638adb378eb35784e40a681ade0e61
  filled-silhouettes/elephant/elephant2.png: de06c7f14690b635497ea1f8445d67bf84ce31bc17ff98ef5676ef74348ade60
  filled-silhouettes/elephant/elephant3.png: 2ebf7e1ba822dee99bd9bffc2edd16851dfae3509150aaea7e82bf72ecfa2dbd
  filled-silhouettes/elephant/elephant4.png: dbbe163bb65db1660a91bd948478ab8674829eab1cee4924ce6458322a365e3c
  filled-silhouettes/elephant/elephant5.png: 58292346f82f5be811c30cc578c07eb1d17b24325b37a6a8031627914b5748cb
  filled-silhouettes/elephant/elephant6.png: dfa4e2919ecf78396c7f7ca640e3d5ba611dd4a963b887bcf57e35aefa56c1e4
  filled-silhouettes/elephant/elephant7.png: 1a3e7211cd7a9369148ec5a49a5000c5d6a6099ccf2c37037657a5df98c0dc6f
  filled-silhouettes/elephant/elephant8.png: 0d4f095ea3bc03472411fed70c4bbdd41ca3e195f268edaf491777e4836d9cba
  filled-silhouettes/elephant/elephant9.png: b48fea19b1691bce2bb38170a1de6feccda585674fff78b5a3b92cfefa098b11
  filled-silhouettes/keyboard/keyboard1.png: bb87b9d679024caddf9af253b00a7a9574565fa4c22467bc461a77306005e339
  filled-silhouettes/keyboard/keyboard10.png: 870bc74e7ede5454a9104b563290ae0a16ca9fe1ff3674f317ea2bf425030b0d
  filled-silhouettes/keyboard/keyboard2.png: 0b57a1d9be8c92f25b0a3612ede1753c933060460bc23cb70c98fdfd8139d905
  filled-silhouettes/keyboard/keyboard3.png: a5c72b696ecaac8c2cb3ba919940065dc3dcad10d34b145166c82234a4552e09
  filled-silhouettes/keyboard/keyboard4.png: 734a725af69d4ec4199ecc58c420db82499eb46feaa464fd764f6560c5fe2b08
  filled-silhouettes/keyboard/keyboard5.png: 459a28022c2ae06011ae7faa2c0bff38c1de2c222b32b8369c914ac3e3323cab
  filled-silhouettes/keyboard/keyboard6.png: b67bb07dab92ef8d1b5df0f601fcab361d65536efeb624916caf3f8656aeda68
  filled-silhouettes/keyboard/keyboard7.png: 96b5b5a79d0df2ae4de526c81a28cedb5488b6d09bda13fd33f6e37b2f539ddd
  filled-silhouettes/keyboard/keyboard8.png: 0ea17de05a09f9e8de352aea6ae46e7952d95fef9b49982f6f29e453e14619cf
  filled-silhouettes/keyboard/keyboard9.png: d12195f478cb7774737bb3ffbb1b6a45246189583527658b5fcbbfd8556a3544
  filled-silhouettes/knife/knife1.png: 0a53d9ec6ec36178b84ec07cc9929148d7947240b6fdb6680a5b294eb912c723
  filled-silhouettes/knife/knife10.png: 425270335dbbba42ae47191d51f0718697ef6b754fed2a78a2092b119d3d4908
  filled-silhouettes/knife/knife2.png: 02aad4f6738caf305819e30eea146c31c1d3b06ad97a82d0864e92aab7d74a72
  filled-silhouettes/knife/knife3.png: 8b9700f6469e7c870fe702aef2146949fab1797ec2bb502705be9f21265d5d92
  filled-silhouettes/knife/knife4.png: 98c5c780e057b4b47e44bbcc58b12c923f95c629b001aab203aaa0a6a2dcfe43
  filled-silhouettes/knife/knife5.png: e0f71ff39ef64e6d3007a86bbbf225a3bf7593816c04489e5e7823853e6311c8
  filled-silhouettes/knife/knife6.png: 5ed259fee577ce32db6ff41598522edc6ce0ea7feb7aee43e9610f57cf57790b
  filled-silhouettes/knife/knife7.png: b75c56e214bc6387f890608d842e29e922645dc155a842df7d5c1d730d218c64
  filled-silhouettes/knife/knife8.png: 240869f340da5f271a54f3f50c3e1299fbf614ada41df7c04d6cb96a3ccbe311
  filled-silhouettes/knife/knife9.png: 928563b7650121ffdcbececbc2a58c508b471c5a4d496a2b9a6cc2ea35af57d7
  filled-silhouettes/oven/oven1.png: a3c7789f6bf28251be922f44eb3ef92a0593768bd0d2d2d646d809605147ab18
  filled-silhouettes/oven/oven10.png: 56c38c7a2590bd0e3fbd984e8cb591301fd47f759798980130da029b1bd85e27
  filled-silhouettes/oven/oven2.png: 9fbf539ae382fb3913d1439a1438f19aee1f70a495ab4f9e75f6dac7d3b5dadf
  filled-silhouettes/oven/oven3.png: f453180fa19f705db58a2d15ac285e39604f7e97c90b09d3645089db36626727
  filled-silhouettes/oven/oven4.png: 7c71844f7aab51775c70784d26d1eee811ebb3a61021ce6e2aa644d1d781ab04
  filled-silhouettes/oven/oven5.png: d02bc85d96980dc7746745cc6fc82df5dca44451389d367d7153ff8952949bf3
  filled-silhouettes/oven/oven6.png: 5f5fa8d9f035ea06c89d290aa6fc3447cb16f4576f9b1fc733bfdf14112d0362
  filled-silhouettes/oven/oven7.png: 3409148dda0ebe2c65f9fc44df0aaf9be9eab33dcb9cb2f3e92e7cf3a3787b36
  filled-silhouettes/oven/oven8.png: c8c457353c723410ed91ed105694d5479d8e67c9a4ef2db0e7e6c52b4df5fad3
  filled-silhouettes/oven/oven9.png: 34410d14f085e65d5d22e6a1c7f5656c6cdeb18c8aad0a69be59bc1e26deae74
  filled-silhouettes/truck/truck1.png: 6a853db8a2cf88cdee8502f0a57b92eece3f3a5feec89222531cb6abb9610f3b
  filled-silhouettes/truck/truck10.png: 0ce6c3b7058ce6886625d803daccca930b9c3b6c67e45b6acee83b94e1405503
  filled-silhouettes/truck/truck2.png: 42a8182d73eb288f7a3cca388021fa3fc9aaeb9684eb3fb5bf997b2f697d202b
  filled-silhouettes/truck/truck3.png: c1f8ae69eec9b6d8b844c73f62504fbad0f4184f060bba3c38312b09a0642939
  filled-silhouettes/truck/truck4.png: 0e6ffc82e9c47c527f74ad2a8dac988a5d0f30b46b9d15e62fac4b539d6abb9a
  filled-silhouettes/truck/truck5.png: 655f5c26c6929154a84180e217e4223a29a0f2d4cb16ad4d1c6cd119ea2d2fca
  filled-silhouettes/truck/truck6.png: 4ccd916494f544b7ecc3d6df4d88f5e5b6ef34676a11dae313b32d13e5bb525d
  filled-silhouettes/truck/truck7.png: 65471d68d1d9d233be779c3dd94eedeaf89140e1e61462a5a152882a796e50e7
  filled-silhouettes/truck/truck8.png: 047e459c7e304213450caeae0cb4a03793791942ae0db76fa50cf0d9589d9cd0
  filled-silhouettes/truck/truck9.png: 7de8d2bcdb8075b0f2c69b517a73b6ff120ef6e5670fc439091dd695113cb27b
