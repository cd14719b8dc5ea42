"""Wall time and peak memory of `parcella sgae` as the cells grow, on simulated tissue."""

import tempfile
from pathlib import Path

from bench.measuring import make_parser, measure_process


def main() -> None:
    parser = make_parser(__doc__, runs_command=True)
    parser.add_argument("--cells", type=int, nargs="+", default=[20_000, 200_000, 1_000_000])
    args = parser.parse_args()
    print(f"{'cells':>9}{'seconds':>9}{'ratio':>7}{'GB':>6}")
    times = []
    for cells in args.cells:
        with tempfile.TemporaryDirectory() as folder:
            source, out = str(Path(folder, "tissue.h5ad")), str(Path(folder, "out"))
            shape = f"--samples 1 --cells {cells} --values counts --features 60 --domains 7"
            measure_process(args.parcella, "simulate", "-o", source, *shape.split())
            _, cost = measure_process(args.parcella, "sgae", source, "-o", out, "-k7", "--quiet")
        seconds, memory = cost.seconds, cost.peak_mb * 2**20 / 1e9
        times.append(seconds)
        print(f"{cells:9}{seconds:9.1f}{seconds / times[0]:7.1f}{memory:6.2f}", flush=True)


if __name__ == "__main__":
    main()
