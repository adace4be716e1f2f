"""The choice of a device, with mocks of torch.cuda and NVML."""

import sys
import threading
from contextlib import nullcontext
from types import SimpleNamespace

import pynvml
import pytest
import torch

from nova_vad.encoder import devices, gpus
from nova_vad.encoder.cuda import CudaEncoder
from nova_vad.encoder.image_encoder import InputImage
from nova_vad.errors import NovaError
from support.videos import make_moving_frames

V100, A100, L40 = ("Tesla V100", 7, 0), ("A100", 8, 0), ("L40", 8, 9)
OLD_DRIVER_ERROR = "The NVIDIA driver on your system is too old (found version 12040)."
UNUSABLE_GPUS = [(A100, OLD_DRIVER_ERROR, "driver is too old"), (V100, None, "V100 is sm_70")]


@pytest.fixture
def mock_gpus(tmp_path, monkeypatch):
    """Return a function that mocks a machine. `load_encoder` then returns a device's name."""

    def install_gpus(*gpu_models, visible_devices=None, init_error=None):
        def initialize_cuda():
            raise RuntimeError(init_error)

        def get_properties(index):
            name, major, minor = gpu_models[index]
            return SimpleNamespace(name=name, major=major, minor=minor, uuid=f"id{index}")

        for index in range(len(gpu_models)):
            (tmp_path / f"nvidia{index}").touch()
        monkeypatch.setattr(gpus, "DEVICE_DIRECTORY", tmp_path)
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        if visible_devices is not None:
            monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible_devices)
        monkeypatch.setattr(torch.version, "cuda", "13.0")
        monkeypatch.setattr(torch.cuda, "is_available", lambda: not init_error)
        monkeypatch.setattr(torch.cuda, "init", initialize_cuda)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(gpu_models))
        monkeypatch.setattr(torch.cuda, "get_device_properties", get_properties)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_80", "compute_120"])
        monkeypatch.setattr(torch.cuda, "set_device", lambda device: None)
        monkeypatch.setattr(devices, "CpuEncoder", lambda *_: "cpu")
        monkeypatch.setattr(devices, "CudaEncoder", lambda *arguments: str(arguments[3]))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return install_gpus


def mock_nvml(monkeypatch, free_bytes_by_uuid):
    def get_handle(uuid):
        if uuid not in free_bytes_by_uuid:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_FOUND)
        return SimpleNamespace(free=free_bytes_by_uuid[uuid])

    monkeypatch.setattr(pynvml, "nvmlInit", lambda: None)
    monkeypatch.setattr(pynvml, "nvmlShutdown", lambda: None)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetHandleByUUID", get_handle)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetMemoryInfo", lambda handle: handle)


def load_encoder():
    return devices.load_image_encoder(SimpleNamespace(model="large"), "auto", 1, 1)


@pytest.mark.parametrize(
    ("visible_devices", "expected_count"),
    [(None, 3), ("", 0), ("-1", 0), ("NoDevFiles", 0), ("2, 0", 2), ("0,-1,1", 1), ("GPU-ab", 1)],
)
def test_only_visible_gpus_are_counted(mock_gpus, visible_devices, expected_count):
    mock_gpus(A100, A100, A100, visible_devices=visible_devices)
    assert gpus.count_local_gpus() == expected_count
    assert gpus.has_usable_gpu() == (expected_count > 0)


def test_torch_is_not_imported_without_a_visible_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setitem(sys.modules, "torch", None)
    assert not gpus.has_usable_gpu()


@pytest.mark.parametrize(("gpu_model", "init_error", "cause"), UNUSABLE_GPUS)
def test_unusable_requested_gpu_raises_and_names_the_wheel(mock_gpus, gpu_model, init_error, cause):
    mock_gpus(gpu_model, visible_devices="0", init_error=init_error)
    assert not gpus.has_usable_gpu()
    with pytest.raises(NovaError, match=rf"{cause}.*\+cu126"):
        load_encoder()


@pytest.mark.parametrize(("gpu_model", "init_error", "cause"), UNUSABLE_GPUS)
def test_unusable_unrequested_gpu_logs_a_warning(mock_gpus, caplog, gpu_model, init_error, cause):
    mock_gpus(gpu_model, init_error=init_error)
    assert load_encoder() == "cpu"
    assert cause in caplog.text


def test_gpus_of_other_jobs_log_no_warning(mock_gpus, caplog):
    mock_gpus(A100, init_error="No CUDA GPUs are available")
    assert (load_encoder(), caplog.text) == ("cpu", "")


def test_usable_gpus_are_acquired_in_order_of_free_memory(mock_gpus, monkeypatch):
    mock_gpus(V100, A100, L40)
    mock_nvml(monkeypatch, {"GPU-id0": 90_000, "GPU-id1": 500, "GPU-id2": 40_000})
    assert [load_encoder(), load_encoder()] == ["cuda:2", "cuda:1"]


def test_gpus_unknown_to_nvml_are_acquired_in_index_order(mock_gpus, monkeypatch):
    mock_gpus(A100, A100)
    mock_nvml(monkeypatch, {})
    assert [load_encoder(), load_encoder()] == ["cuda:0", "cuda:1"]


@pytest.mark.parametrize(
    "error",
    [torch.OutOfMemoryError("CUDA out of memory."), RuntimeError("CUDA error: out of memory")],
)
def test_out_of_memory_while_loading_names_the_device_and_model(mock_gpus, monkeypatch, error):
    def raise_error(*_):
        raise error

    mock_gpus(A100)
    monkeypatch.setattr(devices, "CudaEncoder", raise_error)
    with pytest.raises(NovaError, match=r"cuda:0 has too little free memory to load .*'large'"):
        load_encoder()


def test_device_is_selected_on_the_worker_thread(tiny_weights, monkeypatch):
    encoder = CudaEncoder(tiny_weights, "fp32", 2, torch.device("cpu"), 1)
    threads = set()

    def record_thread(device):
        threads.add(threading.current_thread())
        return nullcontext()

    monkeypatch.setattr(torch.cuda, "device", record_thread)
    encoder.submit([InputImage(frame) for frame in make_moving_frames(1, (32, 32))]).result()
    assert len(threads - {threading.current_thread()}) == 1
