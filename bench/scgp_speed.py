"""Time `parcella scgp` beside the yardstick, as whole processes, in one run."""

import statistics
import sys
import tempfile

from measuring import large_input, make_parser, measure, yardstick

# Cells: the resolution, the least speed-up, and the most megabytes.
TARGETS = {137_654: (3e-5, 8, 300), 1_000_000: (4e-6, 10, float("inf"))}


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--cells", type=int, choices=TARGETS, default=137_654)
    parser.add_argument("--repeats", type=int, default=3)
    settings = parser.parse_args()
    resolution, least_ratio, most_mb = TARGETS[settings.cells]
    path = large_input(settings, "cells", settings.cells)
    with tempfile.TemporaryDirectory() as out:
        options = f"--resolution {resolution} --neighbors 4 --outputs cells --force --quiet".split()
        call = [settings.parcella, "scgp", path, "-o", out, *options]
        costs = [measure(*call) for _ in range(settings.repeats)]
    seconds, peak_mb = map(statistics.median, zip(*costs, strict=True))
    theirs = yardstick(settings, path, resolution)
    ratio = theirs["seconds"] / seconds
    print(f"parcella: {seconds:.2f} s, {peak_mb:.0f} MB")
    print(f"yardstick: {theirs['seconds']:.2f} s, {theirs['peak_mb']} MB, {theirs['stages']}")
    print(f"ratio {ratio:.1f} (target {least_ratio})")
    return int(ratio < least_ratio or peak_mb > most_mb)


if __name__ == "__main__":
    sys.exit(main())
