"""What every iterative fit shares: its history, callback, progress bar, threads and warning."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, Self

from facelab._checks import Array, check_count
from facelab._history import History
from facelab._messages import progress_bar, warn_of_convergence
from facelab._threads import own_threads


def copies(*arrays: Array) -> list[Array]:
    return [array.copy() for array in arrays]


class Iterations(ExitStack):
    """Counts and records the iterations of one fit. A loop is written like this:

        with Iterations("NMF", max_iter, callback) as run:
            run.record(objective(B, W), B, W)  # the start
            for iteration in run:
                B, W = update(B, W)
                run.record(objective(B, W), B, W)
        history = run.history()

    Args:
        label: The fit's name, for the progress bar and the warning.
        max_iter: Where the loop ends, unless it breaks sooner.
        callback: The user's function. It gets the iteration, which is 0 at the start, and arrays.
        for_callback: Makes the callback's arrays from those that `record` was given.
    """

    def __init__(
        self,
        label: str,
        max_iter: int,
        callback: Callable[..., object] | None = None,
        for_callback: Callable[..., Sequence[Array]] = copies,
    ) -> None:
        super().__init__()
        check_count(max_iter, "max_iter", minimum=0)
        self.label = label
        self.max_iter = max_iter
        self.users_callback = callback
        self.for_callback = for_callback
        self.objectives: list[Any] = []
        self._quantities: dict[str, list[float]] = defaultdict(list)

    def __enter__(self) -> Self:
        self._bar = self.enter_context(progress_bar(self.max_iter, self.label))
        self.enter_context(own_threads())
        return self

    def __iter__(self) -> Iterator[int]:
        for iteration in range(1, self.max_iter + 1):
            yield iteration
            self._bar.update()

    @property
    def n_iter(self) -> int:
        """How many iterations have been recorded. The start is not one of them."""
        return len(self.objectives) - 1

    def record(self, objective: Any, *arrays: Array, **quantities: float) -> None:
        """Add the objective and any named quantities to the history, and call the callback."""
        self.objectives.append(objective)
        for name, value in quantities.items():
            self._quantities[name].append(value)
        if self.users_callback is not None:
            self.users_callback(self.n_iter, *self.for_callback(*arrays))

    def history(self) -> History:
        return History(self.objectives, **self._quantities)

    def warn_unless(self, converged: bool, tol: float | None, advice: str) -> None:
        """Warn of a fit that has not converged, unless the user asked for a fixed length."""
        has_fixed_length = tol == 0 or self.max_iter == 0
        if not converged and not has_fixed_length:
            warn_of_convergence(
                f"{self.label} did not converge in {self.n_iter} iterations. {advice}"
            )
