"""The backend: a call becomes a graph, the graph a session, and the session's outputs the answer."""

from collections.abc import Sequence
from importlib import resources

import onnx

from opconform import Backend, Call, Description, Unsupported
from opconform_ort import errors, opsets, registry, schemas, translate
from opconform_ort.dtypes import Array
from opconform_ort.graph import Graph, Value
from opconform_ort.installation import onnxruntime
from opconform_ort.loader import Loader
from opconform_ort.options import parse
from opconform_ort.program import Program
from opconform_ort.provider import CPU, Provider, short_name


class OrtBackend(Backend):
    """ONNX Runtime. Options: provider, library, device_id, workers, threads, optimize, tf32, and the provider's own."""

    def __init__(self, **options: object) -> None:
        self._options = parse(options)
        self._provider = Provider(CPU)
        self._loader = Loader(self._provider, self._options)
        # With axes of any length, calls share sessions and it is the kernels that check shapes. Optimisers and
        # providers that compile a graph need the lengths.
        interprets = short_name(self._provider.name) in ("cpu", "cuda", "webgpu")
        self._static_shapes = self._options.optimize != "none" or not interprets

    def describe(self) -> Description:
        known = resources.files(__package__) / "known"
        return Description(
            versions={"onnxruntime": onnxruntime().__version__, "onnx": onnx.__version__},
            known_failures=sorted(str(file) for file in known.iterdir() if file.name.endswith(".yaml")),
            traits={"provider": "cpu", "optimize": self._options.optimize, "threads": str(self._options.threads)},
        )

    def forward(self, call: Call) -> Sequence[Array]:
        recipe = registry.find("forward", call.op)
        if recipe is None or recipe.fallback:
            graph = Graph(call)
            try:
                return self._run(graph, translate.forward_values(graph, translate.OWN_NODE))
            except Unsupported:
                if recipe is None:
                    raise
        graph = Graph(call)
        return self._run(graph, translate.forward_values(graph, recipe))

    def backward(self, call: Call, cotangents: Sequence[Array | None], wrt: Sequence[int]) -> Sequence[Array]:
        recipe = registry.find("backward", call.op)
        if recipe is None:
            raise Unsupported("ONNX Runtime has no gradients, and no backward graph is composed for this operator")
        graph = Graph(call)
        return self._run(graph, translate.backward_values(graph, recipe, cotangents, wrt))

    def _run(self, graph: Graph, outputs: Sequence[Value]) -> list[Array]:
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
        try:
            return session.run(feeds)
        except Exception as error:
            raise errors.translate(error, self._provider.name) from None


def _is_own_node(call: Call, program: Program) -> bool:
    return len(program.nodes) == 1 and schemas.fold(program.nodes[0].op) == schemas.fold(call.op)


def _blame_missing_definition(call: Call, program: Program) -> None:
    """An operator may have more dtypes than ONNX gives it. For those, the refusal means that there is no kernel."""
    is_valid = any(output.shape is not None for output in call.outputs)
    if is_valid and _is_own_node(call, program) and (dtype := opsets.dtype_outside_standard(program.nodes[0])):
        raise Unsupported(f"ONNX does not define {program.nodes[0].op} on {dtype}") from None
