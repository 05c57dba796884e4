"""Keeps a bug in a method that Qt calls from taking the whole program down.

PySide leaves such an exception pending while Qt goes on, and crashes on the next method that must
return a value.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from inspect import isfunction
from typing import Any


def guarded[Class: type](cls: Class) -> Class:
    """An override that fails is reported like any uncaught error, and Qt's own method stands in."""
    for name in qt_overrides(cls):
        setattr(cls, name, _guard(vars(cls)[name], getattr(_qt_base(cls), name)))
    return cls


def qt_overrides(cls: type) -> list[str]:
    base = _qt_base(cls)
    return [
        name
        for name, member in vars(cls).items()
        if isfunction(member) and not name.startswith("_") and hasattr(base, name)
    ]


def _qt_base(cls: type) -> type:
    return next((base for base in cls.__mro__ if base.__module__.startswith("PySide6.")), object)


def _guard(method: Callable[..., Any], fallback: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(*arguments: Any) -> Any:
        try:
            return method(*arguments)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
        # Some are abstract in Qt.
        with suppress(NotImplementedError):
            return fallback(*arguments)
        return None

    return call
