"""Time `parcella scgp` beside the yardstick, as whole processes, in one run."""

import statistics
import sys
import tempfile

from bench.make_cohort import large_input
from bench.measuring import make_parser, measure_process, run_yardstick

CELLS = 137_654
RESOLUTION = 3e-5
LEAST_RATIO = 8
MOST_MB = 300


def main() -> int:
    parser = make_parser(__doc__, runs_command=True)
    parser.add_argument("--repeats", type=int, default=3)
    settings = parser.parse_args()
    path = large_input("cells", CELLS)
    with tempfile.TemporaryDirectory() as out:
        options = f"--resolution {RESOLUTION} --neighbors 4 --outputs cells --force --quiet".split()
        call = [settings.parcella, "scgp", path, "-o", out, *options]
        costs = [measure_process(*call)[1] for _ in range(settings.repeats)]
    seconds, _, peak_mb = map(statistics.median, zip(*costs, strict=True))
    theirs = run_yardstick("yardsticks.scgp", path, "--resolution", RESOLUTION)
    ratio = theirs["seconds"] / seconds
    print(f"parcella: {seconds:.2f} s, {peak_mb:.0f} MB")
    print(f"yardstick: {theirs['seconds']:.2f} s, {theirs['peak_mb']:.0f} MB, {theirs['stages']}")
    print(f"ratio {ratio:.1f} (target {LEAST_RATIO})")
    return int(ratio < LEAST_RATIO or peak_mb > MOST_MB)


if __name__ == "__main__":
    sys.exit(main())
