"""Decodes a photo's bytes to upright RGB pixels, with graph operations only."""

from collections.abc import Callable, Sequence

import tensorflow as tf

from keras_nli.limits import MAX_PIXELS

UNDECODABLE = "TensorFlow cannot decode it; save it as a JPEG or a PNG"

# EXIF sits ahead of the pixels, and is at most 64 KiB; colour profiles may come first.
_HEADER_BYTES = 1 << 18
# Each format's first byte.
_JPEG, _PNG, _WEBP, _GIF, _BMP = b"\xff\x89RGB"
# The four bytes that announce EXIF's TIFF block, and how far before the block they start. A JPEG
# has "Exif\0\0" and a PNG has "eXIf". A WebP has "EXIF" and a length, after which some programs add
# JPEG's marker.
_EXIF_MARKS = {b"if\0\0": 4, b"eXIf": 4}
_WEBP_EXIF_MARKS = {b"if\0\0": 4, b"EXIF": 8}


def decode(encoded: tf.Tensor, size: int, as_pillow: bool = False) -> tf.Tensor:
    """One JPEG, PNG, WebP, GIF or BMP file, whole, as `[size, size, 3]` floats from 0 to 255.

    `data.photos.photo_problem` must give the same verdict on a file, without TensorFlow.
    TensorFlow's usual JPEG decoder, which runs were trained with, is a few shades off Pillow's.
    """
    header = _first_bytes(encoded)
    allowed = tf.debugging.Assert(
        _pixel_count(encoded, header) <= MAX_PIXELS, [f"The photo has over {MAX_PIXELS:,} pixels."]
    )

    def webp() -> tuple[tf.Tensor, tf.Tensor]:
        return _webp(encoded, header)

    def usual() -> tf.Tensor:
        return tf.io.decode_image(encoded, channels=3, expand_animations=False)

    def accurate_jpeg() -> tf.Tensor:
        return tf.io.decode_jpeg(encoded, channels=3, dct_method="INTEGER_ACCURATE")

    def other() -> tuple[tf.Tensor, tf.Tensor]:
        pixels = tf.cond(header[0] == _JPEG, accurate_jpeg, usual) if as_pillow else usual()
        return _with_bmp_palette(pixels, header), _orientation(header, _EXIF_MARKS)

    with tf.control_dependencies([allowed]):
        pixels, orientation = tf.cond(header[0] == _WEBP, webp, other)
    pixels = tf.image.resize(tf.ensure_shape(pixels, [None, None, 3]), [size, size], antialias=True)

    pixels = tf.where(orientation >= 5, tf.transpose(pixels, [1, 0, 2]), pixels)
    pixels = tf.where(tf.reduce_any(orientation == [2, 3, 6, 7]), tf.reverse(pixels, [1]), pixels)
    return tf.where(tf.reduce_any(orientation == [3, 4, 7, 8]), tf.reverse(pixels, [0]), pixels)


def map_photos(
    network: Callable[[tf.Tensor], tf.Tensor],
    encoded: tf.Tensor,
    size: int,
    shape: Sequence[int],
    as_pillow: bool = False,
) -> tf.Tensor:
    """A network's `[batch, *shape]` float32 outputs for encoded photos, and zeros for empty ones.

    Each distinct photo is decoded and read once.
    """
    distinct, places = tf.unique(encoded)
    present = tf.where(distinct != "")
    whole = [tf.shape(distinct, tf.int64)[0], *shape]

    def read() -> tf.Tensor:
        pixels = tf.map_fn(
            lambda photo: decode(photo, size, as_pillow),
            tf.gather_nd(distinct, present),
            fn_output_signature=tf.TensorSpec([size, size, 3]),
        )
        return tf.scatter_nd(present, tf.cast(network(pixels), tf.float32), whole)

    outputs = tf.cond(tf.size(present) > 0, read, lambda: tf.zeros(whole))
    return tf.ensure_shape(tf.gather(outputs, places), [None, *shape])


def _first_bytes(encoded: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.io.decode_raw(encoded, tf.uint8, fixed_length=_HEADER_BYTES), tf.int64)


def _webp(encoded: tf.Tensor, header: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """A WebP's pixels and orientation. Animations are refused: every frame would be decoded."""
    animated = (header[15] == ord("X")) & (header[20] // 2 % 2 == 1)
    with tf.control_dependencies([tf.debugging.Assert(~animated, ["The WebP is animated."])]):
        # This decoder cannot drop an alpha channel itself.
        pixels = tf.io.decode_image(encoded, channels=0, expand_animations=False)[..., :3]
    # In a WebP, EXIF comes after the pixels.
    start = tf.maximum(tf.strings.length(encoded) - _HEADER_BYTES, 0)
    ending = _first_bytes(tf.strings.substr(encoded, start, _HEADER_BYTES))
    return pixels, _orientation(ending, _WEBP_EXIF_MARKS)


def _with_bmp_palette(pixels: tf.Tensor, header: tf.Tensor) -> tf.Tensor:
    """Apply an 8-bit BMP's palette, whose indices TensorFlow returns as shades of grey."""

    def look_up() -> tf.Tensor:
        start = 14 + _number(header, tf.constant(14), 4, False)
        palette = tf.reshape(header[start : start + 1024], [256, 4])[:, 2::-1]  # Stored as BGRX.
        return tf.gather(tf.cast(palette, tf.uint8), tf.cast(pixels[..., 0], tf.int32))

    return tf.cond((header[0] == _BMP) & (header[28] == 8), look_up, lambda: pixels)


def _number(header: tf.Tensor, at: tf.Tensor, size: int, big_endian: tf.Tensor) -> tf.Tensor:
    """The unsigned integers of `size` bytes at those offsets."""
    places = tf.cast(at, tf.int64)[..., None] + tf.range(size, dtype=tf.int64)
    digits = tf.gather(header, tf.minimum(places, _HEADER_BYTES - 1))
    scale = tf.constant([256**i for i in range(size)], tf.int64)
    return tf.reduce_sum(digits * tf.where(big_endian, tf.reverse(scale, [0]), scale), -1)


def _pixel_count(encoded: tf.Tensor, header: tf.Tensor) -> tf.Tensor:
    """The pixel count in the header, so that a huge photo is refused before it is decoded."""

    def area(at: list[int], size: int, big_endian: bool) -> tf.Tensor:
        sides = tf.cast(_number(header, tf.constant(at), size, big_endian), tf.int32)
        return tf.reduce_prod(tf.abs(tf.cast(sides, tf.float32)))

    def jpeg() -> tf.Tensor:
        return tf.reduce_prod(tf.cast(tf.image.extract_jpeg_shape(encoded)[:2], tf.float32))

    areas = {
        _PNG: area([16, 20], 4, True),
        _WEBP: _webp_area(header),
        _GIF: area([6, 8], 2, False),
        _BMP: area([18, 22], 4, False),
    }
    others = tf.add_n([tf.where(header[0] == first, value, 0.0) for first, value in areas.items()])
    known = tf.debugging.Assert(
        tf.reduce_any(header[0] == [_JPEG, *areas]),
        ["The photo is not a JPEG, PNG, WebP, GIF or BMP."],
    )
    with tf.control_dependencies([known]):
        return tf.cond(header[0] == _JPEG, jpeg, lambda: tf.identity(others))


def _webp_area(header: tf.Tensor) -> tf.Tensor:
    """The pixel count from the first chunk: "VP8X" (extended), "VP8L" (lossless) or "VP8 "."""
    extended = _number(header, tf.constant([24, 27]), 3, False) + 1
    packed = _number(header, tf.constant(21), 4, False)
    lossless = tf.stack([packed, packed // 2**14]) % 2**14 + 1
    lossy = _number(header, tf.constant([26, 28]), 2, False) % 2**14
    sides = tf.where(header[15] == ord("L"), lossless, lossy)
    sides = tf.where(header[15] == ord("X"), extended, sides)
    return tf.reduce_prod(tf.cast(sides, tf.float32))


def _orientation(header: tf.Tensor, marks: dict[bytes, int]) -> tf.Tensor:
    """The EXIF orientation, from 1 to 8, or 0 if there is none."""
    # A TIFF block starts with "II" or "MM".
    starts = tf.where((header[:-1] == header[1:]) & ((header[1:] == 73) | (header[1:] == 77)))[:, 0]
    before = _number(header, tf.maximum(starts[:, None] - list(marks.values()), 0), 4, True)
    expected = tf.constant([int.from_bytes(mark) for mark in marks], tf.int64)
    starts = tf.boolean_mask(starts, tf.reduce_any(before == expected, 1))
    start = tf.concat([starts, [_HEADER_BYTES - 1]], 0)[0]
    big_endian = header[start] == 77
    directory = start + _number(header, start + 4, 4, big_endian)
    entries = directory + 2 + 12 * tf.range(_number(header, directory, 2, big_endian))
    is_orientation = _number(header, entries, 2, big_endian) == 0x0112
    values = tf.where(is_orientation, _number(header, entries + 8, 2, big_endian), 0)
    orientation = tf.reduce_max(tf.concat([values, [0]], 0))
    return tf.where((orientation <= 8) & (tf.size(starts) > 0), orientation, 0)
