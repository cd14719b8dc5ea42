"""scanpy and squidpy find Parcella's results where they look for their own."""

import anndata as ad
import matplotlib.pyplot as plt
import numpy as np
import pytest
import scanpy as sc
from scipy import sparse

import parcella as pc


@pytest.fixture
def adata():
    plt.switch_backend("agg")
    adata = pc.simulate(n_samples=2, n_cells=300, n_domains=3, n_features=12)
    pc.tl.partition(adata, n_domains=3)
    yield adata
    plt.close("all")


def test_scanpy_plots_the_markers(adata):
    markers = pc.tl.markers(adata)
    plot = sc.pl.rank_genes_groups_dotplot(adata, n_genes=2, dendrogram=False, return_fig=True)
    plot.make_figure()
    assert list(plot.var_names) == markers.query("rank <= 2")["feature"].to_list()
    theirs = sc.get.rank_genes_groups_df(adata, None)
    np.testing.assert_allclose(theirs["pvals_adj"], markers["p_adjusted"])
    np.testing.assert_allclose(theirs["pct_nz_group"], markers["share_in"])


def test_scanpy_plots_paga(adata):
    adata.obs["domain"] = adata.obs["domain"].cat.reorder_categories(["3", "1", "2"])
    paga = pc.tl.trajectory(adata).paga
    sc.pl.paga(adata, layout="circle", show=False)
    assert adata.uns["paga"]["pos"].shape == (3, 2)
    place = adata.obs["domain"].cat.categories.get_loc
    for pair in paga.itertuples():
        assert (
            adata.uns["paga"]["connectivities"][place(pair.domain_b), place(pair.domain_a)]
            == pair.connectivity
        )
    assert list(adata.uns["domain_sizes"]) == adata.obs["domain"].value_counts(sort=False).to_list()


def test_the_graph_that_squidpy_reads_gives_the_borders(adata):
    borders = pc.tl.borders(adata)
    graph = adata.obsp["spatial_connectivities"]
    assert isinstance(graph, sparse.csr_matrix)
    for pair in borders.itertuples():
        own, other = (
            (adata.obs["domain"] == name).to_numpy() for name in (pair.domain, pair.neighbor)
        )
        assert graph[own][:, other].sum() == pair.n_edges


def test_parcellas_entries_are_replaced_and_the_users_stay(adata, tmp_path):
    def analyse(**settings):
        pc.tl.markers(adata, **settings)
        pc.tl.trajectory(adata, **settings)
        pc.tl.borders(adata, **settings, max_edge=12 if settings else None)

    analyse()
    edges = adata.obsp["spatial_connectivities"].nnz
    adata.write_h5ad(tmp_path / "a.h5ad")
    adata = ad.read_h5ad(tmp_path / "a.h5ad")
    analyse(key="truth")
    assert (
        adata.uns["rank_genes_groups"]["params"]["groupby"]
        == adata.uns["paga"]["groups"]
        == "truth"
    )
    assert adata.obsp["spatial_connectivities"].nnz < edges

    sc.tl.rank_genes_groups(adata, "cell_type", method="t-test")
    adata.uns["paga"]["connectivities"] = sparse.identity(3, format="csr")
    adata.obsp["spatial_connectivities"] = sparse.identity(adata.n_obs, format="csr")
    with pytest.warns(UserWarning, match="is not Parcella's"):
        analyse()
    assert adata.uns["rank_genes_groups"]["params"]["groupby"] == "cell_type"
    assert adata.uns["parcella_markers"]["params"]["groupby"] == "domain"
    assert adata.uns["paga"]["groups"] == "truth"
    assert adata.obsp["spatial_connectivities"].nnz == adata.n_obs
