"""How long and how fast a network trains, chosen from the effort, the data and the recipe."""

from math import cos, pi

from robustlab.models.history import Schedule
from robustlab.models.lesson import Lesson

_PLAIN = Schedule(epochs=15, batch_size=16, learning_rate=1e-4)

# Epochs for a set of the reference size with no corruption. Smaller sets get more epochs,
# though still less time.
_REFERENCE_IMAGES = 60_000
_SIZE_EXPONENT = 0.36
_EPOCHS = {"quick": 1, "standard": 4, "thorough": 12}
_PEAK_RATES = {"quick": 1e-2, "standard": 6e-3, "thorough": 6e-3}
_WARM_UP = 0.15


def choose_schedule(lesson: Lesson) -> Schedule:
    """What the study spells out, and the method's own choice for the rest."""
    training, count = lesson.training, len(lesson.train)
    chosen = _PLAIN
    if training.method == "fast":
        smallness = (_REFERENCE_IMAGES / count) ** _SIZE_EXPONENT
        epochs = _EPOCHS[training.effort] * _difficulty(lesson) * smallness
        batch_size = 128 if count >= 20_000 else 64 if count >= 1000 else 32
        chosen = Schedule(max(1, round(epochs)), batch_size, _PEAK_RATES[training.effort])
    return Schedule(
        training.epochs or chosen.epochs,
        min(count, training.batch_size or chosen.batch_size),
        training.learning_rate or chosen.learning_rate,
    )


def _difficulty(lesson: Lesson) -> float:
    """Corruption multiplies what there is to learn, and turning does so the most."""
    recipe = lesson.recipe
    steps = {
        step for each in recipe.augment for condition in each.one_of for step in condition.steps
    }
    spans = [step.span(lesson.task.framing.shape) for step in steps if step.name == "rotate"]
    if recipe.reads_angle or any(high - low > 90 for low, high in spans):
        return 3
    return 1.75 if steps else 1


def rate_factor(share: float) -> float:
    """The share of the peak learning rate at this share of the training: up, then a cosine down."""
    if share < _WARM_UP:
        return share / _WARM_UP
    return (1 + cos(pi * (share - _WARM_UP) / (1 - _WARM_UP))) / 2
