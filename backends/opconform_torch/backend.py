"""The options, and what PyTorch's exceptions mean."""

from dataclasses import replace
from importlib import import_module

from opconform import Description, Unavailable
from opconform_frameworks import FrameworkBackend


class TorchBackend(FrameworkBackend):
    package = "opconform_torch"
    library = distribution = "torch"
    device_fault = ("AcceleratorError", "CUDA error")
    no_kernel = (
        r"not implemented for '?\w+",
        r"derivative for \S+ is not implemented",
        "Promotion for uint16",
        "no autograd formula",
        # The row declined while it was being compiled, or Dynamo cannot make one graph of it.
        r"raised exception Unsupported\(.(?P<reason>.*).\)",
        "^(?P<reason>(Unsupported|UserError): .*)",
    )
    wrong_type = (r"(?i)dtype|scalar type|floating.point",)
    wrong_value = (r"^(Runtime|Index)Error: (?!.*INTERNAL ASSERT)",)

    def __init__(self, device: str = "cpu", compile: str = "false") -> None:
        if compile not in ("true", "false"):
            raise Unavailable(f"compile must be true or false, not {compile!r}.")
        super().__init__(device, compile=compile == "true")
        self._torch = import_module("torch")
        try:
            self._torch.ones(1, device=device).cpu()
        except Exception as error:
            cause = str(error).partition("\n")[0]
            raise Unavailable(f"torch {self._torch.__version__} cannot use device {device!r}: {cause}") from error

    def describe(self) -> Description:
        description = super().describe()
        if description.traits["device"] == "cpu":
            isa = self._torch.backends.cpu.get_cpu_capability().lower()
            return replace(description, traits={**description.traits, "isa": isa})
        if description.traits["device"] != "cuda":
            return description
        # cuDNN's convolutions use TF32 unless told not to.
        return replace(description, device=self._torch.cuda.get_device_name(self.device), reduced_precision="tf32")
