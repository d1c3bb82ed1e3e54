"""How a model read its columns in training, so that later values are given to it in the same way."""

import json
from typing import Any, TypedDict

from . import _core
from ._cells import Column, Verbatim, as_column, as_levels, exact_array, is_flag


class Learnt(TypedDict):
    levels: list[str]  #: Or a target's classes. Empty for numbers and dates.
    verbatim: bool
    missing: int  #: How many of its cells were.


def learnt_columns(model: _core.Model) -> dict[str, Learnt]:
    encoding = json.loads(model.encoding_json())
    classes = {target["name"]: target["classes"] for target in encoding["targets"]}
    return {
        column["name"]: Learnt(
            levels=classes.get(column["name"], column["levels"]),
            verbatim=column.get("verbatim", False),
            missing=column["missing"],
        )
        for column in encoding["columns"]
    }


def as_learnt_levels(values: Any, learnt: Learnt) -> list[str]:
    levels = as_levels(exact_array(values), learnt["levels"])
    return Verbatim(levels) if learnt["verbatim"] else levels


def as_learnt(values: Any, name: str, learnt: Learnt | None) -> Column:
    """`learnt` is None for a column that training did not have."""
    if learnt and learnt["levels"] and (learnt["verbatim"] or any(map(is_flag, learnt["levels"]))):
        return as_learnt_levels(values, learnt)
    return as_column(values, name, flags_as_numbers=True)
