"""The library's errors and warnings, in Python's terms."""

import warnings
from collections.abc import Iterable

from . import _core

#: Options that scikit-learn has its own name for, or whose name is a keyword.
PYTHON_NAMES = {"seed": "random_state", "threads": "n_jobs", "from": "candidates", "for": "column"}

#: Options that are no parameter, as the estimator or the types in X take their place, and the remedy in their stead.
_OWN_REMEDIES = {
    "task": "Use EvinetClassifier.",
    "missing": "Correct the cell, or make it None to mark it missing.",
    "decimal": "Give the column as numbers.",
    "date_order": "Give the column as dates.",
}


class EvinetWarning(UserWarning):
    """Something in the data or the run that deserves a look, such as an outlier or an unknown category."""


def as_parameter(option: str) -> str:
    return "the task of" if option == "task" else f"`{PYTHON_NAMES.get(option, option)}`"


def make_error(cause: str, remedy: str = "", *, place: str = "", option: str | None = None) -> _core.InputError:
    error = _core.InputError(" ".join(filter(None, [place and f"{place}:", cause, remedy])))
    error.place, error.cause, error.remedy, error.option = place, cause, remedy, option
    return error


def input_error(place: str, cause: _core.Phrase, remedy: _core.Phrase, option: str) -> _core.InputError:
    """What the binding raises for the library's InputError."""
    if option not in _OWN_REMEDIES:
        advice = remedy.text(as_parameter)
        return make_error(
            cause.text(as_parameter), advice, place=place, option=PYTHON_NAMES.get(option, option) or None
        )
    advice = _OWN_REMEDIES[option]
    if others := [as_parameter(name) for name in remedy.options() if name != option]:
        advice += f" Or pass the column to {' or '.join(others)}."
    return make_error(cause.text(as_parameter), advice, place=place)


def warn(messages: Iterable[str], stacklevel: int) -> None:
    for message in messages:
        warnings.warn(message, EvinetWarning, stacklevel=stacklevel + 1)
