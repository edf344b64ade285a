title: CLIP_benchmark's WebDataset exports
licence: those of the dataset that was exported
citation: Cherti and Beaumont, CLIP benchmark, 2022, https://github.com/LAION-AI/CLIP_benchmark
layout: >-
  A repository clip-benchmark/wds_<name> on the Hugging Face hub for each: classnames.txt, its templates, and
  <split>/<i>.tar.
manual: load_dataset("wds/<name>") downloads one, after showing its size.
facts:
  # The export of each benchmark that vlmbook knows by a name of its own.
  benchmarks:
    imagenet: wds_imagenet1k
    imagenet_v2: wds_imagenetv2
    imagenet_r: wds_imagenet-r
    imagenet_sketch: wds_imagenet_sketch
    imagenet_a: wds_imagenet-a
    objectnet: wds_objectnet
  # The others in open_clip's table: its header, and from DataComp's list of tasks the test images and the metric.
  exports:
    wds_vtab-caltech101: {title: Caltech-101, images: 6085, metric: mean per class}
    wds_vtab-cifar10: {title: CIFAR-10, images: 10000, metric: top-1}
    wds_vtab-cifar100: {title: CIFAR-100, images: 10000, metric: top-1}
    wds_vtab-clevr_count_all: {title: CLEVR Counts, images: 15000, metric: top-1}
    wds_vtab-clevr_closest_object_distance: {title: CLEVR Distance, images: 15000, metric: top-1}
    wds_country211: {title: Country211, images: 21100, metric: top-1}
    wds_vtab-dtd: {title: Describable Textures, images: 1880, metric: top-1}
    wds_vtab-eurosat: {title: EuroSAT, images: 5400, metric: top-1}
    wds_fgvc_aircraft: {title: FGVC Aircraft, images: 3333, metric: mean per class}
    wds_food101: {title: Food-101, images: 25250, metric: top-1}
    wds_gtsrb: {title: GTSRB, images: 12630, metric: top-1}
    wds_imagenet-o: {title: ImageNet-O, images: 2000, metric: top-1}
    wds_vtab-kitti_closest_vehicle_distance: {title: KITTI Vehicle Distance, images: 711, metric: top-1}
    wds_mnist: {title: MNIST, images: 10000, metric: top-1}
    wds_vtab-flowers: {title: Oxford Flowers-102, images: 6149, metric: mean per class}
    wds_vtab-pets: {title: Oxford-IIIT Pet, images: 3669, metric: mean per class}
    wds_voc2007: {title: Pascal VOC 2007, images: 14976, metric: top-1}
    wds_vtab-pcam: {title: PatchCamelyon, images: 32768, metric: top-1}
    wds_renderedsst2: {title: Rendered SST2, images: 1821, metric: top-1}
    wds_vtab-resisc45: {title: RESISC45, images: 6300, metric: top-1}
    wds_cars: {title: Stanford Cars, images: 8041, metric: top-1}
    wds_stl10: {title: STL-10, images: 8000, metric: top-1}
    wds_sun397: {title: SUN397, images: 108754, metric: top-1}
    wds_vtab-svhn: {title: SVHN, images: 26032, metric: top-1}
