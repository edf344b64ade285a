title: Accuracies of 338 supervised ImageNet models
licence: MIT
citation: Taori et al., Measuring Robustness to Natural Distribution Shifts in Image Classification, NeurIPS 2020
layout: A row for each model, a column for each test set, in percent. The val-on-* columns are ImageNet on a shift's own
  classes.
url: https://raw.githubusercontent.com/modestyachts/imagenet-testbed/0170eec658d664289d9f61de8f90f967f49abca0/
facts:
  # The models to which Taori et al. give the types STANDARD and MORE_DATA.
  standard: [FixPNASNet, FixResNet50, FixResNet50_no_adaptation, FixResNet50_v2, alexnet, bninception, cafferesnet101, densenet121,
    densenet161, densenet169, densenet201, dpn131, dpn68, dpn98, efficientnet-b0, efficientnet-b0-autoaug, efficientnet-b1,
    efficientnet-b1-autoaug, efficientnet-b2, efficientnet-b2-autoaug, efficientnet-b3, efficientnet-b3-autoaug, efficientnet-b4,
    efficientnet-b4-autoaug, efficientnet-b5, efficientnet-b5-autoaug, efficientnet-b5-randaug, efficientnet-b6-autoaug,
    efficientnet-b7-autoaug, efficientnet-b7-randaug, fbresnet152, googlenet/inceptionv1, inceptionresnetv2, inceptionv3,
    inceptionv4, mnasnet0_5, mnasnet1_0, mobilenet_v2, nasnetalarge, nasnetamobile, pnasnet5large, polynet, resnet101, resnet152,
    resnet152_3x_simclrv2_finetuned_100pct_tf_port, resnet152_3x_simclrv2_linear_probe_tf_port, resnet18, resnet34, resnet50,
    resnet50-randomized_smoothing_noise_0.00, resnet50-vtab, resnet50-vtab-exemplar, resnet50-vtab-rotation, resnet50-vtab-semi-exemplar,
    resnet50-vtab-semi-rotation, resnet50_aws_baseline, resnet50_imagenet_100percent_batch64_original_images, resnet50_simclrv2_finetuned_100pct_tf_port,
    resnet50_simclrv2_linear_probe_tf_port, resnet50_simsiam, resnet50_swav, resnext101_32x4d, resnext101_32x8d, resnext101_64x4d,
    resnext50_32x4d, se_resnet101, se_resnet152, se_resnet50, se_resnext101_32x4d, se_resnext50_32x4d, senet154, shufflenet_v2_x0_5,
    shufflenet_v2_x1_0, squeezenet1_0, squeezenet1_1, vgg11, vgg11_bn, vgg13, vgg13_bn, vgg16, vgg16_bn, vgg19, vgg19_bn,
    vit_small_patch16_224, wide_resnet101_2, wide_resnet50_2, xception]
  more_data: [BiT-M-R101x1-ILSVRC2012, BiT-M-R101x1-nonfinetuned, BiT-M-R101x3-ILSVRC2012, BiT-M-R101x3-nonfinetuned, BiT-M-R152x4-ILSVRC2012,
    BiT-M-R152x4-nonfinetuned, BiT-M-R50x1-ILSVRC2012, BiT-M-R50x1-nonfinetuned, BiT-M-R50x3-ILSVRC2012, BiT-M-R50x3-nonfinetuned,
    FixResNeXt101_32x48d, FixResNeXt101_32x48d_v2, bninception-imagenet21k, dpn107, dpn68b, dpn92, efficientnet-l2-noisystudent,
    google_resnet101_jft-300M, instagram-resnext101_32x16d, instagram-resnext101_32x32d, instagram-resnext101_32x48d, instagram-resnext101_32x8d,
    resnet101-tencent-ml-images, resnet152-imagenet11k, resnet18_ssl, resnet18_swsl, resnet50_clip_zeroshot, resnet50_ssl,
    resnet50_swsl, resnext101_32x16d_ssl, resnext101_32x4d_ssl, resnext101_32x4d_swsl, resnext101_32x8d_ssl, resnext101_32x8d_swsl,
    resnext50_32x4d_ssl, resnext50_32x4d_swsl, vit_b_32_clip_zeroshot, vit_base_patch16_224, vit_base_patch16_384, vit_base_patch32_384,
    vit_large_patch16_224, vit_large_patch16_384, vit_large_patch32_384]
files:
  robustness_top1s.csv: 6b32665be2eef1594d6d296fcb07d33fed0dd4ecacacff463841d7cb08e835f7
