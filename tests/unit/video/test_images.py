"""Images decode to Pillow's upright RGB, as common programs and phones save them."""

import av
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from nova_vad.video.decoding import VideoError, decode
from nova_vad.video.images import read_image

ROWS, COLUMNS = np.mgrid[:48, :64]
GRADIENT = Image.fromarray(np.dstack([4 * COLUMNS, 5 * ROWS, 255 - 2 * ROWS]).astype(np.uint8))
SUFFIXES = ["jpg", "png", "tif", "bmp", "webp"]


def create_exif(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


def read_rgb(path):
    return read_image(path).to_ndarray(format="rgb24")


def assert_matches_pillow(pixels, path):
    with path.open("rb") as file, Image.open(file) as image:
        expected = np.asarray(ImageOps.exif_transpose(image).convert("RGB"), int)
        tolerance = 2.5 if image.format == "JPEG" else 0  # decoders upsample chroma differently
    assert pixels.shape == expected.shape
    assert np.abs(pixels - expected).mean() <= tolerance


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA"])
def test_pixel_modes_match_pillow(tmp_path, mode, suffix):
    image = GRADIENT.convert(mode)
    if suffix == "jpg" and mode in ("P", "RGBA"):
        image = image.convert("CMYK")
    image.save(path := tmp_path / f"1.{suffix}", exif=create_exif(1))
    assert_matches_pillow(read_rgb(path), path)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_each_image_of_a_directory_has_its_own_orientation(tmp_path, suffix):
    paths = [tmp_path / f"{orientation}.jpg" for orientation in range(1, 9)]
    for orientation, path in enumerate(paths, 1):
        GRADIENT.save(path.with_suffix(f".{suffix}"), exif=create_exif(orientation))
        path.with_suffix(f".{suffix}").rename(path)
    for frame, path in zip(decode(tmp_path), paths, strict=True):
        assert_matches_pillow(frame.to_rgb(), path)


@pytest.mark.parametrize(
    "options",
    [
        *({"compression": name} for name in ("packbits", "tiff_lzw", "tiff_adobe_deflate", "jpeg")),
        {"big_tiff": True},
        {"tiffinfo": {ExifTags.Base.SampleFormat: (1, 1, 1)}},  # as OpenCV writes
    ],
)
def test_tiff_variants_match_pillow(tmp_path, options):
    GRADIENT.save(path := tmp_path / "1.tif", dpi=(72, 72), **options)
    assert_matches_pillow(read_rgb(path), path)


@pytest.mark.parametrize("dtype", ["<u2", ">u2"])
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_16_bit_samples_are_scaled_to_8_bits(tmp_path, suffix, dtype):
    samples = (1024 * COLUMNS).astype(dtype)
    Image.fromarray(samples).save(path := tmp_path / f"1.{suffix}", exif=create_exif(1))
    np.testing.assert_allclose(read_rgb(path)[..., 0], samples / 257, atol=1.5)


def test_floating_point_tiff_is_rejected_with_its_cause(tmp_path):
    GRADIENT.convert("F").save(path := tmp_path / "1.tif")
    with pytest.raises(VideoError, match=r"floating-point samples \(mode=F\)"):
        read_image(path)


def test_motion_photo_with_an_appended_video_is_decoded(tmp_path):
    GRADIENT.save(path := tmp_path / "1.jpg", exif=create_exif(6))
    path.write_bytes(path.read_bytes() + b"\0\0\0\x18ftypmp42\xff\xd9\x01\xff\xda" + bytes(50))
    assert_matches_pillow(read_rgb(path), path)


def test_thumbnail_end_marker_does_not_complete_a_truncated_jpeg(tmp_path):
    GRADIENT.save(path := tmp_path / "1.jpg")
    GRADIENT.save(path, comment=path.read_bytes())
    path.write_bytes(path.read_bytes()[:-100] + bytes(100))
    with pytest.raises(VideoError, match="is not a whole"):
        read_image(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_truncated_image_is_rejected(tmp_path, suffix):
    GRADIENT.save(path := tmp_path / f"1.{suffix}", exif=create_exif(1))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(VideoError, match=f"1.{suffix} is not a whole"):
        read_image(path)


def test_jpeg_keeps_the_ffmpeg_pixels_of_stored_entries(tmp_path):
    GRADIENT.save(path := tmp_path / "1.jpg")
    with av.open(path) as container:
        expected = next(container.decode(video=0)).to_ndarray(format="rgb24")
    np.testing.assert_array_equal(read_rgb(path), expected)


def test_ucsd_frames_match_pillow(shared_data):
    directory = shared_data / "ucsd-ped2/Test/Test002"
    for frame, path in zip(decode(directory), sorted(directory.glob("*.tif")), strict=True):
        assert_matches_pillow(frame.to_rgb(), path)
