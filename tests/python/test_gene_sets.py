"""Scores of gene sets, and the make-up of cell types."""

import gzip

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import parcella as pc

SETS = {"first, β": [f"gene_{i}" for i in range(1, 9)], "mixed": ["gene_2", "gene_30", "CD99"]}
GMT = "".join("\t".join([name, "na", *genes]) + "\n" for name, genes in SETS.items())


@pytest.fixture(scope="module")
def adata():
    adata = pc.simulate(n_samples=2, n_cells=300, n_domains=3, values="counts", n_features=40)
    adata.obs["domain"] = adata.obs["truth"]
    return adata


def test_scores_agree_with_scipy(adata):
    counts = adata.to_df()
    totals = counts.sum(axis=1)
    logged = np.log1p(counts.div(totals, axis=0) * totals.median())
    means = logged.apply(stats.zscore).groupby(adata.obs["domain"], observed=True).mean()
    table = pc.tl.gene_sets(adata, SETS)
    assert len(table) == 6
    for row in table.itertuples():
        levels = means.loc[row.domain]
        is_member = levels.index.isin(SETS[row.gene_set])
        test = stats.mannwhitneyu(levels[is_member], levels[~is_member], False, method="asymptotic")
        assert row.n_genes == is_member.sum()
        assert row.score == pytest.approx(levels[is_member].mean(), abs=2e-3)
        assert row.p_value == pytest.approx(test.pvalue)
        assert row.auc == pytest.approx(test.statistic / row.n_genes / (40 - row.n_genes))


@pytest.mark.parametrize(
    "data",
    [
        GMT.encode(),
        GMT.replace("\n", "\t\t\r\n\r\n").replace("first, β", '"first, β"').encode("utf-8-sig"),
        GMT.replace("\n", "\r").encode("utf-16"),
        gzip.compress(GMT.replace("gene_2", "GENE_2,1.0\tgene_2").strip().encode()),
    ],
    ids=["plain", "Excel", "UTF-16", "Enrichr"],
)
def test_a_file_as_users_save_it_gives_the_same(adata, tmp_path, data):
    (tmp_path / "sets.gmt").write_bytes(data)
    found = pc.tl.gene_sets(adata, tmp_path / "sets.gmt")
    pd.testing.assert_frame_equal(found, pc.tl.gene_sets(adata, SETS))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no gene sets"),
        (GMT + "a,b,c\n", "line 3 is no gene set"),
        (GMT * 2, "two gene sets are named"),
        ("a\t\tCD99\n", "no gene of any set"),
    ],
)
def test_a_bad_file_is_refused(adata, tmp_path, text, cause):
    (tmp_path / "sets.gmt").write_text(text)
    with pytest.raises(ValueError, match=cause):
        pc.tl.gene_sets(adata, tmp_path / "sets.gmt")


def test_a_set_without_a_measured_gene_is_named(adata):
    with pytest.warns(UserWarning, match="left out.*: absent"):
        assert set(pc.tl.gene_sets(adata, {**SETS, "absent": ["CD99"]})["gene_set"]) == set(SETS)


@pytest.mark.parametrize("column", ["cell_type", "CellType", "Phenotype", "predicted.celltype.l1"])
def test_the_makeup_is_found_under_the_usual_names(adata, column):
    cells = adata.copy()
    types = cells.obs.pop("cell_type")
    cells.obs["celltype_score"] = np.arange(cells.n_obs) / 7
    cells.obs["cell_phenotype"] = cells.obs["condition"]
    cells.obs[column] = types
    found = pc.tl.cell_types(cells).pivot(index="domain", columns="cell_type", values="percent")
    expected = 100 * pd.crosstab(cells.obs["domain"], types, normalize="index")
    np.testing.assert_allclose(found.loc[expected.index, expected.columns], expected)
