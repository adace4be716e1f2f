"""torch dispatches fp32 matmuls to MKL, which runs at half of oneDNN's speed on AMD CPUs.

torch has no public API to select the backend, hence the upper bound on its version.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

LINEAR_FUNCTIONS = (torch.nn.functional.linear, torch.ops.aten.linear.default)


def has_onednn() -> bool:
    """Check whether oneDNN's linear kernels are suitable for this CPU.

    Returns:
        Whether torch detects AVX2 or AVX-512.
    """
    return bool(torch.backends.cpu.get_cpu_capability().startswith("AVX"))


class OneDnnLinear(TorchFunctionMode):
    """Within this context, the calling thread's linear layers use oneDNN if `has_onednn()`."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function in LINEAR_FUNCTIONS and len(args) == 3 and has_onednn():
            return torch.ops.mkldnn._linear_pointwise(*args, "none", [], "")
        return function(*args, **kwargs or {})
