"""Makes the small copy of an image that the site keeps."""

from io import BytesIO

from PIL import Image, ImageOps, UnidentifiedImageError

from tagging.errors import RefusedError

# Twice as wide as most posters are shown, for dense screens.
SIZE = (400, 600)
MAX_BYTES = 20_000_000
MAX_PIXELS = 50_000_000
# Pillow knows many more, and opens some of them by running other programs.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF")
SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif", ".avif")


class ImageError(RefusedError):
    pass


def small_copy(data: bytes) -> bytes:
    """Return the first frame as WebP: upright, within SIZE, and without metadata such as a location."""
    if len(data) > MAX_BYTES:
        raise ImageError(f"An image may hold {MAX_BYTES // 10**6} MB.")
    try:
        with Image.open(BytesIO(data), formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image.draft(None, (max(SIZE), max(SIZE)))
            small = ImageOps.exif_transpose(image)
            if small.mode == "I;16":  # Pillow would clip it to white
                small = small.point(lambda value: value / 256)
            small = small.convert("RGBA" if small.has_transparency_data else "RGB")
    except Image.DecompressionBombError:
        raise ImageError(f"An image may have {MAX_PIXELS // 10**6} million pixels.") from None
    except UnidentifiedImageError:
        raise ImageError("It is not a JPEG, PNG, WebP, GIF or AVIF image.") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise ImageError("The image is damaged or cut short.") from error
    small.thumbnail(SIZE, Image.Resampling.LANCZOS)
    small.save(copy := BytesIO(), "WEBP", quality=75)
    return copy.getvalue()
