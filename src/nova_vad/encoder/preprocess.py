"""open_clip's image transform, on batches of tensors."""

from typing import Any

import torch
from open_clip.transform import center_crop_or_pad
from torch.nn.functional import interpolate


class Preprocess:
    """Resizes and normalizes images as the model's config specifies.

    Args:
        config: open_clip's `preprocess_cfg`, including `size`.
        device: The device of the tensors that `normalize` receives.

    Attributes:
        size: The model's input size (h, w) in pixels.
    """

    def __init__(self, config: dict[str, Any], device: torch.device) -> None:
        size = config["size"]
        self.size = (size, size) if isinstance(size, int) else tuple(size)
        self._config = config
        self._mean, self._std = (
            255 * torch.tensor(config[key], device=device).view(3, 1, 1) for key in ("mean", "std")
        )

    def resize(self, images: torch.Tensor, pixel_aspect: float = 1) -> torch.Tensor:
        """Scale images, and crop or pad them to `size`.

        Args:
            images: uint8 pixels, of shape (B, H, W, 3).
            pixel_aspect: The displayed width of a pixel divided by its displayed height.

        Returns:
            Values from 0 to 255, of shape (B, 3, h, w): uint8 on the CPU and fp32 elsewhere.
        """
        images = images.permute(0, 3, 1, 2)
        height, width = images.shape[2:]
        if not images.is_cpu:  # only the CPU kernel resamples uint8
            images = images.float()
        scaled_size = self._compute_scaled_size(height, width * pixel_aspect)
        mode = "bilinear" if self._config["interpolation"] == "bilinear" else "bicubic"
        images = interpolate(images, scaled_size, mode=mode, antialias=True)
        if not images.is_cpu:
            images = images.round_().clamp_(0, 255)
        if scaled_size == self.size:
            return images
        return center_crop_or_pad(images, self.size, fill=self._config["fill_color"])

    def normalize(self, images: torch.Tensor) -> torch.Tensor:
        """Standardize each channel by the model's mean and standard deviation.

        Args:
            images: The result of `resize`.

        Returns:
            The model's input in fp32, of the same shape.
        """
        return (images - self._mean) / self._std

    def _compute_scaled_size(self, height: float, width: float) -> tuple[int, ...]:
        mode = self._config["resize_mode"]
        if mode == "squash":
            return self.size
        ratio = (max if mode == "longest" else min)(height / self.size[0], width / self.size[1])
        # open_clip delegates the square case to torchvision, which rounds down. In the other
        # cases it rounds to the nearest integer.
        offset = 1e-6 if mode == "shortest" and self.size[0] == self.size[1] else 0.5
        return max(1, int(height / ratio + offset)), max(1, int(width / ratio + offset))
