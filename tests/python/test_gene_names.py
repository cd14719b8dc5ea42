"""A gene is known by its id and by its symbol, wherever a name is matched, filtered or shown."""

import itertools

import pandas as pd
import pytest

import parcella as pc

IDS = [f"ENSG{number:011d}" for number in range(40)]
SYMBOLS = ["MT-CO1", *(f"Gene{number}" for number in range(1, 40))]
NAMINGS = {
    "ids": pd.DataFrame(index=IDS),
    "symbols": pd.DataFrame(index=SYMBOLS),
    "ids with symbols": pd.DataFrame({"feature_name": SYMBOLS}, IDS),
    "symbols with ids": pd.DataFrame({"gene_ids": IDS}, SYMBOLS),
}


def cells(naming):
    adata = pc.simulate(n_samples=1, n_cells=500, n_domains=3, values="counts", n_features=40)
    adata.var = NAMINGS[naming].copy()
    return adata


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [pair for pair in itertools.permutations(NAMINGS, 2) if set(pair) != {"ids", "symbols"}],
)
def test_a_reference_matches_genes_by_either_name(ours, theirs, tmp_path):
    labelled, query = cells(ours), cells(theirs)
    pc.tl.reference(labelled[:, 1:].copy(), "truth").save(tmp_path / "reference.h5")
    for each in (labelled, query):
        pc.tl.extend(each, tmp_path / "reference.h5")
    assert query.obs["domain"].equals(labelled.obs["domain"])


def test_symbols_filter_name_and_show_genes_that_are_listed_by_id(tmp_path):
    adata = cells("ids with symbols")
    assert pc.tl.reference(adata, "truth", exclude="gene3?").features == IDS[1:30]
    best = pc.tl.markers(adata, key="truth").iloc[0]
    assert best["symbol"] == SYMBOLS[IDS.index(best["feature"])]
    pc.tl.partition(adata, n_domains=3, marker_lists={"first": best["symbol"]})
    assert "first" in adata.obs["domain"].cat.categories
    page = pc.report(adata, tmp_path / "page.html", features="Gene7").read_text()
    assert '"name":"Gene7"' in page
    assert "ENSG" not in page
