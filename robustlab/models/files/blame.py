"""Failures of a model from elsewhere, reported as its own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from robustlab.errors import Cancelled, RobustLabError
from robustlab.models.files.signature import Unusable
from robustlab.models.memory import is_out_of_memory


@contextmanager
def blamed(name: str, worded: Callable[[BaseException], str]) -> Iterator[None]:
    """`worded` gives what follows the name, for an error that we did not foresee."""
    try:
        yield
    except RobustLabError, Cancelled, MemoryError:
        raise
    except Unusable as error:
        raise RobustLabError(f"{name} {error}.") from error
    except (Exception, SystemExit) as error:
        if is_out_of_memory(error):
            raise MemoryError from error
        raise RobustLabError(f"{name} {worded(error)}") from error
