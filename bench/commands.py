"""Time every command and Python function, with all outputs on, on a small and a large input."""

import contextlib
import tempfile
import time
import warnings
from collections.abc import Callable

from measuring import make_parser, measure, print_row

import parcella as pc

COMMANDS = {
    "simulate": "simulate -o in.h5ad {simulation}",
    "inspect": "inspect in.h5ad",
    "convert": "convert in.h5ad -o copy.h5ad",
    "partition": "partition in.h5ad -o out",
    "scgp": "scgp in.h5ad -o scgp -k 6",
    "sgae": "sgae in.h5ad -o sgae -k 6",
    "reference": "reference in.h5ad --labels truth -o reference.h5",
    "extend": "extend in.h5ad --reference reference.h5 -o extended",
    "evaluate": "evaluate out --truth truth",
    "describe": "describe out",
    "compare": "compare out --by condition",
    "report": "report out",
}


def python_seconds() -> dict[str, float]:
    """Of the function that does each command's work, on the input in the current folder."""
    adata = pc.read("in.h5ad")
    functions: dict[str, Callable[[], object]] = {
        "convert": lambda: pc.read("in.h5ad"),
        "scgp": lambda: pc.tl.scgp(adata, n_domains=6),
        "sgae": lambda: pc.tl.sgae(adata, n_domains=6),
        "reference": lambda: pc.tl.reference(adata, "truth"),
        "extend": lambda: pc.tl.extend(adata, "reference.h5"),
        "partition": lambda: pc.tl.partition(adata),
        "evaluate": lambda: pc.tl.evaluate(adata, truth="truth"),
        "describe": lambda: (pc.tl.markers(adata), pc.tl.instances(adata), pc.tl.borders(adata)),
        "compare": lambda: pc.tl.compare(adata, by="condition"),
        "report": lambda: pc.report(adata, "report.html"),
    }
    seconds = {}
    for name, function in functions.items():
        start = time.perf_counter()
        function()
        seconds[name] = time.perf_counter() - start
    return seconds


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--large", type=int, default=40_000, help="cells in each of six samples")
    settings = parser.parse_args()
    warnings.simplefilter("ignore")
    rows: dict[str, list[object]] = {name: [] for name in COMMANDS}
    for cells in (1000, settings.large):
        simulation = f"--cells {cells} -k 6 --pattern rings --values counts --seed 7"
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            costs = {
                name: measure(settings.parcella, *line.format(simulation=simulation).split(), "-q")
                for name, line in COMMANDS.items()
            }
            in_python = python_seconds()
        for name, cost in costs.items():
            rows[name] += [cost.seconds, round(cost.peak_mb), in_python.get(name, "")]
    print_row("Command", *["seconds", "MB", "Python"] * 2)
    for name, row in rows.items():
        print_row(f"`{name}`", *row)


if __name__ == "__main__":
    main()
