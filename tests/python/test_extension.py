import pickle

import anndata as ad
import h5py
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, f1_score
from tissues import stripes

import parcella as pc

pytestmark = pytest.mark.filterwarnings("ignore:the query lacks")
KNOWN = [0, 1, 2, 3]


def counts(seed, regions=KNOWN):
    return stripes(seed=seed, regions=regions, n_side=32, n_genes=100)


def intensities(seed, regions=KNOWN):
    adata = stripes(seed=seed, regions=regions, n_side=32, n_genes=24)
    adata.X = 30 * (adata.X + np.random.default_rng(seed).gamma(4, 0.5, adata.shape)).astype("f4")
    return adata


@pytest.fixture(scope="module", params=[counts, intensities])
def make(request):
    return request.param


@pytest.fixture(scope="module")
def reference(make):
    return pc.tl.reference(make(0), "truth")


def extended(query, reference, **options):
    return pc.tl.extend(query, reference, copy=True, **options)


def accuracy(adata, **renamed):
    return (
        adata.obs["truth"].astype(str).replace(renamed) == adata.obs["domain"].astype(str)
    ).mean()


@pytest.mark.parametrize("variant", ["adaptive", "paper"])
@pytest.mark.parametrize("pseudo_nodes", ["selection", "sampling"])
def test_labels_carry_over_by_name(make, variant, pseudo_nodes):
    reference = pc.tl.reference(make(0), "truth", pseudo_nodes=pseudo_nodes)
    found = extended(make(1, [3, 1, 0, 2]), reference, variant=variant)
    assert accuracy(found) > 0.95
    is_right = found.obs["truth"].astype(str) == found.obs["domain"].astype(str)
    confidence = found.obs["confidence"]
    assert confidence.between(0, 1).all()
    assert is_right[confidence > 0.9].mean() >= is_right.mean()


def test_partial_and_noisy_labels_make_a_good_reference(make):
    adata, rng = make(0), np.random.default_rng(0)
    labels = adata.obs["truth"].copy()
    wrong = rng.random(len(labels)) < 0.2
    labels[wrong] = rng.permutation(labels[wrong])
    adata.obs["rough"] = labels.where(rng.random(len(labels)) < 0.4)
    assert accuracy(extended(make(1), pc.tl.reference(adata, "rough"))) > 0.9


def test_features_are_matched_by_name_and_the_missing_ones_listed(make, reference):
    query = make(1)
    expected = extended(query, reference).obs["domain"]
    extra = query[:, :3].copy()
    extra.var_names = ["x", "y", "z"]
    shuffled = ad.concat([extra, query[:, ::-1]], axis=1, merge="first")
    shuffled.var_names = shuffled.var_names.str.upper()
    assert extended(shuffled, reference).obs["domain"].equals(expected)

    with pytest.warns(UserWarning, match="lacks .* features: g1, g3"):
        found = extended(query[:, ::2], reference)
    assert accuracy(found) > 0.9
    missing = found.uns["parcella"]["domain"]["choices"]["missing_features"]
    assert missing == list(query.var_names[1::2])


def test_a_batch_shift_is_neither_a_domain_nor_novel(make, reference):
    query = make(1, [0, 0, 0, 1, 2])
    query.X *= 3 * np.random.default_rng(0).lognormal(0, 0.6, query.n_vars).astype("f4")
    assert accuracy(extended(query, reference)) > 0.95


@pytest.mark.parametrize("region", KNOWN)
def test_a_core_of_one_domain_stays_that_domain(make, reference, region):
    query = make(1, [region])
    query.X *= 2 * np.random.default_rng(0).lognormal(0, 0.1, query.n_vars).astype("f4")
    assert accuracy(extended(query, reference)) > 0.98


def test_novel_domains_are_named_alike_across_samples_and_described(make, reference):
    parts = {"a": make(1, [0, 1, 7, 2]), "b": make(2, [7, 3, 8, 1, 0]), "c": make(3)}
    found = extended(ad.concat(parts, label="sample", index_unique="-"), reference)
    assert accuracy(found, r7="novel_1", r8="novel_2") > 0.93
    table = found.uns["parcella"]["domain"]["novel_domains"].set_index("domain")
    assert table["samples"].to_dict() == {"novel_1": 2, "novel_2": 1}
    assert table["cells"]["novel_1"] == (found.obs["domain"] == "novel_1").sum()
    means = found.to_df().groupby(found.obs["domain"], observed=True).mean()
    ratios = means.loc["novel_1"] / means.loc[table["nearest_domain"]["novel_1"]]
    assert (ratios[table["higher"]["novel_1"].split(", ")] > 1.3).all()
    assert (ratios[table["lower"]["novel_1"].split(", ")] < 1 / 1.3).all()
    assert set(extended(parts["a"], reference, novel=False).obs["domain"]) <= set(reference.domains)


def test_a_sample_that_is_mostly_novel(make, reference):
    assert accuracy(extended(make(1, [7, 7, 7, 1]), reference), r7="novel_1") > 0.9


def test_a_sample_does_not_depend_on_the_others_or_on_threads(make, reference):
    both = ad.concat({"a": make(1), "b": make(2, [0, 7])}, label="sample", index_unique="-")
    alone = both[both.obs["sample"] == "b"]
    together = extended(both, reference, n_threads=8).obs.loc[alone.obs_names]
    single = extended(alone, reference, n_threads=1).obs
    pd.testing.assert_frame_equal(
        together[["domain", "confidence"]], single[["domain", "confidence"]]
    )


def test_the_next_reference_keeps_the_old_domains_and_learns_the_novel_ones(make, reference):
    found = extended(make(1, [0, 7, 1, 7, 8]), reference)
    following = pc.tl.reference(found).rename({"novel_1": "r7", "novel_2": "r8"})
    assert following.domains == ["r0", "r1", "r2", "r3", "r7", "r8"]
    later = make(2, [3, 8, 7, 2])
    assert accuracy(extended(later, following)) > 0.93
    assert accuracy(extended(later[:, 5:], following)) > 0.9

    found.obs["domain"] = found.obs["truth"]
    assert pc.tl.reference(found).domains == ["r0", "r1", "r7", "r8"]


def test_domains_can_be_merged_and_dropped(make, reference):
    merged = reference.rename({"r0": "outer", "r1": "outer"})
    assert merged.domains == ["outer", "r2", "r3"]
    assert accuracy(extended(make(1), merged), r0="outer", r1="outer") > 0.95
    assert accuracy(extended(make(1), reference.drop("r2")), r2="novel_1") > 0.93
    with pytest.raises(ValueError, match="no domain 'r9'; the domains are: r0"):
        reference.drop("r9")


def test_the_papers_variant_finds_a_domain_that_the_reference_lacks(make, reference):
    found = extended(make(1, [0, 7, 1, 2, 3]), reference, variant="paper")
    assert accuracy(found, r7="novel_1") > 0.9


def test_a_rare_novel_domain_is_found_in_a_large_sample():
    query = stripes(
        seed=1, regions=np.repeat([0, 1, 7, 2, 3], [15, 15, 1, 15, 15]), n_side=120, n_genes=100
    )
    found = extended(query, pc.tl.reference(counts(0), "truth")).obs
    assert f1_score(found["truth"] == "r7", found["domain"] == "novel_1") > 0.85


def test_a_higher_rate_of_false_novelty_finds_a_fainter_domain():
    query, other = counts(1, [0, 1, 1, 2, 3]), counts(2, [7])
    is_faint = np.abs(query.obsm["spatial"][:, 0] - 500) < 100
    is_replaced = is_faint[:, None] & (np.arange(query.n_vars) < 12)
    query.X = np.where(is_replaced, other.X, query.X)
    reference = pc.tl.reference(counts(0), "truth")
    strict, lax = (extended(query, reference, false_novelty=rate).obs for rate in (1e-9, 0.3))
    assert not strict["domain"].str.startswith("novel").any()
    assert f1_score(is_faint, lax["domain"] == "novel_1") > 0.8


def test_stains_of_another_contrast_are_neither_a_domain_nor_novel():
    query = intensities(1)
    powers = np.random.default_rng(0).choice([0.5, 2], query.n_vars)
    query.X = (100 * (query.X / 100) ** powers).astype("f4")
    assert accuracy(extended(query, pc.tl.reference(intensities(0), "truth"))) > 0.95


def test_bins_far_shallower_than_the_reference_are_pooled():
    query = stripes(seed=1, regions=[0, 1, 7, 2], n_side=120, n_genes=100)
    query.X = np.random.default_rng(0).binomial(query.X.astype(int), 0.03).astype("f4")
    query = query[query.X.sum(1) > 0]
    found = extended(query, pc.tl.reference(counts(0), "truth"))
    run = found.uns["parcella"]["domain"]
    assert run["choices"]["samples_pooled"] == 1
    assert accuracy(found, r7="novel_1") > 0.9
    assert run["novel_domains"]["cells"].tolist() == [(found.obs["domain"] == "novel_1").sum()]


def test_a_run_gets_its_own_labels_back_also_after_edits(shared_data, tmp_path):
    kidney = ad.read_h5ad(shared_data / "cohorts/kidney_codex.h5ad")
    pc.tl.partition(kidney, n_domains=6)
    kidney.obs["truth"] = kidney.obs["domain"]
    pc.tl.reference(kidney).save(tmp_path / "reference.h5")
    with h5py.File(tmp_path / "reference.h5") as file:
        assert file.attrs["format_version"] == 2
    reference = pc.Reference.load(tmp_path)
    assert accuracy(extended(kidney, reference)) > 0.94
    region = kidney[kidney.obs["sample"] == "reg015"]
    merged = extended(region, reference.rename({"1": "z", "4": "z"}))
    assert accuracy(merged, **{"1": "z", "4": "z"}) > 0.93
    assert "2" not in set(extended(region, reference.drop("2"), novel=False).obs["domain"])


def test_cell_types_that_a_query_lacks_are_absent_not_missing():
    cohort = pc.simulate(n_samples=2, n_domains=4, absent=True)
    control, disease = (cohort[cohort.obs["condition"] == name] for name in ("control", "disease"))
    reference = pc.tl.reference(disease, "truth", use_rep="cell_type")
    assert accuracy(extended(control, reference, use_rep="cell_type")) > 0.9


def test_unlike_queries_are_refused_with_the_reason():
    with pytest.raises(ValueError, match="only 15 of the reference's 100 features"):
        extended(counts(1)[:, :15], pc.tl.reference(counts(0), "truth"))
    with pytest.raises(
        ValueError, match="holds counts, but the reference was made from intensities"
    ):
        extended(counts(1), pc.tl.reference(intensities(0), "truth"))


def test_a_saved_reference_gives_the_same_labels(make, reference, tmp_path):
    reference.save(tmp_path / "reference.h5")
    assert pc.Reference.load(tmp_path / "reference.h5") == reference
    assert pickle.loads(pickle.dumps(reference)) == reference
    query = make(1, [0, 7, 2])
    assert extended(query, tmp_path).obs.equals(extended(query, reference).obs)
    with pytest.raises(FileExistsError, match="force=True"):
        reference.save(tmp_path / "reference.h5")


def truncate(path):
    path.write_bytes(path.read_bytes()[:20_000])


def flip_a_bit(path):
    with h5py.File(path) as file:
        offset = file["profiles"].id.get_offset()
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)


def make_newer(path):
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 3


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (truncate, "damaged"),
        (flip_a_bit, "checksum"),
        (make_newer, "upgrade Parcella"),
        (lambda path: counts(0).write_h5ad(path), "no Parcella reference"),
        (lambda path: path.unlink(), "no such reference"),
    ],
)
def test_a_spoilt_reference_gets_a_clear_error(tmp_path, spoil, message):
    path = tmp_path / "reference.h5"
    pc.tl.reference(intensities(0), "truth").save(path)
    spoil(path)
    with pytest.raises(
        ValueError if path.exists() else FileNotFoundError, match=f"reference.h5: .*{message}"
    ):
        pc.Reference.load(path)


def test_the_commands_from_a_first_run_to_the_next_reference(cli, tmp_path):
    def domains_in(folder):
        return pd.read_csv(tmp_path / folder / "cells.csv", dtype=str)["domain"]

    first, query = counts(0), counts(1, [0, 7, 2, 3])
    first.write_h5ad(tmp_path / "first.h5ad")
    query.write_h5ad(tmp_path / "query.h5ad")
    for line in [
        "scgp first.h5ad -o run -k 4",
        "extend query.h5ad --reference run/reference.h5 -o from_run --outputs cells",
        "reference first.h5ad --labels truth -o truth.h5",
        "extend query.h5ad --reference truth.h5 -o extended",
        "reference extended --rename novel_1=r7 --drop r1 -o next.h5",
        "extend query.h5ad --reference next.h5 -o again --outputs cells",
    ]:
        cli(*line.split(), cwd=tmp_path)
    assert adjusted_rand_score(query.obs["truth"], domains_in("from_run")) > 0.9
    in_python = extended(query, pc.tl.reference(first, "truth")).obs["domain"]
    assert list(domains_in("extended")) == list(in_python)
    assert list(pd.read_csv(tmp_path / "extended/novel_domains.csv")["domain"]) == ["novel_1"]
    assert (domains_in("again") == query.obs["truth"].to_numpy()).mean() > 0.95


def test_an_sgae_reference_embeds_queries_as_it_did_its_own_cells(make):
    adata = make(0)
    pc.tl.sgae(adata, n_domains=4)
    reference = pc.Reference.from_bytes(pc.tl.reference(adata).to_bytes())
    again = extended(make(0), reference)
    assert (again.obs["domain"] == adata.obs["domain"]).mean() > 0.97
    gap = np.linalg.norm(again.obsm["X_sgae"] - adata.obsm["X_sgae"])
    assert gap < 0.05 * np.linalg.norm(adata.obsm["X_sgae"])


def test_cortical_layers_carry_to_sections_with_half_the_genes(shared_data):
    first, *others = map(ad.read_h5ad, sorted(shared_data.glob("annotated/dlpfc_counts_*")))
    reference = pc.tl.reference(first, "truth")
    found = [extended(other, reference).obs.dropna(subset="truth") for other in others]
    assert np.mean([adjusted_rand_score(obs["truth"], obs["domain"]) for obs in found]) >= 0.75
    assert pd.concat(found)["domain"].str.startswith("novel").mean() <= 0.02


def test_glomeruli_return_as_one_novel_domain(shared_data):
    kidney = ad.read_h5ad(shared_data / "cohorts/kidney_codex.h5ad")
    kidney = kidney[kidney.obs["scgp_published"].notna()]
    published = kidney.obs["scgp_published"].astype(int)
    is_first = kidney.obs["sample"].cat.codes < 2
    reference = pc.tl.reference(kidney[is_first & published.isin([0, 1, 2, 4])], "scgp_published")
    found = extended(kidney[~is_first], reference).obs["domain"]
    assert f1_score(published[~is_first] == 3, found == "novel_1") >= 0.8


def test_numbered_domains_are_edited_by_their_numbers():
    reference = pc.tl.reference(pc.tl.partition(counts(0), n_domains=4, copy=True))
    assert reference.rename({1: "core"}).drop(2).drop([3]).domains == ["core", "4"]


def test_options_that_do_nothing_with_a_reference_say_so():
    with pytest.warns(UserWarning, match="`n_components`"):
        reference = pc.tl.reference(counts(0), "truth", n_components=5)
    with pytest.warns(UserWarning, match="shifts each sample alone"):
        extended(counts(1), reference, batch_key="truth")


def test_a_reference_from_a_result_follows_the_run_and_spares_it(cli, tmp_path):
    def made(*options):
        cli("reference", "run", "-o", "made.h5", "--force", *options, cwd=tmp_path)
        return pc.Reference.load(tmp_path / "made.h5")

    counts(0).write_h5ad(tmp_path / "a.h5ad")
    options = ["-k", "4,3", "--exclude", "g1*", "--variable-genes", 70]
    cli("partition", "a.h5ad", "-o", "run", *options, cwd=tmp_path)
    own = pc.Reference.load(tmp_path / "run")
    assert made() == made("--labels", "domain") == own
    coarse = made("--labels", "domain_k3")
    assert (len(coarse.domains), coarse.features) == (3, own.features)
    assert made("--pseudo-nodes", "sampling") != own
    assert "takes only --rename and --drop" in cli.error(
        "reference", "made.h5", "-o", "other.h5", "--exclude", "g2", cwd=tmp_path
    )
    assert "would destroy the input" in cli.error(
        "extend", "a.h5ad", "--reference", "run", "-o", "run", "--force", cwd=tmp_path
    )


def test_a_reference_in_python_follows_the_run(tmp_path):
    adata = counts(0)
    adata.layers["counts"], adata.X = adata.X, np.log1p(adata.X)
    options = {"layer": "counts", "exclude": ("g1*",), "n_top_genes": 70, "seed": 3}
    pc.tl.partition(adata, n_domains=4, **options)
    adata.write_h5ad(tmp_path / "a.h5ad")
    adata.obs["copy"] = adata.obs["domain"]
    told = pc.tl.reference(adata, "copy", **options)
    assert pc.tl.reference(ad.read_h5ad(tmp_path / "a.h5ad")) == told
    assert pc.tl.reference(adata, use_rep="X") == pc.tl.reference(adata, "copy", seed=3) != told
