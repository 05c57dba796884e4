"""Running out of memory while training: smaller batches first, then the CPU."""

from collections.abc import Callable
from dataclasses import replace

from robustlab.models.device import Device
from robustlab.models.memory import is_out_of_memory
from robustlab.models.training.history import Schedule
from robustlab.progress import Notice, Progress

_SMALLEST_BATCH = 4


def until_it_fits[T](
    train: Callable[[Device, Schedule], T],
    name: str,
    device: Device,
    schedule_on: Callable[[Device], Schedule],
    progress: Progress,
) -> tuple[T, Device, Schedule]:
    """What `train` gave, and the device and schedule with which it had room.

    Each call of `train` must start afresh, and build there whatever holds weights.
    """
    schedule = schedule_on(device)
    while True:
        try:
            with device.in_use():
                return train(device, schedule), device, schedule
        except Exception as error:
            size = schedule.batch_size // 2
            if not is_out_of_memory(error) or (size < _SMALLEST_BATCH and not device.is_gpu):
                raise
        trouble = f"The {device.name} ran out of memory"
        if size >= _SMALLEST_BATCH:
            progress.emit(Notice(f"{trouble}; trying batches of {size}."))
            schedule = replace(schedule, batch_size=size)
        else:
            progress.emit(Notice(f"{trouble}; training '{name}' on the CPU instead."))
            device = Device("CPU", f"{trouble}.")
            schedule = schedule_on(device)
