"""Run Parcella on the peers' sections and print one Markdown table of all cached results."""

import tempfile
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path
from sys import stderr

import pandas as pd
from scipy.stats import wilcoxon

from bench.data import read_domains
from bench.measuring import CommandFailed, measure_process
from bench.peers.sections import (
    Section,
    accuracy,
    argument_parser,
    blinded_sections,
    load,
    save,
    set_means,
)

METHODS = ["partition", "scgp", "sgae"]


def measure(parcella: str, method: str, section: Section) -> Mapping[str, float | str]:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        call = [parcella, method, str(section.path)]
        call += ["-o", str(out), "-k", str(section.k), "--outputs", "cells", "--threads", "1"]
        if not section.has_counts:
            call += ["--features", "obsm/X_pca"]
        try:
            _, cost = measure_process(*call)
        except CommandFailed as error:
            return {"error": str(error)}
        return accuracy(section, read_domains(out)) | cost._asdict()


def versus(ours: pd.Series, theirs: pd.Series) -> dict[str, str]:
    """Wins, losses and the two-sided signed-rank test over the sections that both have."""
    lead = (ours - theirs).dropna().round(6)
    p = wilcoxon(lead).pvalue if lead.any() else 1.0
    return {"wins:losses": f"{(lead > 0).sum()}:{(lead < 0).sum()}", "p": f"{p:.2g}"}


def markdown(table: pd.DataFrame, ours: str) -> str:
    means = set_means(table).sort_values("mean", ascending=False)
    by_section = table.pivot_table("ari", ["set", "sample"], "method")
    best = means.max().to_dict()
    rows = []
    for method, ari in means.iterrows():
        runs = table[table["method"] == method]
        row = {"method": str(method)}
        for name, value in ari.items():
            row[str(name)] = f"**{value:.3f}**" if value == best[name] else f"{value:.3f}"
        row["CPU s"] = f"{runs['cpu_seconds'].mean():.2f}"
        row["peak MB"] = f"{runs['peak_mb'].max():.0f}"
        row["sections"] = str(len(runs))
        row["failed"] = str(runs["error"].count())
        row["missed k"] = str(runs["missed_k"].sum())
        if method != ours and ours in by_section:
            row |= versus(by_section[ours], by_section[method])
        rows.append(row)
    cells = pd.DataFrame(rows).fillna("").replace("nan", "")
    lines: list[list[str]] = [list(cells.columns), ["---"] + ["--:"] * (cells.shape[1] - 1)]
    lines += cells.to_numpy().tolist()
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--parcella", help="the command; without it, nothing is run")
    parser.add_argument(
        "--methods", nargs="+", choices=METHODS, default=METHODS, help="the first is the one tested"
    )
    args = parser.parse_args()
    if args.parcella:
        with tempfile.TemporaryDirectory() as scratch, redirect_stdout(stderr):
            for section in blinded_sections(args.sets, Path(scratch)):
                for method in args.methods:
                    outcome = measure(args.parcella, method, section)
                    save(args.results, f"parcella_{method}", section, outcome)
    table = load(args.results)
    table = table[table["set"].isin(args.sets)]
    if table.empty:
        raise SystemExit(
            f"no results in {args.results}: run bench.peers.run_peers or give --parcella"
        )
    print(markdown(table, f"parcella_{args.methods[0]}"))


if __name__ == "__main__":
    main()
