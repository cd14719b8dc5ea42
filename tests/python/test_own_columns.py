"""Parcella replaces only what it wrote into an AnnData, and replaces that whole."""

import anndata as ad
import numpy as np
import pytest

import parcella as pc


@pytest.fixture
def adata():
    adata = pc.simulate(n_samples=2, n_cells=400)
    pc.tl.partition(adata, n_domains=[3, 4], levels=[2])
    return adata


@pytest.mark.parametrize(
    ("slot", "name", "write"),
    [
        ("obs", "instance", pc.tl.instances),
        ("obs", "border_distance", pc.tl.instances),
        ("obs", "pseudotime", lambda adata: pc.tl.trajectory(adata, root="1")),
        ("obs", "domain_k5", lambda adata: pc.tl.partition(adata, n_domains=[3, 5])),
        ("obs", "confidence", lambda adata: pc.tl.partition(adata, n_domains=3)),
        ("obsm", "spatial_registered", lambda adata: pc.tl.register_sections(adata, spacing=9)),
    ],
)
def test_the_users_own_is_kept_once(adata, slot, name, write):
    own = np.full((adata.n_obs, 2) if slot == "obsm" else adata.n_obs, -7.0)
    getattr(adata, slot)[name] = own
    with pytest.warns(UserWarning, match=f"kept as {slot}..input_{name}"):
        write(adata)
    write(adata)
    np.testing.assert_array_equal(getattr(adata, slot)[f"input_{name}"], own)
    assert [key for key in getattr(adata, slot) if key.startswith("input_")] == [f"input_{name}"]


@pytest.mark.parametrize("between", ["nothing", "file", "sorting", "subset"])
def test_a_rerun_leaves_nothing_of_the_earlier_one(adata, tmp_path, between):
    pc.tl.instances(adata)
    pc.tl.partition(adata, n_domains=[2, 3], key_added="other")
    if between == "file":
        adata.write_h5ad(tmp_path / "a.h5ad")
        adata = ad.read_h5ad(tmp_path / "a.h5ad")
    whole = adata
    adata = {"sorting": adata[::-1], "subset": adata[50:]}.get(between, adata)
    pc.tl.partition(adata, n_domains=5)
    added = set(adata.obs) - set(pc.simulate(n_samples=2, n_cells=400).obs)
    levels = {f"{key}{level}" for key in ("domain", "other") for level in ("", "_coarse", "_fine")}
    assert added == levels | {"confidence", "other_confidence", "other_k2", "other_k3"}
    if adata is not whole:
        assert "domain_k4" in whole.obs
        assert "obs/domain_k4" in whole.uns["parcella"]["written"]["paths"]


def test_domains_that_the_user_has_named_are_kept(adata):
    adata.obs["domain"] = adata.obs["domain"].cat.rename_categories({"1": "cortex"})
    with pytest.warns(UserWarning, match="input_domain"):
        pc.tl.partition(adata, n_domains=3)
    assert "cortex" in set(adata.obs["input_domain"])


def test_the_command_moves_an_earlier_result_aside_whole(cli, adata, tmp_path):
    adata.write_h5ad(tmp_path / "a.h5ad")
    cli("partition", tmp_path / "a.h5ad", "-o", tmp_path / "out", "-k", 5, "--outputs", "h5ad")
    written = ad.read_h5ad(tmp_path / "out/result.h5ad")
    own = {name for name in written.obs if name.startswith("domain")}
    assert own == {"domain", "domain_coarse", "domain_fine"}
    assert list(written.obs["input_domain_k4"]) == list(adata.obs["domain_k4"])
    pc.tl.partition(written, n_domains=2)
    assert "input_input_domain" not in written.obs
