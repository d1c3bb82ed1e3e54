"""Finds the smallest neural network that a table supports, with error bars.

>>> model = EvinetRegressor(time_limit=10).fit(X, y)  # doctest: +SKIP
>>> mean, sd = model.predict(X_new, return_std=True)  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._core import InputError
from ._core import version as __version__
from ._messages import EvinetWarning

__all__ = ["EvinetClassifier", "EvinetRegressor", "EvinetWarning", "InputError", "__version__", "load", "suggest"]

if TYPE_CHECKING:
    from ._estimators import EvinetClassifier, EvinetRegressor, load
    from ._suggest import suggest
else:
    # The evinet command imports this package too, and should not wait for scikit-learn.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("._suggest" if name == "suggest" else "._estimators", __name__), name)

    def __dir__():
        return sorted({*globals(), *__all__})
