"""Loads programs into the runtime: chooses the opset, looks at what became of the nodes, and keeps recent sessions."""

import os
import tempfile
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnx

from opconform import Unsupported
from opconform_ort import errors, opsets, schemas
from opconform_ort.installation import newest_opset, onnxruntime
from opconform_ort.options import Options
from opconform_ort.program import Program, node_name, serialise
from opconform_ort.provider import Provider
from opconform_ort.session import Session

# Each holds a pool of sleeping threads. Cases come grouped by operator, so a few are enough.
KEPT_SESSIONS = 48

LEVEL_NAMES = {
    "none": "ORT_DISABLE_ALL",
    "basic": "ORT_ENABLE_BASIC",
    "extended": "ORT_ENABLE_EXTENDED",
    "all": "ORT_ENABLE_ALL",
}
_FATAL_ONLY = 4


class Loader:
    def __init__(self, provider: Provider, options: Options) -> None:
        self._provider = provider
        self._options = options
        self._recent: OrderedDict[Program, Session | str] = OrderedDict()  # or why there is none
        self._latest_opset = 0

    def load(self, program: Program) -> Session:
        found = self._recent.pop(program, None)
        if found is None:
            try:
                found = self._load_at_best_opset(program)
            except Unsupported as error:
                found = str(error)
        # A seeded node gives other numbers on its second run.
        if isinstance(found, str) or not program.is_seeded:
            self._recent[program] = found
            if len(self._recent) > KEPT_SESSIONS:
                self._recent.popitem(last=False)
        if isinstance(found, str):
            raise Unsupported(found)
        return found

    def model_of(self, program: Program) -> bytes:
        """The model that `load` would run or, if the runtime refuses to load it, the one that it refuses."""
        try:
            return serialise(program, self.load(program).opset)
        except Unsupported:
            raise
        except Exception:
            return serialise(program, self._latest_opset)

    def _load_at_best_opset(self, program: Program) -> Session:
        """At the newest opset with a kernel for every node or, failing that, the newest that runs at all."""
        candidates = opsets.candidates(program, newest_opset())
        expanded: list[Session] = []
        missing: list[Unsupported] = []
        for opset in candidates:
            try:
                session = self._load_at(program, opset, is_newest=opset == candidates[0])
            except Unsupported as error:
                missing.append(error)
                continue
            if not session.is_expanded:
                return session
            expanded.append(session)
        if expanded:
            return expanded[0]
        raise missing[0]

    def _load_at(self, program: Program, opset: int, *, is_newest: bool) -> Session:
        model, self._latest_opset = serialise(program, opset), opset
        try:
            loaded, placed = self._open(model)
        except Exception as error:
            raise errors.translate(error, self._provider.name) from None
        if placed is not None and not placed and not self._provider.is_cpu:
            raise Unsupported(f"the runtime optimised every node away, so {self._provider.name} ran none")
        notes = [] if is_newest else [f"ran at opset {opset}, the newest with a kernel"]
        expanded = _expanded_ops(program, placed) if placed else []
        if expanded:
            verb = "expanded" if self._options.optimize == "none" else "expanded or fused"
            notes.append(f"the runtime {verb} {', '.join(expanded)} into other nodes")
        if any(name.startswith("InsertedPrecisionFreeCast") for name, _ in placed or ()):
            notes.append("the runtime inserted casts, and computed in float32")
        return Session(loaded, notes, opset=opset, is_expanded=bool(expanded))

    def _open(self, model: bytes) -> tuple[Any, Sequence[tuple[str, str]] | None]:
        """A session, and the name and operator of each node that it will run, where the runtime tells."""
        settings = self._settings()
        if hasattr(onnxruntime().InferenceSession, "get_provider_graph_assignment_info") and not self._provider.is_cpu:
            settings.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
            loaded = self._provider.open(model, settings)
            parts = loaded.get_provider_graph_assignment_info()
            return loaded, [(node.name, node.op_type) for part in parts for node in part.get_nodes()]
        if not self._provider.is_cpu:
            return self._provider.open(model, settings), None
        # Casts are inserted after nodes are assigned, so only the saved graph and the slower profiler show them.
        with _scratch_file() as path:
            settings.optimized_model_filepath = str(path)
            loaded = self._provider.open(model, settings)
            saved = onnx.ModelProto.FromString(path.read_bytes())
        return loaded, [(node.name, node.op_type) for node in saved.graph.node]

    def _settings(self) -> Any:
        runtime = onnxruntime()
        settings = runtime.SessionOptions()
        settings.graph_optimization_level = getattr(runtime.GraphOptimizationLevel, LEVEL_NAMES[self._options.optimize])
        settings.intra_op_num_threads = self._options.threads
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        settings.enable_cpu_mem_arena = False  # a kept session would hold on to its largest tensors
        settings.log_severity_level = _FATAL_ONLY  # errors arrive as exceptions
        return settings


def _expanded_ops(program: Program, placed: Sequence[tuple[str, str]]) -> list[str]:
    """The operators that ONNX also defines as functions, and that the runtime did not keep as nodes."""
    names, ops = {name for name, _ in placed}, {op for _, op in placed}
    gone = (node.op for node in program.nodes if node_name(node) not in names and node.op not in ops)
    return [op for op in dict.fromkeys(gone) if any(schema.is_function for schema in schemas.versions(op))]


@contextmanager
def _scratch_file() -> Iterator[Path]:
    if hasattr(os, "memfd_create") and Path("/proc/self/fd").is_dir():
        # Faster than a file on disk, and a crash leaves nothing behind.
        descriptor = os.memfd_create("model")
        try:
            yield Path(f"/proc/self/fd/{descriptor}")
        finally:
            os.close(descriptor)
    else:
        with tempfile.TemporaryDirectory(prefix="opconform-") as directory:
            yield Path(directory, "model.onnx")
