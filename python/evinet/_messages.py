"""The library's errors and warnings, in Python's terms."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from . import _core

#: Options that scikit-learn has its own name for.
PYTHON_NAMES = {"seed": "random_state", "threads": "n_jobs"}

_PARAMETERS = {option.flag: PYTHON_NAMES.get(option.name, option.name) for option in _core.option_table()}
_PARAMETERS["--level"] = "level"
#: For advice on flags that have no parameter.
_OWN_ADVICE = {
    ", name such cells with --missing,": ",",
    ", empty it to mark it missing, or name such cells with --missing.": ", or make it None to mark it missing.",
    "so --task regression cannot fit it. Drop that option.": "so a regressor cannot fit it. Use EvinetClassifier.",
}


class EvinetWarning(UserWarning):
    """Something in the data or the run that deserves a look, such as an outlier or an unknown category."""


def _in_python_terms(message: str) -> str:
    """Names parameters where the message names flags. What it quotes is the user's own text, and is left alone."""
    for advice, own in _OWN_ADVICE.items():
        message = message.replace(advice, own)
    pattern = r'"[^"]*"|(--[a-z-]+)'
    return re.sub(pattern, lambda match: f"`{_PARAMETERS[match[1]]}`" if match[1] in _PARAMETERS else match[0], message)


@contextmanager
def python_errors() -> Iterator[None]:
    try:
        yield
    except _core.InputError as error:
        error.args = (_in_python_terms(str(error)),)
        raise


def warn(messages: Iterable[str], stacklevel: int) -> None:
    for message in messages:
        warnings.warn(_in_python_terms(message), EvinetWarning, stacklevel=stacklevel + 1)
