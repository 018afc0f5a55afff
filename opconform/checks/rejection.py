"""The rejection check: the backend itself must refuse invalid input, with the right exception."""

from opconform.checks.trial import Trial
from opconform.checks.verdict import Verdict, unless_returned
from opconform.core.exchange import Callee
from opconform.core.result import Evidence


def check_rejection(trial: Trial, callee: Callee) -> Verdict:
    wanted = trial.case.raises
    reply = callee.invoke(trial.request([None] * len(trial.outputs)))
    if reply.outcome == "raised" and wanted in reply.raised:
        verdict = Verdict("pass", reply.message)
    elif reply.outcome == "raised":
        verdict = Verdict(
            "fail", f"expected {wanted}, but it raised {reply.message}", Evidence(kind="accepted", log=reply.log)
        )
    else:
        ended = None if reply.outcome == "malformed" else unless_returned(reply)
        verdict = ended or Verdict("fail", f"accepted invalid input; expected {wanted}", Evidence(kind="accepted"))
    verdict.notes = tuple(reply.notes)
    return verdict
