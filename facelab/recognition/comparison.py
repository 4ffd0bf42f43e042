"""The result of comparing codes, and the questions that it can answer."""

from dataclasses import dataclass

import numpy as np

from facelab._checks import Array, check_choice, check_count
from facelab._messages import in_columns
from facelab.data.faces import Faces
from facelab.recognition.intervals import Estimate, difference_interval, share_interval


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How each code did on each probe. Printing it gives the table of accuracies.

    Each person counts equally, however many photographs they have. Wherever a method takes a
    `condition`, the default is the first.

    Attributes:
        faces: The faces that were compared. Every index here refers to them.
        codes: The codes' names.
        conditions: The names of the conditions, or of the sets of probes.
        is_probe: (splits, images), whether an image was a probe in that split.
        ranks: (codes, conditions, splits, images), the true person's place; 0 unless a probe.
        matches: Shaped as `ranks`, the index of the most similar gallery image; −1 unless a probe.
        n_repeats: How many exact copies of an image were left out.
        metric: How the codes were matched: "cosine" or "euclidean".
    """

    faces: Faces
    codes: tuple[str, ...]
    conditions: tuple[str, ...]
    is_probe: Array
    ranks: Array
    matches: Array
    n_repeats: int
    metric: str = "cosine"

    @property
    def people(self) -> Array:
        """The people who were tested. Anyone else was only ever in the gallery."""
        return np.unique(self.faces.labels[self.is_probe.any(axis=0)])

    def scores(self, code: str, condition: str | None = None, rank: int = 1) -> Array:
        """The share of each person's probes matched within `rank`: splits × people tested."""
        check_count(rank, "rank")
        ranks = self.ranks[self._index(code, condition)]
        was_probe = ranks > 0
        was_matched = was_probe & (ranks <= rank)
        tested_people = np.unique(self.faces.labels[was_probe.any(axis=0)])
        shows_person = (self.faces.labels[:, None] == tested_people).astype(float)
        return (was_matched @ shows_person) / (was_probe @ shows_person)

    def accuracy(self, code: str, condition: str | None = None) -> Estimate:
        """The share of probes recognised, with a 95% interval for other people like these."""
        return share_interval(self.scores(code, condition), self._n_probes(condition))

    def difference(self, code: str, other: str, condition: str | None = None) -> Estimate:
        """`code`'s accuracy minus `other`'s on the same probes, with a 95% interval.

        Pairing cancels the luck that the two share, so judge by this, not by whether two
        accuracies' intervals overlap. Each interval stands alone: of twenty, expect one to miss.
        """
        paired = self.scores(code, condition) - self.scores(other, condition)
        return difference_interval(paired, self._n_probes(condition))

    def cumulative_match(self, code: str, condition: str | None = None) -> Array:
        """The share of probes whose person is among the best k, for k = 1 to all the people."""
        places = range(1, len(np.unique(self.faces.labels)) + 1)
        return np.array([self.scores(code, condition, k).mean() for k in places])

    def failures(self, code: str, condition: str | None = None, split: int = 0) -> Array:
        """One row for each mistake in a split: the probe's index, and that of its best match."""
        where = (*self._index(code, condition), split)
        probes = np.flatnonzero(self.ranks[where] > 1)
        return np.column_stack([probes, self.matches[where][probes]])

    def table(self, against: str | None = None) -> str:
        """The accuracies as plain text, or each code's difference from the code `against`."""

        def cell(code: str, condition: str) -> str:
            if against is None:
                return str(self.accuracy(code, condition))
            return str(self.difference(code, against, condition))

        corner = f"By {self.metric}" if against is None else f"By {self.metric}, minus {against}"
        rows = [[corner, *self.conditions]]
        for code in self.codes:
            if code != against:
                rows.append([code, *(cell(code, condition) for condition in self.conditions)])
        return in_columns(rows, gap="   ")

    def __repr__(self) -> str:
        splits = f"{len(self.is_probe)} splits" if len(self.is_probe) > 1 else "one gallery"
        notes = [f"{len(self.people)} people, {splits}, 95% intervals."]
        untested = np.setdiff1d(self.faces.labels, self.people).tolist()
        if untested:
            notes.append(
                f"Only in the gallery, and so not tested: {', '.join(map(str, untested))}."
            )
        if self.n_repeats:
            notes.append(f"Exact copies left out: {self.n_repeats}.")
        return f"{self.table()}\n{' '.join(notes)}"

    def _index(self, code: str, condition: str | None) -> tuple[int, int]:
        condition = self.conditions[0] if condition is None else condition
        check_choice(code, "code", self.codes)
        check_choice(condition, "condition", self.conditions)
        return self.codes.index(code), self.conditions.index(condition)

    def _n_probes(self, condition: str | None) -> float:
        """The effective number of probes: the people, times the harmonic mean of their counts."""
        tested = self.ranks[self._index(self.codes[0], condition)].any(axis=0)
        _, counts = np.unique(self.faces.labels[tested], return_counts=True)
        return float(len(counts) ** 2 / np.sum(1 / counts))
