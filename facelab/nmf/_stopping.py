"""When an NMF fit stops, and whether it has then converged."""

from collections.abc import Sequence

from facelab._checks import check_amount

ASSIGNMENT_ITERATIONS = 500
MOST_ITERATIONS = 5000
FEWEST_ITERATIONS = 8  # A shorter run is too short to judge.
LONG_RUN = 200  # iterations. A run to convergence is at least this long, unless nothing is left.

# Each of these is a share of the objective that the second half of a run has gained.
CONVERGED = 0.02  # Below this, a fit is reported as converged.
ENOUGH = 0.01  # Below this, a long run to convergence stops.
NOTHING_LEFT = 1e-4  # Below this, any run with no `tol` stops.


class StoppingRule:
    """With `tol`, one small change stops the fit. Without it, the run must have levelled off.

    Args:
        max_iter: As the user gave it.
        tol: Likewise.
        rounding: A change in the objective that is smaller than this is only rounding.
    """

    def __init__(self, max_iter: int | None, tol: float | None, rounding: float) -> None:
        if tol is not None:
            check_amount(tol, "tol")
        self.tol = tol
        self.rounding = rounding
        self.runs_to_convergence = max_iter is None and tol is None
        if max_iter is not None:
            self.max_iter = max_iter
        elif tol is not None:
            self.max_iter = ASSIGNMENT_ITERATIONS
        else:
            self.max_iter = MOST_ITERATIONS

    def should_stop(self, objectives: Sequence[float]) -> bool:
        if self.runs_to_convergence and len(objectives) >= LONG_RUN:
            return self._is_met(objectives, ENOUGH)
        # Otherwise stop early only if further iterations would be wasted.
        return self._is_met(objectives, NOTHING_LEFT)

    def has_converged(self, objectives: Sequence[float]) -> bool:
        return self._is_met(objectives, CONVERGED)

    def _is_met(self, objectives: Sequence[float], share: float) -> bool:
        if self.tol is None:
            return _has_levelled_off(objectives, share, self.rounding)
        return len(objectives) > 1 and abs(objectives[-2] - objectives[-1]) <= self.tol


def _has_levelled_off(objectives: Sequence[float], share: float, rounding: float) -> bool:
    """Whether the second half of a run changed its objective by no more than this share.

    For a slow method, the gain in that half is a fair estimate of the gain that remains. The gain
    in a single step is not.
    """
    if len(objectives) <= FEWEST_ITERATIONS:
        return False
    quarter = len(objectives) // 4
    half_way = objectives[-1 - 2 * quarter]
    three_quarters = objectives[-1 - quarter]
    last = objectives[-1]
    gain = abs(half_way - last)
    is_exact = last <= rounding and gain <= rounding
    if is_exact:
        return True
    if len(objectives) >= LONG_RUN and gain <= max(NOTHING_LEFT * last, rounding):
        return True
    # A run that is gathering speed is leaving a plateau, however little it has gained.
    is_slowing = abs(three_quarters - last) <= abs(half_way - three_quarters)
    return gain <= share * last and is_slowing
