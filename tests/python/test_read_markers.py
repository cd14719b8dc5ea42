"""Which columns of a table are markers, and what their values are."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from tables import MARKERS, cell_table, dense, read_table, two_domains

import parcella as pc

FRAME = cell_table(600)
RNG = np.random.default_rng(1)


def noise(frame=FRAME):
    return RNG.gamma(2, 50, len(frame)).round(3)


def with_channels(names):
    return FRAME.assign(**{name: noise() for name in names})


def clustered(adata):
    passive = adata.uns["parcella"].get("passive_features", [])
    return [name for name in adata.var_names if name not in passive]


@pytest.mark.parametrize(
    "names",
    [
        ["C", "Na", "Si", "Ta", "Au", "Ca40", "56Fe", "Noodle"],
        ["80ArAr", "127I", "131Xe", "Xe134_134Xe", "138Ba", "190BCKG", "Pb208Di", "Ru100"],
        ["DNA1", "DNA2", "Ir191_DNA", "Yb176_HistoneH3", "DAPI (DAPI)", "Sample AF", "DRAQ5"],
        ["DNA_1", "DNA_2", "DNA_3", "AF488", "A488_background"],
        ["NegPrb3", "Ms IgG1", "Blank-12", "SystemControl7"],
        ["Sphericity", "Ellipticity (oblate)", "Profile_Homogeneity", "Location_Center_Z"],
    ],
    ids=["MIBI", "IMC", "stains", "cycles", "controls", "shapes"],
)
def test_what_is_no_marker(tmp_path, names):
    assert clustered(read_table(tmp_path, with_channels(names))) == MARKERS


def test_markers_that_look_like_none(tmp_path):
    names = ["Clusterin", "AF488", "CD3 AF 594", "CD8-AF532", "C", "C3", "CA9", "P53", "K14", "AR"]
    names += ["DNA-PKcs", "DNA2", "pHH3", "IdU_I127", "Nd142", "Flagellin", "Na-K ATPase"]
    assert clustered(read_table(tmp_path, with_channels(names))) == MARKERS + names


COPIES = {
    "in another unit": FRAME.x * 0.325 + 7,
    "turned": 0.6 * FRAME.x - 0.8 * FRAME.y,
    "with noise": FRAME.y + RNG.normal(0, 2, len(FRAME)),
    "within a tile": (FRAME.x % 1000 / 0.18).round(),
    "a running number": RNG.permutation(len(FRAME)) + 1,
    "a section's depth": RNG.choice([-0.04, -0.09, 0.11], len(FRAME)),
}


@pytest.mark.parametrize("copy", COPIES)
def test_the_values_show_what_is_no_marker(tmp_path, copy):
    adata = read_table(tmp_path, FRAME.assign(CD99=COPIES[copy]))
    assert list(adata.var_names) == MARKERS
    np.testing.assert_allclose(adata.obs["CD99"], COPIES[copy], rtol=1e-6)


def test_grey_levels_and_scores_are_no_labels(tmp_path):
    frame = cell_table(3000)
    frame["CD8"] = RNG.integers(20, 90, 3000)
    assert list(read_table(tmp_path, frame).var_names) == [*MARKERS, "CD8"]
    frame[MARKERS] = RNG.integers(1, 4, (3000, 3))
    assert list(read_table(tmp_path, frame).var_names) == [*MARKERS, "CD8"]


def test_a_steep_gradient_is_a_marker(tmp_path):
    frame = FRAME.assign(WNT=(FRAME.x + 100) * RNG.lognormal(0, 0.1, len(FRAME)))
    assert clustered(read_table(tmp_path, frame)) == [*MARKERS, "WNT"]


@pytest.mark.parametrize("is_one_file", [True, False])
def test_one_value_for_each_sample_is_an_annotation(tmp_path, is_one_file):
    parts = [
        cell_table(100, seed).assign(sample=f"s{seed}", dose=dose, CD8=stain)
        for seed, (dose, stain) in enumerate([(0, 0), (61.2, noise()[:100]), (2.5, noise()[:100])])
    ]
    paths = []
    for i, part in enumerate([pd.concat(parts)] if is_one_file else parts):
        paths.append(tmp_path / f"{i}.csv")
        part.to_csv(paths[-1], index=False)
    adata = pc.read(paths)
    assert list(adata.var_names) == [*MARKERS, "CD8"]
    assert list(adata.obs["dose"]) == [0] * 100 + [61.2] * 100 + [2.5] * 100


@pytest.mark.parametrize("gap", ["", "n.d.", "#DIV/0!", "0", "1"])
@pytest.mark.parametrize("step", [1, -1])
def test_the_first_rows_do_not_decide(tmp_path, gap, step):
    frame = cell_table(9000).astype({"CD3": object})
    frame.loc[:4999, "CD3"] = gap
    adata = read_table(tmp_path, frame[::step])[frame["cell_id"]]
    assert list(adata.var_names) == MARKERS
    wanted = pd.to_numeric(frame["CD3"], errors="coerce").to_numpy("f4")
    np.testing.assert_array_equal(dense(adata.X)[:, 0], wanted)


@pytest.mark.parametrize("step", [1, -1])
def test_other_text_in_a_marker_is_refused_wherever_it_is(tmp_path, step):
    frame = cell_table(9000).astype({"CD3": object})
    frame.loc[:4999, "CD3"] = "failed"
    with pytest.raises(ValueError, match="column 'CD3': 'failed' is not a number"):
        read_table(tmp_path, frame[::step])


def test_a_label_that_looks_like_a_gap_is_kept(tmp_path):
    assert set(read_table(tmp_path, FRAME.assign(diagnosis="ND")).obs["diagnosis"]) == {"ND"}


def domains_of(folder, frame):
    adata = read_table(folder, frame)
    pc.tl.partition(adata, n_domains=2)
    return adata.obs["domain"].astype(object).sort_index()


@pytest.fixture(scope="module")
def tissue():
    adata = two_domains(500)
    frame = adata.to_df().round(3).reset_index(names="cell_id")
    frame[["x", "y"]] = adata.obsm["spatial"]
    return frame


def test_cells_with_a_gap_stay_unassigned(tmp_path, tissue):
    frame = tissue.assign(Sphericity=np.where(tissue.index % 2, 0.5, np.nan))
    frame.loc[:6, "CD3"] = np.nan
    with pytest.warns(UserWarning, match="7 of 500 cells"):
        domains = domains_of(tmp_path, frame)
    assert set(domains.index[domains.isna()]) == set(frame["cell_id"][:7])


@pytest.mark.parametrize("seed", range(8))
def test_order_and_irrelevant_columns_never_change_the_labels(tmp_path, tissue, seed):
    rng = np.random.default_rng(seed)
    cells = len(tissue)
    irrelevant = {
        "remark": rng.choice(["fine", "dim", ""], cells),
        "checked": rng.integers(0, 2, cells),
        "n": rng.permutation(cells),
        "weight": 61.5,
        "east": 3 * tissue["x"] - 40,
        "Volume": rng.gamma(2, 50, cells),
        "DAPI": rng.gamma(2, 50, cells),
        "unused": np.nan,
    }
    chosen = rng.choice(list(irrelevant), 4, replace=False)
    frame = tissue.assign(**{name: irrelevant[name] for name in chosen})
    frame = frame.iloc[rng.permutation(cells), rng.permutation(frame.shape[1])]
    pd.testing.assert_series_equal(domains_of(tmp_path, frame), domains_of(tmp_path, tissue))


@pytest.mark.parametrize(
    "transform",
    [np.log1p, lambda x: np.arcsinh(x / 5), lambda x: (x - x.mean(0)) / x.std(0)],
    ids=["log", "arcsinh", "z-score"],
)
@pytest.mark.parametrize("are_counts", [False, True])
@pytest.mark.parametrize("place", [0, 2])
def test_a_transformed_input_among_raw_ones_is_refused(tmp_path, transform, are_counts, place):
    for i in range(3):
        frame = cell_table(300, i)
        if are_counts:
            frame[MARKERS] = RNG.poisson(frame[MARKERS] / 50)
        if i == place:
            frame[MARKERS] = transform(frame[MARKERS])
        frame.to_csv(tmp_path / f"s{i}.csv", index=False)
    with pytest.raises(ValueError, match=f"values of s{place} are logged or scaled"):
        pc.read(sorted(tmp_path.iterdir()))


def test_a_dim_input_is_not_taken_for_a_logged_one(tmp_path):
    for i, gain in enumerate([1, 0.02, 0.5]):
        frame = cell_table(300, i)
        adata = ad.AnnData(gain * frame[MARKERS].to_numpy("f4"))
        adata.obsm["spatial"] = frame[["x", "y"]].to_numpy()
        adata.write_h5ad(tmp_path / f"s{i}.h5ad")
    assert pc.read(sorted(tmp_path.iterdir())).n_obs == 900
