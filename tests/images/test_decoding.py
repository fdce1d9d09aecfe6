import io
import struct

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image, ImageOps

from keras_nli.data.photos import photo_pixels, photo_problem
from keras_nli.images import decoding
from keras_nli.images.decoding import decode

decode_32 = tf.function(lambda x: decode(x, 32), [tf.TensorSpec([], tf.string)], autograph=False)


def quadrants():
    corners = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]], np.uint8)
    return Image.fromarray(corners).resize((96, 64), Image.Resampling.NEAREST)


def encode(photo, format, **options):
    photo.save(content := io.BytesIO(), format, **options)
    return content.getvalue()


def assert_decodes_to(content, expected):
    corners = np.ix_([4, 27], [4, 27])
    wanted = np.asarray(expected.convert("RGB").resize((32, 32)))[corners]
    np.testing.assert_allclose(decode_32(content).numpy()[corners], wanted, atol=6)


@pytest.mark.parametrize(
    ("format", "endian"), [("JPEG", "<"), ("JPEG", ">"), ("PNG", ">"), ("WEBP", "<")]
)
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation(format, endian, orientation):
    exif = Image.Exif()
    exif.endian, exif[0x010F], exif[0x0112] = endian, "A camera", orientation
    content = encode(quadrants(), format, exif=exif)
    assert_decodes_to(content, ImageOps.exif_transpose(Image.open(io.BytesIO(content))))


@pytest.mark.parametrize(
    ("mode", "format"),
    [
        ("L", "JPEG"),
        ("CMYK", "JPEG"),
        ("RGBA", "PNG"),
        ("LA", "PNG"),
        ("P", "PNG"),
        ("P", "GIF"),
        ("RGB", "BMP"),
        ("P", "BMP"),
        ("L", "BMP"),
        ("RGBA", "BMP"),
        ("RGB", "WEBP"),
        ("RGBA", "WEBP"),
    ],
)
def test_every_mode_becomes_rgb(mode, format):
    photo = quadrants().convert(mode)
    assert_decodes_to(encode(photo, format), photo)


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize("shape", [(97, 61), (20, 9)])
def test_pillow_and_the_graph_can_give_the_same_pixels(format, shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    exif = Image.Exif()
    exif[0x0112] = 6
    content = encode(Image.fromarray(noise), format, exif=exif)
    in_the_graph = decode(tf.constant(content), 32, as_pillow=True)
    np.testing.assert_allclose(photo_pixels(content, 32), in_the_graph, atol=0.01)


def test_sixteen_bits():
    grey = Image.fromarray(np.full((8, 8), 128 * 257, np.uint16))
    assert_decodes_to(encode(grey, "PNG"), Image.new("L", (8, 8), 128))


def test_a_huge_photo_is_refused_from_its_header():
    content = encode(quadrants(), "PNG")
    with pytest.raises(tf.errors.InvalidArgumentError, match="pixels"):
        decode_32(content[:16] + struct.pack(">II", 20_000, 20_000) + content[24:])


def translucent():
    photo = quadrants()
    photo.putalpha(128)
    return photo


TWO_FRAMES = {"save_all": True, "append_images": [quadrants().rotate(180)]}
USABLE = {
    "lossy WebP": encode(quadrants(), "WEBP"),
    "lossless WebP": encode(quadrants(), "WEBP", lossless=True),
    "translucent WebP": encode(translucent(), "WEBP"),
    "animated GIF": encode(quadrants(), "GIF", **TWO_FRAMES),
    "animated PNG": encode(quadrants(), "PNG", **TWO_FRAMES),
    "MPO": encode(quadrants(), "MPO", **TWO_FRAMES),
    "palette BMP": encode(quadrants().convert("P"), "BMP"),
}
UNUSABLE = {
    "animated WebP": encode(quadrants(), "WEBP", **TWO_FRAMES),
    "TIFF": encode(quadrants(), "TIFF"),
    "ICO": encode(quadrants(), "ICO"),
    "one-bit BMP": encode(quadrants().convert("1"), "BMP"),
    "BMP with a trailer": encode(quadrants(), "BMP") + bytes(50),
    "RIFF sound": b"RIFF" + bytes(4) + b"WAVEfmt " + bytes(50),
    **{
        f"truncated {format}": encode(Image.effect_noise((64, 64), 50), format)[:1000]
        for format in ("JPEG", "PNG", "WEBP", "GIF", "BMP")
    },
}


@pytest.mark.parametrize("kind", [*USABLE, *UNUSABLE])
def test_the_check_and_the_graph_give_one_verdict(kind, tmp_path):
    content = (USABLE | UNUSABLE)[kind]
    (tmp_path / "photo").write_bytes(content)
    assert (photo_problem(tmp_path / "photo") is None) == (kind in USABLE)
    if kind in USABLE:
        assert_decodes_to(content, quadrants())
    else:
        with pytest.raises(tf.errors.InvalidArgumentError):
            decode_32(content)


@pytest.mark.parametrize("kind", ["lossy WebP", "lossless WebP", "translucent WebP"])
def test_a_webps_size_is_read_from_its_header(kind):
    header = decoding._first_bytes(USABLE[kind])
    assert decoding._pixel_count(USABLE[kind], header) == 96 * 64
