"""The suite's table of targets, from made-up times."""

import unittest

from results import Result, Results
from targets import ALL_JOBS, NATIVE, RETAINED, targets_of

AUTOMATIC = f"unjag, times faster than {NATIVE}"


def run_of(changes: dict[tuple[str, str], float]) -> Results:
    """Twice as fast as the hand loop, but for the changes."""
    times = {(job, name): time for job in ALL_JOBS for name, time in ((NATIVE, 200.0), ("unjag", 100.0))} | changes
    return {key: Result(*key, time, 0, 0, 0) for key, time in times.items()}


def missed(results: Results, earlier: Results | None = None) -> dict[str, float]:
    targets = (target for section in targets_of(results, earlier or {}).values() for target in section)
    return {target.label: target.value for target in targets if "MISSED" in target.row()}


class Verdicts(unittest.TestCase):
    def test_a_fast_run_misses_nothing(self) -> None:
        self.assertEqual(len(targets_of(run_of({}), {})[AUTOMATIC]), 7)
        self.assertEqual(missed(run_of({})), {})

    def test_the_worst_job_is_named(self) -> None:
        self.assertEqual(missed(run_of({("pair", "unjag"): 400})), {"all jobs but single, worst: pair": 0.5})

    def test_single_is_has_a_bound_of_its_own(self) -> None:
        self.assertEqual(missed(run_of({("single", "unjag"): 280})), {})
        self.assertEqual(missed(run_of({("single", "unjag"): 400})), {"single, geometric mean": 0.5})

    def test_no_mean_is_given_for_part_of_a_group(self) -> None:
        results = run_of({})
        del results["pair", "unjag"]
        labels = [target.label for target in targets_of(results, {})[AUTOMATIC]]
        self.assertEqual([label for label in labels if label.startswith("all")], [])

    def test_retained_is_held_to_memset_and_to_reuse(self) -> None:
        results = run_of({("llm_fixed", RETAINED): 40, ("llm_fixed", "floor"): 80, ("query", RETAINED): 125})
        expected = {"llm_fixed: unjag-retained, times faster than floor": 2, "query: time over unjag's": 1.25}
        self.assertEqual(missed(results), expected)

    def test_a_slower_machine_is_no_loss(self) -> None:
        results = run_of({("llm", "unjag"): 200, ("llm", NATIVE): 400, ("bulk", "unjag"): 125})
        self.assertEqual(missed(results, run_of({})), {"bulk": 0.8})


if __name__ == "__main__":
    unittest.main()
