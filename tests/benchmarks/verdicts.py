"""How often the verdict calls equal models different, and names one that is 5 points worse.

python -m tests.benchmarks.verdicts [RUNS]
"""

import sys
from itertools import product

import numpy as np

from tests.analysis.simulated_runs import calls_different, names_as_worse, simulated_verdicts

BALANCED = np.arange(1000) % 10
TEST_SETS = {"1,000": BALANCED, "100": BALANCED[:100], "950 + 50": (np.arange(1000) < 50) * 1}
TESTS = (["clean"], ["default"])


def main(runs):
    print("Equal models at 90%, called different")
    for (name, labels), tests, models in product(TEST_SETS.items(), TESTS, (2, 4)):
        found = simulated_verdicts([0.9] * models, runs=runs, tests=tests, labels=labels)
        rate = np.mean([*map(calls_different, found)])
        print(f"  {name:>9} images, {tests[0]:>7}, {models} models: {rate:.1%}", flush=True)
    print("5 points worse on 1,000 images, named")
    for tests, accuracy, agreement in product(TESTS, (0.95, 0.9, 0.75), (0, 0.7)):
        found = simulated_verdicts(
            [accuracy, accuracy - 0.05],
            runs=runs,
            tests=tests,
            labels=BALANCED,
            agreement=agreement,
        )
        rate = np.mean([names_as_worse(each, "mixed") for each in found])
        print(
            f"  {tests[0]:>7}, from {accuracy:.0%}, agreement {agreement}: {rate:.1%}", flush=True
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
