"""Whether a recipe met a condition in training."""

from collections.abc import Sequence
from itertools import product

from robustlab.corruptions.augmentation import Augmentation
from robustlab.corruptions.condition import Condition
from robustlab.corruptions.step import Step
from robustlab.images import Shape

Span = tuple[float, float]

FLIPS = ("flip-horizontal", "flip-vertical")


def covers(augmentations: Sequence[Augmentation], condition: Condition, shape: Shape) -> bool:
    """Whether every step of the condition lies within the levels that were trained on.

    Unchanged images count as seen unless training corrupted every image, every time.
    """
    steps = [step for step in condition.steps if not _within(step, _neutral(step), shape)]
    if not steps:
        return all(_can_leave_clean(augmentation, shape) for augmentation in augmentations)
    return all(
        _within(step, trained_levels(augmentations, step.name, shape) + _neutral(step), shape)
        for step in steps
    )


def trained_levels(augmentations: Sequence[Augmentation], name: str, shape: Shape) -> list[Span]:
    """The spans of one corruption's levels that training images met.

    A horizontal and a vertical flip of one image rotate it by 180°, and so add the opposite angles.
    """
    spans = [
        _outcomes(step, shape)
        for _, option in _options(augmentations)
        for step in option.steps
        if step.name == name
    ]
    if name == "rotate" and _can_flip_twice(augmentations, shape):
        spans += [(low + 180, high + 180) for low, high in spans or [(0, 0)]]
    return spans


def _options(augmentations: Sequence[Augmentation]) -> list[tuple[int, Condition]]:
    """Each with its augmentation's position. An image gets at most one for each position."""
    return [
        (position, option)
        for position, augmentation in enumerate(augmentations)
        if augmentation.probability > 0
        for option in augmentation.one_of
    ]


def _can_flip_twice(augmentations: Sequence[Augmentation], shape: Shape) -> bool:
    flipping = (
        [
            (position, option)
            for position, option in _options(augmentations)
            if any(step.name == flip and step.span(shape)[1] for step in option.steps)
        ]
        for flip in FLIPS
    )
    return any(first == second or first[0] != second[0] for first, second in product(*flipping))


def _can_leave_clean(augmentation: Augmentation, shape: Shape) -> bool:
    return augmentation.probability < 1 or any(
        all(_contains([_outcomes(step, shape)], _neutral(step)[0], step) for step in option.steps)
        for option in augmentation.one_of
    )


def _neutral(step: Step) -> list[Span]:
    return [(step.corruption.neutral, step.corruption.neutral)]


def _outcomes(step: Step, shape: Shape) -> Span:
    """The levels that single images end up with: a flip is 0 or 1, whatever the fraction."""
    low, high = step.span(shape)
    return (low, high) if step.corruption.graded else (float(low == 1), float(high > 0))


def _within(step: Step, spans: list[Span], shape: Shape) -> bool:
    if step.corruption.graded:
        return _contains(spans, step.span(shape), step)
    return all(_contains(spans, (outcome, outcome), step) for outcome in _outcomes(step, shape))


def _contains(spans: list[Span], wanted: Span, step: Step) -> bool:
    """Whether the spans together leave no gap in the wanted one."""
    if period := step.corruption.period:
        shifts = [shift * period for shift in range(-3, 4)]
        spans = [(low + shift, high + shift) for low, high in spans for shift in shifts]
    reached, end = wanted
    for low, high in sorted(spans):
        if low <= reached <= high:
            if end <= high:
                return True
            reached = high
    return False
