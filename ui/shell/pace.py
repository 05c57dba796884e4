"""How long a whole run has left, from the pace of its models so far."""

from dataclasses import dataclass, replace

from robustlab.study import ModelStarted


@dataclass(frozen=True, slots=True)
class Pace:
    first_start: float
    start: float
    """Of the model in hand."""
    finished: int
    later: int

    def seconds_left(self, in_stage: float | None, now: float) -> float | None:
        """Until a model has finished, the one in hand stands for the others."""
        spent = now - self.start
        if self.finished:
            each = (self.start - self.first_start) / self.finished
            return max(in_stage or 0, each - spent) + self.later * each
        return None if in_stage is None else in_stage + self.later * (spent + in_stage)


def paced(pace: Pace | None, event: ModelStarted, now: float) -> Pace:
    if pace is None:
        return Pace(now, now, 0, event.later)
    return replace(pace, start=now, finished=pace.finished + 1, later=event.later)
