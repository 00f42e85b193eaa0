"""Whether the installed torch suits this machine, and the command that installs what does."""

import importlib
import subprocess
from importlib.metadata import version

_PYTORCH_INDEX = "https://download.pytorch.org/whl"


def nvidia_gpus() -> list[str]:
    """The GPUs that the driver knows of, whatever torch can use."""
    command = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    try:
        listed = subprocess.run(command, capture_output=True, text=True, check=True, timeout=20)
    except (OSError, subprocess.SubprocessError):
        return []
    return listed.stdout.strip().splitlines()


def gpu_remedy() -> str:
    """For a machine whose GPU torch cannot use."""
    import torch

    if torch.version.cuda:
        return f"Update the NVIDIA driver to one for CUDA {torch.version.cuda}."
    release = version("torch").partition("+")[0]
    return (
        "This torch is built for the CPU. On Linux, run: "
        f"pip uninstall -y torch torchvision && pip install torch=={release} torchvision"
    )


def torchvision_fault() -> Exception | None:
    """Why torchvision cannot be imported: it is missing, or was built for another torch."""
    try:
        importlib.import_module("torchvision")
    except Exception as error:
        return error
    return None


def torchvision_remedy() -> str:
    torch = version("torch")
    build = torch.partition("+")[2]
    index = f" --index-url {_PYTORCH_INDEX}/{build}" if build else ""
    return f"Run: pip uninstall -y torchvision && pip install torch=={torch} torchvision{index}"
