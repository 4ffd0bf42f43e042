"""The lines of a hint that show an input, what it gave, and what it should give."""

from typing import Any

import numpy as np

from facelab.course.checks.credit import current


def evidence(got: Any, want: Any = None) -> str:
    """Lines for a hint that can name no mistake: the input that gave `got`, `got` and `want`."""
    calls = current().calls
    sources = [call for call in calls if _holds(call[2], got)] or calls
    lines = []
    for name, given, _ in sources[-1:]:
        lines += [f"{name} was called with", *(_shown(f"  {k} = ", v) for k, v in given.items())]
    lines.append(_shown("Yours:    ", got))
    if want is not None:
        lines.append(_shown("Expected: ", want))
    return "".join(f"\n{line}" for line in lines)


def _holds(result: Any, got: Any) -> bool:
    parts = [result, *result] if isinstance(result, tuple) else [result]
    return any(isinstance(part, np.ndarray | float) and np.array_equal(part, got) for part in parts)


def _shown(label: str, value: Any) -> str:
    if callable(value):
        return f"{label}a function"
    if not isinstance(value, np.ndarray):
        return f"{label}{value!r:.200}"
    edge = 2 if value.ndim < 3 else 1
    text = np.array2string(value, 88, 4, prefix=label, threshold=30, edgeitems=edge)
    shape = f", of shape {value.shape}" if value.size > 30 else ""
    return label + text.replace("\n\n", "\n") + shape
