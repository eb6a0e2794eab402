"""What `c.Grading` sets, in nbgrader_config.py or on nbgrader's command line."""

import functools
import os
from dataclasses import dataclass, fields
from typing import Any

from traitlets import Bool, Float, Int, TraitError, Unicode
from traitlets.config import Config, Configurable

from .engine.model import Limits
from .errors import CourseError


@dataclass(frozen=True)
class Settings:
    """All that is not one of the engine's limits."""

    jobs: int = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allow_unconfined: bool = False
    timezone: str = ""


# For each type of value: the trait that reads it, and how an error describes it.
_KINDS: dict[type, tuple[Any, str]] = {
    bool: (Bool, "True or False"),
    int: (functools.partial(Int, min=1), "a whole number above 0"),
    float: (functools.partial(Float, min=0), "a number that is not negative"),
    str: (Unicode, "text in quotes"),
}
_DEFAULTS = {field.name: field.default for field in (*fields(Limits), *fields(Settings))}
_TRAITS = {name: _KINDS[type(default)][0](default).tag(config=True) for name, default in _DEFAULTS.items()}
Grading = type("Grading", (Configurable,), _TRAITS)


def read_settings(config: Config) -> tuple[Limits, Settings]:
    grading = Grading()
    # One at a time, so that an error can name its setting. Of a misspelt one, traitlets would only warn.
    for name, value in config.Grading.items():
        if name not in _DEFAULTS:
            raise CourseError(f"c.Grading.{name} is not a setting; docs/grading.md lists them.")
        try:
            grading.update_config(Config({"Grading": {name: value}}))
        except (TraitError, ValueError):
            _, wanted = _KINDS[type(_DEFAULTS[name])]
            raise CourseError(f"c.Grading.{name} must be {wanted}; correct it where it is set.") from None

    def values(kind: Any) -> dict[str, Any]:
        return {field.name: getattr(grading, field.name) for field in fields(kind)}

    return Limits(**values(Limits)), Settings(**values(Settings))
