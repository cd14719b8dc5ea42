"""Time a margin's distances, bands and profiles beside `partition` on the same simulated cells."""

import sys

import parcella as pc
from bench.measuring import make_parser, measure_call, print_header, print_row


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--cells", type=int, default=1_000_000)
    settings = parser.parse_args()

    print_header("Values", "partition (s)", "margins (s)", "Ratio", "Ratio of CPU time")
    ratios = []
    for values in ("intensities", "counts"):
        cells = pc.simulate(n_samples=1, n_cells=settings.cells, values=values)
        _, partition = measure_call(pc.tl.partition, cells, n_domains=cells.obs["truth"].nunique())
        _, margins = measure_call(pc.tl.margins, cells, "1")
        ratios.append(margins.seconds / partition.seconds)
        of_cpu = margins.cpu_seconds / partition.cpu_seconds
        print_row(
            f"{cells.n_vars} {values}", partition.seconds, margins.seconds, ratios[-1], of_cpu
        )
    return int(max(ratios) > 1)


if __name__ == "__main__":
    sys.exit(main())
