"""Time every command and Python function, with all outputs on, on a small and a large input."""

import contextlib
import inspect
import re
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import scanpy  # noqa: F401 - so that `umap` is not timed with the import.
from anndata import AnnData

import parcella as pc
from bench.measuring import (
    Cost,
    make_parser,
    measure_call,
    measure_process,
    print_header,
    print_row,
)

TISSUE = {"n_samples": 8, "n_domains": 7, "n_rare": 1, "imbalance": 3, "seed": 2027}
SMALL = TISSUE | {"n_cells": 900, "pattern": "layers", "values": "intensities", "n_features": 45}
LARGE = TISSUE | {"n_cells": 31_000, "pattern": "blobs", "values": "counts", "n_features": 350}

# Each may use what those before it wrote.
COMMANDS = [
    "simulate -o in.h5ad {simulation}",
    "inspect in.h5ad",
    "convert in.h5ad -o copy.h5ad",
    "partition in.h5ad -o out",
    "scgp in.h5ad -o scgp -k 7",
    "sgae in.h5ad -o sgae -k 7",
    "reference in.h5ad --labels truth -o reference.h5",
    "extend in.h5ad --reference reference.h5 -o extended",
    "cohort sheet.csv -o cohort",
    "edit out -o edited --rename 1=first",
    "guide out -o guided --marks marks.csv",
    "evaluate out --truth truth",
    "describe out",
    "describe out --root 1 --section-spacing 10",
    "compare out --by condition",
    "report out",
    "demo",
]

# Each is given the `cells`, their `simulation`, and under `made` what those before it returned.
FUNCTIONS: dict[str, Callable[[Any], object]] = {
    "simulate": lambda s: pc.simulate(**s.simulation),
    "read": lambda s: pc.read("in.h5ad"),
    "cohort": lambda s: pc.cohort("sheet.csv", "cohort_in_python"),
    "tl.partition": lambda s: pc.tl.partition(s.cells),
    "tl.scgp": lambda s: pc.tl.scgp(s.cells, n_domains=7, key_added="scgp"),
    "tl.sgae": lambda s: pc.tl.sgae(s.cells, n_domains=7, key_added="sgae"),
    "tl.reference": lambda s: pc.tl.reference(s.cells, "truth"),
    "Reference.save": lambda s: s.made["tl.reference"].save("saved.h5"),
    "Reference.load": lambda s: pc.Reference.load("saved.h5"),
    "Reference.to_bytes": lambda s: s.made["tl.reference"].to_bytes(),
    "Reference.from_bytes": lambda s: pc.Reference.from_bytes(s.made["Reference.to_bytes"]),
    "Reference.rename": lambda s: s.made["tl.reference"].rename({"region_1": "first"}),
    "Reference.drop": lambda s: s.made["tl.reference"].drop("region_3"),
    "tl.extend": lambda s: pc.tl.extend(s.cells, s.made["Reference.drop"], key_added="extended"),
    "tl.edit": lambda s: pc.tl.edit(s.cells, rename={"1": "first"}, key_added="edited"),
    "tl.guide": lambda s: pc.tl.guide(s.cells, marks="marks.csv", key_added="guided"),
    "tl.evaluate": lambda s: pc.tl.evaluate(s.cells, truth="truth"),
    "tl.overview": lambda s: pc.tl.overview(s.cells),
    "tl.markers": lambda s: pc.tl.markers(s.cells),
    "tl.autocorrelation": lambda s: pc.tl.autocorrelation(s.cells),
    "tl.enrichment": lambda s: pc.tl.enrichment(s.cells),
    "tl.cell_types": lambda s: pc.tl.cell_types(s.cells),
    "tl.gene_sets": lambda s: pc.tl.gene_sets(s.cells, {"first": s.cells.var_names[:9]}),
    "tl.pseudobulk": lambda s: pc.tl.pseudobulk(s.cells),
    "tl.margins": lambda s: pc.tl.margins(s.cells, 1),
    "tl.depth": lambda s: pc.tl.depth(s.cells, "region_1", "region_4", key="truth"),
    "tl.borders": lambda s: pc.tl.borders(s.cells),
    "tl.composition": lambda s: pc.tl.composition(s.cells),
    "tl.instances": lambda s: pc.tl.instances(s.cells),
    "tl.instance_expression": lambda s: pc.tl.instance_expression(s.cells),
    "tl.outlines": lambda s: pc.tl.outlines(s.cells),
    "tl.trajectory": lambda s: pc.tl.trajectory(s.cells, root=1),
    "tl.umap": lambda s: pc.tl.umap(s.cells),
    "tl.register_sections": lambda s: pc.tl.register_sections(s.cells, spacing=10),
    "tl.meshes": lambda s: pc.tl.meshes(s.cells, spacing=10),
    "tl.compare": lambda s: pc.tl.compare(s.cells, by="condition", per_replicate=True),
    "report": lambda s: pc.report(s.cells, "report.html"),
    "pl.palette": lambda s: pc.pl.palette(s.cells),
    "pl.domains": lambda s: pc.pl.domains(s.cells, save="plot.png"),
    "pl.confidence": lambda s: pc.pl.confidence(s.cells, save="plot.png"),
    "pl.feature": lambda s: pc.pl.feature(s.cells, s.cells.var_names[0], save="plot.png"),
    "pl.novel_domains": lambda s: pc.pl.novel_domains(s.cells, key="extended", save="plot.png"),
    "pl.markers": lambda s: pc.pl.markers(s.cells, save="plot.png"),
    "pl.composition": lambda s: pc.pl.composition(s.cells, save="plot.png"),
    "pl.comparison": lambda s: pc.pl.comparison(s.cells, s.made["tl.compare"], save="plot.png"),
    "pl.overview": lambda s: pc.pl.overview(s.cells, save="plot.png"),
    "pl.autocorrelation": lambda s: pc.pl.autocorrelation(s.cells, save="plot.png"),
    "pl.cell_types": lambda s: pc.pl.cell_types(s.cells, save="plot.png"),
    "pl.gene_sets": lambda s: pc.pl.gene_sets(s.cells, {"first": s.cells.var_names[:9]}),
    "pl.borders": lambda s: pc.pl.borders(s.cells, save="plot.png"),
    "pl.instances": lambda s: pc.pl.instances(s.cells, save="plot.png"),
    "pl.instance_expression": lambda s: pc.pl.instance_expression(s.cells, s.cells.var_names[0]),
    "pl.pseudobulk": lambda s: pc.pl.pseudobulk(s.cells, s.cells.var_names[0], save="plot.png"),
    "pl.profile": lambda s: pc.pl.profile(s.made["tl.margins"], save="plot.png"),
    "pl.bands": lambda s: pc.pl.bands(s.made["tl.margins"], save="plot.png"),
    "pl.changing_features": lambda s: pc.pl.changing_features(s.made["tl.margins"]),
    "pl.paga": lambda s: pc.pl.paga(s.cells, s.made["tl.trajectory"], save="plot.png"),
    "pl.pseudotime": lambda s: pc.pl.pseudotime(s.cells, s.made["tl.trajectory"], save="plot.png"),
    "pl.sections": lambda s: pc.pl.sections(s.made["tl.register_sections"], save="plot.png"),
    "pl.meshes": lambda s: pc.pl.meshes(s.cells, s.made["tl.meshes"], domains=1),
    "pl.k_evidence": lambda s: pc.pl.k_evidence(s.cells, save="plot.png"),
}
# The time is scanpy's, and minutes on the large input.
ONLY_SMALL = {"tl.umap"}
# The time is the network's, or is measured by `bench.stroke`.
NOT_TIMED = {"example", "pc.example", "view", "pc.view"}


def public_functions() -> set[str]:
    homes = {"": pc, "tl.": pc.tl, "pl.": pc.pl, "Reference.": pc.Reference}
    return {
        prefix + name
        for prefix, home in homes.items()
        for name, _ in inspect.getmembers(home, inspect.isroutine)
        if not name.startswith("_")
    }


def all_commands(parcella: str) -> set[str]:
    usage = subprocess.run([parcella, "--help"], check=True, capture_output=True, text=True).stdout
    return set(re.findall(r"^  (\w+)", re.split("(?i)subcommands:", usage)[1], re.MULTILINE))


def untimed(parcella: str) -> set[str]:
    commands = all_commands(parcella) - {line.split()[0] for line in COMMANDS}
    return commands | {f"pc.{name}" for name in public_functions() - FUNCTIONS.keys()}


def write_sheet(cells: AnnData) -> None:
    names = cells.obs["sample"].cat.categories
    for name in names:
        cells[cells.obs["sample"] == name].write_h5ad(f"{name}.h5ad")
    Path("sheet.csv").write_text("sample,path\n" + "".join(f"{n},{n}.h5ad\n" for n in names))


def write_marks(cells: AnnData) -> None:
    marked = cells.obs.groupby("truth", observed=True).sample(5, random_state=0)
    marked[["sample", "truth"]].rename(columns={"truth": "domain"}).to_csv(
        "marks.csv", index_label="cell_id"
    )


def time_commands(parcella: str, simulation: dict[str, Any]) -> dict[str, Cost]:
    options = " ".join(f"--{key.removeprefix('n_')} {value}" for key, value in simulation.items())
    return {
        line: measure_process(parcella, *line.format(simulation=options).split(), "-q")[1]
        for line in COMMANDS
    }


def time_functions(names: Iterable[str], state: SimpleNamespace) -> dict[str, float]:
    seconds = {}
    for name in names:
        state.made[name], cost = measure_call(FUNCTIONS[name], state)
        seconds[name] = cost.seconds
        plt.close("all")
    return seconds


def main() -> None:
    settings = make_parser(__doc__, runs_command=True).parse_args()
    parcella = settings.parcella
    if Path(parcella).is_file():
        parcella = str(Path(parcella).absolute())
    if missing := untimed(parcella) - NOT_TIMED:
        raise SystemExit(f"add these to {Path(__file__).name}: {', '.join(sorted(missing))}")
    warnings.simplefilter("ignore")
    mpl.use("Agg")
    costs, seconds = [], []
    for simulation in (SMALL, LARGE):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            state = SimpleNamespace(cells=pc.simulate(**simulation), simulation=simulation, made={})
            write_sheet(state.cells)
            write_marks(state.cells)
            costs.append(time_commands(parcella, simulation))
            names = [name for name in FUNCTIONS if simulation is SMALL or name not in ONLY_SMALL]
            seconds.append(time_functions(names, state))

    print_header("Command", "Small, s", "MB", "Large, s", "MB")
    for line in COMMANDS:
        name = line.replace(" out ", " ") if "--root" in line else line.split()[0]
        figures = [(cost[line].seconds, round(cost[line].peak_mb)) for cost in costs]
        print_row(f"`{name}`", *figures[0], *figures[1])
    print()
    print_header("Function", "Small, s", "Large, s")
    for name in FUNCTIONS:
        print_row(f"`pc.{name}`", *(times.get(name, "") for times in seconds))


if __name__ == "__main__":
    main()
