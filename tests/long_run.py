"""Search random pipelines for faults, with every buffer against a protected page. See docs/architecture.md."""

import argparse
import collections
import secrets
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

from random_pipelines.bursts import burst, peak_megabytes, replay

_CASES_IN_A_BURST = 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60, help="how long to search (default: 60)")
    parser.add_argument(
        "--seed", type=int, default=secrets.randbelow(10**9), help="of the first burst; the rest count up"
    )
    parser.add_argument("--folder", type=Path, default=Path("build/long-run"), help="where failing cases are left")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="check one case that was left there")
    options = parser.parse_args()
    if options.replay:
        status = replay(options.replay)
        print(f"failed with exit status {status}" if status else "passed")
        return bool(status)
    start, seed, totals, failures = time.monotonic(), options.seed, collections.Counter(), []
    while time.monotonic() < (deadline := start + 60 * options.minutes):
        counts, failure = burst(seed, _CASES_IN_A_BURST, deadline, options.folder)
        totals += counts
        failures += [failure] if failure else []
        verdict = f"FAILED, see {failure.with_suffix('.txt')}" if failure else "clean"
        print(
            f"{(time.monotonic() - start) / 60:5.1f} min  seed {seed}  {counts['cases']} cases  {verdict}", flush=True
        )
        seed += 1
    for name, count in sorted(totals.items()):
        print(f"{count:10,}  {name}")
    print(f"{totals['cases']:,} cases, {len(failures)} failing bursts, at most {peak_megabytes()} MB in a process")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
