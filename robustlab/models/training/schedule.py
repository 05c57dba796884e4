"""How long and how fast a network trains, chosen from the effort, the data and the recipe."""

from math import ceil

from robustlab.models.device import Device
from robustlab.models.training.history import Schedule
from robustlab.models.training.job import TrainingJob

_PLAIN = Schedule(epochs=15, batch_size=16, learning_rate=1e-4)

# Epochs for a set of the reference size: clean, corrupted, widely rotated, and both. Smaller sets
# get more epochs, though still less time.
_REFERENCE_IMAGES = 60_000
_SIZE_EXPONENT = 0.36
_EPOCHS = {"quick": (1, 2, 2, 2), "standard": (3, 6, 8, 15), "thorough": (8, 14, 21, 28)}
# The narrow network bears a higher rate, and needs less time for all but rotation.
_NARROW_EPOCHS = {**_EPOCHS, "standard": (2, 3.5, 9, 15)}
_PEAK_RATE, _NARROW_PEAK_RATE = 1e-2, 2e-2
_WARM_UP = 0.05
_SMALLEST_BATCH, _LARGEST_NARROW_BATCH = 32, 96
_NARROW_STEPS_PER_EPOCH = 12
_WANTED_STEPS = 200
# With fewer, batch normalisation has not yet forgotten its start.
_FEWEST_STEPS = 60


def choose_schedule(job: TrainingJob, device: Device, *, is_narrow: bool = False) -> Schedule:
    """What the study spells out, and the method's own choice for the rest."""
    training, count = job.training, len(job.train)
    chosen = _PLAIN
    if training.method == "fast":
        smallness = (_REFERENCE_IMAGES / count) ** _SIZE_EXPONENT
        fewest = ceil(_FEWEST_STEPS / max(1, count // _SMALLEST_BATCH))
        usual = (_NARROW_EPOCHS if is_narrow else _EPOCHS)[training.effort][_difficulty(job)]
        epochs = max(fewest, round(usual * smallness))
        seen = (training.epochs or epochs) * count
        if is_narrow:
            chosen = Schedule(epochs, _narrow_batch_size(seen, count), _NARROW_PEAK_RATE)
        else:
            chosen = Schedule(epochs, _batch_size(seen, device), _PEAK_RATE)
    return Schedule(
        training.epochs or chosen.epochs,
        min(count, training.batch_size or chosen.batch_size),
        training.learning_rate or chosen.learning_rate,
    )


def _batch_size(images_seen: int, device: Device) -> int:
    """The largest that the device gains from, as long as enough steps remain to learn in."""
    size = 1024 if device.is_gpu else 256
    while size > _SMALLEST_BATCH and images_seen < size * _WANTED_STEPS:
        size //= 2
    return size


def _narrow_batch_size(images_seen: int, count: int) -> int:
    """As a rule one size for all of a study's models, since each size costs a second to trace."""
    size = min(count // _NARROW_STEPS_PER_EPOCH, images_seen // _FEWEST_STEPS)
    return max(_SMALLEST_BATCH, min(size, _LARGEST_NARROW_BATCH))


def _difficulty(job: TrainingJob) -> int:
    """A column of `_EPOCHS`. Corruption adds to what there is to learn, and rotation the most."""
    recipe, shape = job.recipe, job.task.spec.corrupted_shape
    steps = [
        step for each in recipe.trained_on for condition in each.one_of for step in condition.steps
    ]
    spans = [step.span(shape) for step in steps if step.name == "rotate"]
    rotations = sum(high - low > 90 for low, high in spans)
    return 2 * (rotations > 0) + (len(steps) > rotations)


def rate_factor(fraction: float) -> float:
    """The peak learning rate's factor at this fraction of the training: up fast, then down."""
    return min(fraction / _WARM_UP, (1 - fraction) / (1 - _WARM_UP))
