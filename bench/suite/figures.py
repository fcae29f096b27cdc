"""Ratios between a run's results, and the bounds that they are held to."""

from dataclasses import dataclass

from results import Results, figure


class Figures:
    """Raises KeyError for what wasn't measured."""

    def __init__(self, results: Results) -> None:
        self.results = results

    def time(self, workload: str, name: str = "unjag") -> float:
        return self.results[workload, name].ns_per_batch

    def memory(self, workload: str, name: str = "unjag") -> float:
        return self.results[workload, name].peak_bytes or 0

    def held(self, workload: str, name: str) -> float:
        return self.results[workload, name].held_bytes or 0

    def speedup(self, workload: str, *others: str, of: str = "unjag") -> float:
        """Over the fastest of `others`."""
        return min(self.time(workload, other) for other in others) / self.time(workload, of)

    def growth(self, small: str, large: str, name: str = "unjag") -> float:
        return self.time(large, name) / self.time(small, name)


@dataclass(frozen=True)
class Target:
    label: str
    value: float
    at_least: float | None = None
    at_most: float | None = None

    def row(self) -> tuple[str, str, str, str]:
        if self.at_least is not None:
            bound, met = f">= {figure(self.at_least)}", self.value >= self.at_least
        elif self.at_most is not None:
            bound, met = f"<= {figure(self.at_most)}", self.value <= self.at_most
        else:
            return f"  {self.label}", figure(self.value), "", ""
        return f"  {self.label}", figure(self.value), bound, "met" if met else "MISSED"
