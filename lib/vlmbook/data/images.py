"""Find and decode images. Pillow is the reference: other decoders move accuracy."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from vlmbook.data.files import PathLike, files_under, is_junk
from vlmbook.errors import InputError

MAX_PIXELS = 89_000_000
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".ppm", ".pgm", ".avif")
# Listed though Pillow cannot read them, so that such a photo is named as unreadable and not passed over.
_PHONE_SUFFIXES = (".heic", ".heif")


def is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES + _PHONE_SUFFIXES) and not is_junk(name)


def list_images(folder: PathLike) -> list[Path]:
    """Every image under a folder, sorted."""
    folder = Path(folder).expanduser()
    return [folder / file for file in files_under(folder) if is_image(file.name)]


def open_image(path: PathLike, *, at_least: int | None = None) -> Image.Image:
    """An image as a viewer shows it: upright, 8-bit RGB, with anything transparent on white.

    For a thumbnail, `at_least` lets a large JPEG be decoded quickly at a smaller size, down to that many pixels.
    """
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if at_least:
                image.draft(None, (at_least, at_least))
            image.load()
            rgb = _as_rgb(image)
            rgb.info.clear()  # or Pillow rewrites the EXIF block, which fails on the malformed ones that are common
            rgb.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
            ImageOps.exif_transpose(rgb, in_place=True)
            return rgb
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} is over the limit of {MAX_PIXELS:,} pixels. Scale it down.") from error
    except (OSError, ValueError, SyntaxError) as error:
        fault = getattr(error, "strerror", None) or "it is damaged or truncated, or a kind of picture that is not read"
        raise InputError(f"Cannot read the image {path}: {fault}. Replace it, or leave it out.") from error


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def unreadable_images(paths: Iterable[Path]) -> dict[Path, str]:
    """The images that cannot be decoded, each with the reason."""

    def fault(path: Path) -> str | None:
        try:
            open_image(path)
        except InputError as error:
            return str(error)
        return None

    paths = list(paths)
    with ThreadPoolExecutor() as pool:
        return {path: reason for path, reason in zip(paths, pool.map(fault, paths), strict=True) if reason}
