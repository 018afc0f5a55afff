"""A case with its data drawn. What the reference says of it is worked out once, for all backends."""

import inspect
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

from opconform.bounds import Precision
from opconform.core.backend import Call, output_info
from opconform.core.case import Case, Layout
from opconform.core.dtypes import Array, numpy_dtype
from opconform.core.errors import Location, Problem, SpecError, describe_error
from opconform.core.exchange import Request
from opconform.ops.evaluate import quietly, reference_arguments
from opconform.ops.registry import get_operator
from opconform.spec.draw import draw_inputs, draw_other_inputs
from opconform.spec.resolve import default_input_dtype, setting_of

Answer = TypeVar("Answer")
# Takes one block from an input or a cotangent.
Cut: TypeAlias = Callable[[Array], Array]

# Above this, a second call would double the cost of a slow case, and smaller cases show the same faults.
_MOST_ELEMENTS_TO_REPEAT = 2**20


def whole(array: Array) -> Array:
    return array


class Refusal(SpecError):
    """The reference does not accept the case. It is `deliberate` if it raised what a backend could refuse with."""

    def __init__(self, case: Case, error: Exception) -> None:
        self.error_type = "TypeError" if isinstance(error, TypeError) else "ValueError"
        self.deliberate = isinstance(error, TypeError | ValueError)
        if self.deliberate:
            self.cause = str(error)
        else:
            self.cause = describe_error(error, within=inspect.getsourcefile(get_operator(case.op).reference))
        self.statement = f"the reference {'refuses' if self.deliberate else 'fails on'} {case.id}: {self.cause}"
        super().__init__([Problem(case.origin or Location(case.id), self.statement)])

    def __reduce__(self) -> tuple[Any, ...]:
        return SpecError, (self.problems,)


class Trial:
    def __init__(self, case: Case, seed: int, inputs: list[Any] | None = None) -> None:
        self.case = case
        self.seed = seed
        self.is_first = inputs is None
        self.operator = get_operator(case.op)
        self.setting = setting_of(case)
        self.names = [spec.name if spec else "" for spec in case.inputs]
        self.outputs = {name: it for name, it in self.operator.outputs_for(case.attrs).items() if name in case.outputs}
        self.output_dtypes = [self.operator.output_dtype(output, self.setting) for output in self.outputs.values()]
        self._answers: dict[tuple[Hashable, ...], Any] = {}
        if inputs is not None:
            self.inputs = inputs

    @cached_property
    def inputs(self) -> list[Any]:
        return draw_inputs(self.case, self.seed)

    @cached_property
    def second(self) -> "Trial | None":
        """The same shapes with other data, to show an answer that depends on an earlier call."""
        if self.case.elements > _MOST_ELEMENTS_TO_REPEAT:
            return None
        inputs = draw_other_inputs(self.case, self.seed, self.inputs)
        return None if inputs is None else Trial(self.case, self.seed, inputs)

    @property
    def layout(self) -> Layout:
        """That of the first input that is not contiguous, if there is one."""
        return next((spec.layout for spec in self.case.present_inputs if spec.layout != "contiguous"), "contiguous")

    def precision(self, reduced: str | None) -> Precision:
        return Precision.of([*self.setting.dtypes.values(), *self.output_dtypes], reduced)

    def arguments(self, cut: Cut = whole) -> list[Any]:
        """The inputs, or one block of them, as the reference takes them."""
        return reference_arguments(self.operator, self.names, [None if x is None else cut(x) for x in self.inputs])

    def once(self, work: Callable[..., Answer], *arguments: Hashable) -> Answer:
        """`work(self, *arguments)`, which calls the reference, remembered. Raises Refusal."""
        key = (work, *arguments)
        if key not in self._answers:
            if self.is_first and not self._answers:
                self.validate()
            try:
                with quietly():
                    self._answers[key] = work(self, *arguments)
            except (Refusal, MemoryError):
                raise
            except Exception as error:
                raise Refusal(self.case, error) from error
        answer: Answer = self._answers[key]
        return answer

    def forget(self, *works: Callable[..., Any]) -> None:
        self._answers = {key: answer for key, answer in self._answers.items() if key[0] not in works}

    def validate(self) -> None:
        """Raises Refusal for what can be told without any data."""
        try:
            self._check_types()
            if self.operator.validate:
                self.operator.validate(self.setting)
        except Exception as error:
            raise Refusal(self.case, error) from error

    def _check_types(self) -> None:
        case, operator = self.case, self.operator
        if case.dtype not in operator.dtypes:
            raise TypeError(f"{operator.name} is not defined on {case.dtype}")
        for spec in case.present_inputs:
            if spec.source.kind == "python":
                raise TypeError(f'"{spec.name}" is no tensor')
            allowed = (
                default_input_dtype(operator, spec.name, case.dtype, case.attrs),
                *operator.input(spec.name).dtypes,
            )
            if spec.dtype not in allowed:
                raise TypeError(f'"{spec.name}" is {spec.dtype}, but must be {" or ".join(dict.fromkeys(allowed))}')

    def request(
        self,
        shapes: Sequence[tuple[int, ...] | None],
        cotangents: Sequence[Array | None] | None = None,
        wrt: Sequence[int] = (),
        **attrs: Any,
    ) -> Request:
        """A call for outputs of these shapes. `attrs` replace the case's."""
        outputs = [
            output_info(name, dtype, None if output.data_dependent_shape else shape)
            for (name, output), dtype, shape in zip(self.outputs.items(), self.output_dtypes, shapes, strict=True)
        ]
        call = Call(self.case.op, self.inputs, {**self.case.attrs, **attrs}, numpy_dtype(self.case.dtype), outputs)
        if cotangents is not None and not self.is_first:
            # Autograd lays out a cotangent as it pleases, and a kernel may look at its inputs' strides alone.
            return Request(call, ["contiguous"] * len(self.inputs), cotangents, wrt, cotangent_layout=self.layout)
        return Request(call, [spec.layout if spec else "contiguous" for spec in self.case.inputs], cotangents, wrt)
