import numpy as np
import pytest
from PIL import Image, ImageOps

from vlmbook import InputError, data

GREY = np.array([[0, 60, 120], [180, 240, 255]], np.uint8)
RGB = np.stack([GREY] * 3, axis=-1)


@pytest.mark.parametrize(
    ("name", "image", "options"),
    [
        ("grey.png", Image.fromarray(GREY), {}),
        ("cmyk.tif", Image.fromarray(RGB).convert("CMYK"), {}),
        ("palette.gif", Image.fromarray(RGB).quantize(), {}),
        ("opaque.png", Image.fromarray(RGB).convert("RGBA"), {}),
        ("16 bit.png", Image.fromarray(GREY.astype(np.uint16) * 257), {}),
        ("lossless.webp", Image.fromarray(RGB), {"lossless": True}),
        ("really a png.JPEG", Image.fromarray(RGB), {"format": "png"}),
        ("写真 صورة.PNG", Image.fromarray(RGB), {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_encoding_gives_the_same_pixels(tmp_path, name, image, options):
    image.save(tmp_path / name, **options)
    assert data.list_images(tmp_path) == [tmp_path / name]
    np.testing.assert_array_equal(data.open_image(tmp_path / name), RGB)


def test_transparent_pixels_are_white(tmp_path):
    Image.fromarray(np.array([[[0, 0, 0, 0], [9, 8, 7, 255]]], np.uint8)).save(tmp_path / "cutout.png")
    assert np.asarray(data.open_image(tmp_path / "cutout.png")).tolist() == [[[255, 255, 255], [9, 8, 7]]]


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_matches_pillow(tmp_path, orientation, suffix):
    exif, path = Image.Exif(), tmp_path / f"turned.{suffix}"
    exif[0x0112] = orientation
    Image.fromarray(RGB).save(path, exif=exif)
    np.testing.assert_array_equal(data.open_image(path), ImageOps.exif_transpose(Image.open(path)))


def test_junk_is_ignored(tmp_path):
    for name in [".DS_Store", "._a.jpg", "Thumbs.db", ".ipynb_checkpoints/a.jpg", "__MACOSX/a.jpg", "dog/a.JPG"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "dog/back").symlink_to(tmp_path)
    assert data.list_images(tmp_path) == [tmp_path / "dog/a.JPG"]


def test_unreadable_images_are_named(tmp_path, photos):
    (tmp_path / "cut.jpg").write_bytes(photos[0].read_bytes()[:-300])
    (tmp_path / "phone.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    faults = data.unreadable_images([photos[0], *data.list_images(tmp_path)])
    assert [path.name for path in faults] == ["cut.jpg", "phone.HEIC"]
    assert "truncated" in faults[tmp_path / "cut.jpg"]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9_500, 60_000])
def test_an_image_past_the_limit_is_refused_from_its_header(tmp_path, side):
    (tmp_path / "huge.ppm").write_bytes(f"P6 {side} {side} 255\n".encode())
    with pytest.raises(InputError, match="limit of 89,000,000 pixels"):
        data.open_image(tmp_path / "huge.ppm")
