"""Find the usable GPUs, and assign them to jobs, which Snakemake does not do."""

import itertools
import os
import tempfile
from contextlib import suppress
from pathlib import Path

import filelock

from nova_vad.utils.files import compute_digest

DEVICE_DIRECTORY = Path("/dev")
_gpu_locks: list[object] = []  # referenced here so that they are held until the process exits


def count_local_gpus() -> int:
    """Count the NVIDIA GPUs that this process may use, without importing torch.

    Returns:
        The number of valid names in CUDA_VISIBLE_DEVICES or, if it is unset, of device files.
    """
    device_count = len(list(DEVICE_DIRECTORY.glob("nvidia[0-9]*")))
    visible_devices = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible_devices is None or not device_count:
        return device_count
    names = (name.strip() for name in visible_devices.split(","))
    # CUDA ignores every name from the first invalid one.
    return len(list(itertools.takewhile(_is_device_name, names)))


def has_usable_gpu() -> bool:
    """Check for a usable GPU, importing torch only if the machine has one.

    Returns:
        Whether embedding would run on a GPU.
    """
    return bool(count_local_gpus() and find_usable_gpus()[0])


def find_usable_gpus() -> tuple[list[int], str | None]:
    """Find the GPUs that this build of torch supports, without allocating memory on them.

    Returns:
        Their indices; and, if some GPU is unusable, the cause and the remedy.
    """
    import torch

    version = torch.__version__.split("+")[0]
    older_build = f"the CUDA 12.6 builds of torch (torch=={version}+cu126) and torchvision"
    if not torch.cuda.is_available():
        if not count_local_gpus():
            return [], None
        if not torch.version.cuda:
            return [], f"this torch is built without CUDA. Install {older_build}, or newer ones."
        try:
            torch.cuda.init()  # raises the error that `is_available` suppresses
        except RuntimeError as error:
            if "driver on your system is too old" in str(error):
                return [], (
                    f"the NVIDIA driver is too old for this torch, which is built for CUDA "
                    f"{torch.version.cuda}. Update the driver, or install {older_build}."
                )
            if "No CUDA GPUs are available" not in str(error):  # else they belong to other jobs
                return [], f"CUDA failed to initialize ({error}). Check that `nvidia-smi` works."
        return [], None
    usable_indices, error_message = [], None
    for index in range(torch.cuda.device_count()):
        gpu = torch.cuda.get_device_properties(index)
        architectures = torch.cuda.get_arch_list()
        if not torch.version.cuda or any(
            _is_compatible(architecture, gpu.major, gpu.minor) for architecture in architectures
        ):
            usable_indices.append(index)
        else:
            error_message = (
                f"the {gpu.name} is sm_{gpu.major}{gpu.minor}, and this torch is built for "
                f"{', '.join(architectures)}. Install "
                f"{older_build if gpu.major < 10 else 'a build of torch for a newer CUDA'}."
            )
    return usable_indices, error_message


def acquire_gpu(indices: list[int]) -> int:
    """Reserve a GPU until this process exits, waiting while this project's jobs hold them all.

    Args:
        indices: The usable GPUs. A single one is returned without locking.

    Returns:
        The index of the unreserved GPU with the most free memory.
    """
    if len(indices) == 1:
        return indices[0]
    project = compute_digest([os.getuid(), str(Path.cwd()), os.environ.get("CUDA_VISIBLE_DEVICES")])
    for index in itertools.cycle(_sort_by_free_memory(indices)):
        lock = filelock.FileLock(Path(tempfile.gettempdir(), f"nova-vad-{project}-{index}.lock"))
        with suppress(filelock.Timeout):
            _gpu_locks.append(lock.acquire(timeout=0.05))
            break
    return index


def _is_device_name(name: str) -> bool:
    return name.isdigit() or name.startswith(("GPU-", "MIG-"))


def _is_compatible(architecture: str, major: int, minor: int) -> bool:
    """Machine code (sm_80) runs on its own major version; PTX (compute_80) on later ones too."""
    code_type, number = architecture.rstrip("af").split("_")
    capability = divmod(int(number), 10)
    return capability <= (major, minor) and (code_type == "compute" or capability[0] == major)


def _sort_by_free_memory(indices: list[int]) -> list[int]:
    """Use NVML, because torch's query would permanently allocate a context on every GPU."""
    import pynvml
    import torch

    def get_free_bytes(index: int) -> int:
        uuid = torch.cuda.get_device_properties(index).uuid
        return pynvml.nvmlDeviceGetMemoryInfo(pynvml.nvmlDeviceGetHandleByUUID(f"GPU-{uuid}")).free

    try:
        pynvml.nvmlInit()
        try:
            return sorted(indices, key=get_free_bytes, reverse=True)
        finally:
            pynvml.nvmlShutdown()
    except pynvml.NVMLError:  # for example, the UUID is that of a MIG instance
        return indices
