"""Whether a watch's `when` holds for a version."""

import operator

from webarc_dagster.config.watch import Condition
from webarc_dagster.watches.revisions import Revision

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def is_met(condition: Condition, revision: Revision) -> bool | None:
    """None if it compares numbers and the field has a value that is not one."""
    value, number = revision.fields().get(condition.field), revision.numbers().get(condition.field)
    if condition.operator in _COMPARISONS:
        if number is None:
            return False if value is None else None
        assert condition.number is not None
        return bool(_COMPARISONS[condition.operator](number, condition.number))
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value or "")
    if condition.operator == "contains":
        return condition.value.casefold() in text.casefold()
    same = text.casefold() == condition.value.casefold() or (
        condition.number is not None and condition.number == number
    )
    return same == (condition.operator == "==")
