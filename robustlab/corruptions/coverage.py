"""Whether a recipe met a condition in training."""

from collections.abc import Sequence

from robustlab.corruptions.augmentation import Augmentation
from robustlab.corruptions.condition import Condition
from robustlab.corruptions.step import Step
from robustlab.images import Shape

Span = tuple[float, float]


def covers(augmentations: Sequence[Augmentation], condition: Condition, shape: Shape) -> bool:
    """Whether every step of the condition lies within the levels that were trained on.

    Unchanged images count as seen unless training corrupted every image, every time.
    """
    steps = [step for step in condition.steps if not _within(step, _neutral(step), shape)]
    if not steps:
        return all(_can_leave_clean(augmentation, shape) for augmentation in augmentations)
    trained = [
        step
        for augmentation in augmentations
        if augmentation.probability > 0
        for option in augmentation.one_of
        for step in option.steps
    ]
    return all(_was_trained(step, trained, shape) for step in steps)


def _was_trained(step: Step, trained: list[Step], shape: Shape) -> bool:
    spans = [_outcomes(other, shape) for other in trained if other.name == step.name]
    return _within(step, spans + _neutral(step), shape)


def _can_leave_clean(augmentation: Augmentation, shape: Shape) -> bool:
    return augmentation.probability < 1 or any(
        all(_contains([_outcomes(step, shape)], _neutral(step)[0], step) for step in option.steps)
        for option in augmentation.one_of
    )


def _neutral(step: Step) -> list[Span]:
    return [(step.corruption.neutral, step.corruption.neutral)]


def _outcomes(step: Step, shape: Shape) -> Span:
    """The levels that single images end up with: a flip is 0 or 1, whatever the share."""
    low, high = step.span(shape)
    return (low, high) if step.corruption.graded else (float(low == 1), float(high > 0))


def _within(step: Step, spans: list[Span], shape: Shape) -> bool:
    if step.corruption.graded:
        return _contains(spans, step.span(shape), step)
    return all(_contains(spans, (outcome, outcome), step) for outcome in _outcomes(step, shape))


def _contains(spans: list[Span], wanted: Span, step: Step) -> bool:
    """Whether the spans together leave no gap in the wanted one."""
    if period := step.corruption.period:
        turns = [turn * period for turn in range(-2, 3)]
        spans = [(low + turn, high + turn) for low, high in spans for turn in turns]
    reached, end = wanted
    for low, high in sorted(spans):
        if low <= reached <= high:
            if end <= high:
                return True
            reached = high
    return False
