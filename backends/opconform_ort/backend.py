"""The backend: a call becomes a graph, the graph a session, and the session's outputs the answer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import resources
from typing import TypeVar

import onnx

from opconform import Backend, Call, Description, DeviceError, OutputInfo, Reproducer, Unsupported
from opconform_ort import errors, opsets, registry, schemas, translate
from opconform_ort.device import identify, runs_on_cpu
from opconform_ort.dtypes import Array
from opconform_ort.graph import Graph, Value
from opconform_ort.installation import onnxruntime
from opconform_ort.loader import Loader
from opconform_ort.options import parse
from opconform_ort.probe import Probe
from opconform_ort.program import Program
from opconform_ort.provider import short_name
from opconform_ort.reproducer import write_reproducer
from opconform_ort.selection import select
from opconform_ort.session import Feeds, Session

# Each worker holds a context and its tensors in the device's memory.
WORKERS_PER_DEVICE = 2

Made = TypeVar("Made")


class OrtBackend(Backend):
    """ONNX Runtime. Options: provider, library, device_id, workers, threads, optimize, tf32, and the provider's own."""

    def __init__(self, **options: object) -> None:
        self._options = parse(options)
        self._provider = select(self._options)
        self._probe = None if self._provider.is_cpu else Probe(self._provider)
        self._loader = Loader(self._provider, self._options)
        # With axes of any length, calls share sessions and it is the kernels that check shapes. Optimisers and
        # providers that compile a graph need the lengths.
        interprets = short_name(self._provider.name) in ("cpu", "cuda", "webgpu")
        self._static_shapes = self._options.optimize != "none" or not interprets

    def describe(self) -> Description:
        provider, options = self._provider, self._options
        device = identify(provider)
        versions = {"onnxruntime": onnxruntime().__version__, "onnx": onnx.__version__}
        if provider.plugin_device is not None:
            versions[provider.name] = provider.plugin_device.ep_metadata.get("version", "unknown")
        known = resources.files(__package__) / "known"
        return Description(
            versions=versions,
            device=f"{provider.name} on {device.name}",
            software_device=device.is_software,
            reduced_precision="tf32" if options.tf32 else None,
            max_workers=options.workers or (None if runs_on_cpu(provider) else WORKERS_PER_DEVICE),
            known_failures=sorted(str(file) for file in known.iterdir() if file.name.endswith(".yaml")),
            traits={
                "provider": short_name(provider.name),
                "device": "software" if device.is_software else "hardware",
                "optimize": options.optimize,
                "threads": str(options.threads),
            },
        )

    def forward(self, call: Call) -> Sequence[Array]:
        with self._crediting_only_the_provider(call):
            session, feeds = _with_forward_graph(call, self._load)
        return self._run(session, feeds)

    def backward(self, call: Call, cotangents: Sequence[Array | None], wrt: Sequence[int]) -> Sequence[Array]:
        return self._run(*self._load(*_backward_graph(call, cotangents, wrt)))

    def reproducer(self, call: Call, cotangents: Sequence[Array | None] | None, wrt: Sequence[int]) -> Reproducer:
        arguments = {"inputs": call.inputs, **({} if cotangents is None else {"cotangents": cotangents})}
        gradients = [OutputInfo("", call.inputs[place].dtype, call.inputs[place].shape) for place in wrt]

        def write(graph: Graph, values: Sequence[Value]) -> Reproducer:
            program, feeds = graph.finish(values, static_shapes=self._static_shapes)
            model, outputs = self._loader.model_of(program), gradients or call.outputs
            return write_reproducer(
                model, feeds, arguments, outputs, self._provider, self._options, is_seeded=program.is_seeded
            )

        return (
            _with_forward_graph(call, write) if cotangents is None else write(*_backward_graph(call, cotangents, wrt))
        )

    def _load(self, graph: Graph, outputs: Sequence[Value]) -> tuple[Session, Feeds]:
        call = graph.call
        program, feeds = graph.finish(outputs, static_shapes=self._static_shapes)
        try:
            session = self._loader.load(program)
        except TypeError:
            _blame_missing_definition(call, program)
            raise
        if not _is_own_node(call, program):
            call.note(f"composed graph: {', '.join(dict.fromkeys(node.op for node in program.nodes))}")
        for note in session.notes:
            call.note(note)
        return session, feeds

    def _run(self, session: Session, feeds: Feeds) -> list[Array]:
        try:
            return session.run(feeds)
        except Exception as error:
            if self._probe and not self._probe.still_runs():
                raise DeviceError(errors.message_of(error)) from None
            raise errors.translate(error, self._provider.name) from None

    @contextmanager
    def _crediting_only_the_provider(self, call: Call) -> Iterator[None]:
        """A device does not pass a rejection check on the strength of a refusal made before it saw the graph."""
        try:
            yield
        except (TypeError, ValueError) as refusal:
            if self._provider.is_cpu or _is_known_valid(call) or errors.is_from_kernel_setup(refusal):
                raise
            raise Unsupported(f"refused before any node reached {self._provider.name}: {refusal}") from None


def _with_forward_graph(call: Call, use: Callable[[Graph, Sequence[Value]], Made]) -> Made:
    """Use the operator's own node or, if there is none to use, the graph that is composed for it."""
    recipe = registry.find("forward", call.op)
    if recipe is None or recipe.fallback:
        graph = Graph(call)
        try:
            return use(graph, translate.forward_values(graph, translate.OWN_NODE))
        except Unsupported:
            if recipe is None:
                raise
    graph = Graph(call)
    return use(graph, translate.forward_values(graph, recipe))


def _backward_graph(call: Call, cotangents: Sequence[Array | None], wrt: Sequence[int]) -> tuple[Graph, list[Value]]:
    recipe = registry.find("backward", call.op)
    if recipe is None:
        raise Unsupported("ONNX Runtime has no gradients, and no backward graph is composed for this operator")
    graph = Graph(call)
    return graph, translate.backward_values(graph, recipe, cotangents, wrt)


def _is_known_valid(call: Call) -> bool:
    return any(output.shape is not None for output in call.outputs)


def _is_own_node(call: Call, program: Program) -> bool:
    return len(program.nodes) == 1 and schemas.fold(program.nodes[0].op) == schemas.fold(call.op)


def _blame_missing_definition(call: Call, program: Program) -> None:
    """An operator may have more dtypes than ONNX gives it. For those, the refusal means that there is no kernel."""
    node = program.nodes[0]
    if _is_known_valid(call) and _is_own_node(call, program) and (dtype := opsets.dtype_outside_standard(node)):
        raise Unsupported(f"ONNX does not define {node.op} on {dtype}") from None
