"""The options, and what Paddle's exceptions mean."""

import warnings
from dataclasses import replace
from importlib import import_module

from opconform import Description, Unavailable
from opconform_frameworks import FrameworkBackend


class PaddleBackend(FrameworkBackend):
    package = "opconform_paddle"
    library = "paddle"
    distribution = "paddlepaddle"
    device_fault = (r"\(External\) (CUDA|CUDNN|CUBLAS)",)
    no_kernel = (r"\(NotFound\) (The kernel .*is not registered|There are no kernels)", r"\(Unimplemented\)")
    # Its bindings raise ValueError for these too.
    wrong_type = (r"must be (list of )?Tensor", r"data_type of input tensor", r"The type of data we are trying to")

    def __init__(self, device: str = "cpu") -> None:
        # Importing Paddle warns of a missing ccache.
        with warnings.catch_warnings(action="ignore"):
            super().__init__(device)
        self._paddle = import_module("paddle")
        # Its handler allocates, and so hangs when a kernel has corrupted the heap.
        self._paddle.disable_signal_handler()
        try:
            self._paddle.set_device(device)
            self._paddle.ones([1]).numpy()
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise Unavailable(f"paddle {self._paddle.__version__} cannot use device {device!r}: {cause}") from error

    def describe(self) -> Description:
        description = super().describe()
        if description.traits["device"] != "gpu":
            return description
        # cuDNN's convolutions use TF32 unless told not to.
        return replace(description, device=self._paddle.device.cuda.get_device_name(), reduced_precision="tf32")
