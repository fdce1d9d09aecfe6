"""Tells the user which devices train, and whether a GPU is going unused."""

import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import tensorflow as tf

from keras_nli.console import notice

_PCI_DEVICES = Path("/sys/bus/pci/devices")
_NVIDIA, _DISPLAY_CONTROLLER = "0x10de", "0x03"


def announce_devices(local_replicas: int, replicas: int) -> None:
    """Name this process's devices, which run `local_replicas` of the job's `replicas`."""
    gpus = tf.config.get_visible_devices("GPU")
    if gpus:
        details = map(tf.config.experimental.get_device_details, gpus[:local_replicas])
        names = Counter(each.get("device_name", "GPU") for each in details)
        devices = ", ".join(f"{count} × {name}" for name, count in names.items())
    else:
        devices = "the CPU"
    share = f", for {local_replicas} of {replicas} replicas" if replicas > 1 else ""
    notice(f"Using {devices}{share}.")
    if problem := _why_the_gpu_is_unusable():
        notice(f"This machine has an NVIDIA GPU that TensorFlow cannot use. {problem}")


def _why_the_gpu_is_unusable() -> str | None:
    hidden_on_purpose = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if hidden_on_purpose or tf.config.list_physical_devices("GPU"):
        return None
    if _driver_lists_a_gpu():
        return (
            'For CUDA\'s libraries, run pip install ".[gpu]" in a clone of keras-nli. '
            "TF_CPP_MIN_LOG_LEVEL=0 shows TensorFlow's own reason."
        )
    if any(map(_is_nvidia_gpu, _PCI_DEVICES.glob("*"))):
        return (
            "`nvidia-smi` does not list it: install NVIDIA's driver or, in a container, "
            "pass the GPU in."
        )
    return None


def _driver_lists_a_gpu() -> bool:
    """Whether `nvidia-smi` lists a GPU. Under WSL2, the PCI bus does not show one."""
    if not (program := shutil.which("nvidia-smi")):
        return False
    try:
        listing = subprocess.run([program, "-L"], capture_output=True, timeout=10, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return listing.stdout.startswith(b"GPU ")


def _is_nvidia_gpu(device: Path) -> bool:
    try:
        vendor, kind = ((device / name).read_text("ascii") for name in ("vendor", "class"))
    except OSError:
        return False
    return vendor.startswith(_NVIDIA) and kind.startswith(_DISPLAY_CONTROLLER)
