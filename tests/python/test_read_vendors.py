"""Each program's table or folder, written here with the headers that the program writes."""

import gzip
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse
from tables import MARKERS, assert_same_cells, cell_table, dense, read_table, write_10x

import parcella as pc

FRAME = cell_table(40).assign(cell_id=range(1, 41))
# So small that they look like logarithms.
FRAME[MARKERS] = (FRAME[MARKERS] / 50).round(5)
OTHER = np.random.default_rng(1).gamma(2, 50, 40).round(3)
COUNTS = np.random.default_rng(0).poisson(2, (40, 3))


def named(pattern, markers=MARKERS):
    return {pattern.format(m): FRAME.get(m, OTHER) for m in markers}


def others(*patterns):
    return {pattern.format(marker): OTHER for pattern in patterns for marker in MARKERS}


QUPATH = {"Object ID": FRAME.cell_id, "Centroid X µm": FRAME.x, "Centroid Y µm": FRAME.y}
HALO = {"Image Location": "a.qptiff", "Object Id": FRAME.cell_id, "XMin": FRAME.x - 4}
HALO |= {"XMax": FRAME.x + 4, "YMin": FRAME.y - 2, "YMax": FRAME.y + 2}
TABLES = {
    "qupath": QUPATH
    | named("Cell: {} mean")
    | others("ROI: 0.50 µm per pixel: {}: Mean")
    | others("Circle: Diameter 25.0 µm: 0.50 µm per pixel: {}: Mean"),
    "halo": HALO | named("{} Cell Intensity") | others("{} Nucleus Intensity", "{} Positive"),
    "inform": {"Sample Name": "a.im3", "Cell ID": FRAME.cell_id, "Cell X Position": FRAME.x}
    | {"Cell Y Position": FRAME.y, "Nucleus Area (pixels)": OTHER, "Confidence": "89.36 %"}
    | named("Entire Cell {} Mean (Normalized Counts)", [*MARKERS, "Autofluorescence"])
    | others("Nucleus {} Mean (Normalized Counts)", "Entire Cell {} Std Dev (Normalized Counts)"),
    "mcmicro": {"CellID": FRAME.cell_id}
    | named("{}")
    | {"X_centroid": FRAME.x, "Y_centroid": FRAME.y, "Area": OTHER, "MajorAxisLength": OTHER},
}


@pytest.mark.parametrize("program", TABLES)
def test_a_programs_means_are_linear_however_small(tmp_path, program):
    adata = read_table(tmp_path, pd.DataFrame(TABLES[program]))
    assert_same_cells(adata, FRAME)
    assert adata.uns["parcella"]["read"]["format"] == program
    assert adata.uns["parcella"]["values"]["kind"] == "intensities"


@pytest.mark.parametrize("pattern", ["{c}: {m}: {s}", "{m}: {c}: {s}", "{c}: {m} {s}", "{m}: {s}"])
def test_qupath_channels_may_be_named_like_compartments(tmp_path, pattern):
    channels = ["CD8", "Membrane", "Mast Cell", "Total Tau", "Cell Trace"]
    columns = {
        pattern.format(c=compartment, m=channel, s=statistic): OTHER + 100 * i + 10 * j + k
        for i, compartment in enumerate(["Nucleus", "Membrane", "Cell"])
        for j, statistic in enumerate(["Mean", "Max"])
        for k, channel in enumerate(channels)
    }
    adata = read_table(tmp_path, pd.DataFrame(QUPATH | columns))
    assert list(adata.var_names) == channels
    np.testing.assert_allclose(adata.X, OTHER[:, None] + 200 + np.arange(5), rtol=1e-6)


def test_a_marker_of_one_compartment_is_kept(tmp_path):
    columns = named("{} Nucleus Intensity", MARKERS[:1])
    columns |= named("{} Cytoplasm Intensity", MARKERS[1:])
    assert_same_cells(read_table(tmp_path, pd.DataFrame(HALO | columns)), FRAME)


@pytest.mark.parametrize("program", TABLES)
@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_a_programs_columns_is_free(tmp_path, program, seed):
    frame = pd.DataFrame(TABLES[program]).assign(checked=1, remark="fine")
    adata = read_table(tmp_path, frame.sample(frac=1, axis=1, random_state=seed))
    assert sorted(adata.var_names) == sorted(MARKERS)
    assert_same_cells(adata[:, MARKERS], FRAME)


REGIONS = np.repeat([1, 2], 20)
PLANES = np.arange(40) % 5 + 3
CODEX = {
    "cyc002_ch003_{}": {"cell_id": FRAME.cell_id, "region": REGIONS, "x": FRAME.x, "y": FRAME.y}
    | {"z": PLANES, "x_tile": FRAME.x % 700, "size": OTHER, "homogeneity": OTHER},
    "{}:Cyc_2_ch_3": {"EventID": OTHER, "File Name": REGIONS, "patients": OTHER}
    | {"cell_id:cell_id": FRAME.cell_id, "X:X": FRAME.x, "Y:Y": FRAME.y, "Z:Z": PLANES}
    | {"X_withinTile:X_withinTile": FRAME.x % 700, "Profile_Homogeneity:Fiter1": OTHER},
}


@pytest.mark.parametrize("pattern", CODEX)
def test_codex_is_flat_and_its_regions_are_samples(tmp_path, pattern):
    adata = read_table(tmp_path, pd.DataFrame(CODEX[pattern] | named(pattern)))
    assert_same_cells(adata, FRAME.assign(**named(pattern)), list(named(pattern)))
    assert list(adata.obs["sample"].astype(int)) == list(REGIONS)


@pytest.mark.parametrize("of", ["", "Cells_"])
def test_cellprofiler(tmp_path, of):
    means = named(of + "Intensity_MeanIntensity_{}")
    columns = {"ImageNumber": REGIONS, "ObjectNumber": FRAME.cell_id} | means
    columns |= {of + "Location_Center_X": FRAME.x, of + "Location_Center_Y": FRAME.y}
    columns |= others(of + "Intensity_MaxIntensity_{}", of + "Intensity_MeanIntensityEdge_{}")
    columns |= others(of + "Location_MaxIntensity_X_{}", of + "Texture_Contrast_{}_3_00")
    adata = read_table(tmp_path, pd.DataFrame(columns))
    assert_same_cells(adata, FRAME.assign(**means), list(means))
    assert list(adata.obs["sample"].astype(int)) == list(REGIONS)


def test_steinbock(tmp_path):
    cells = FRAME.rename(columns={"cell_id": "Object", "y": "centroid-0", "x": "centroid-1"})
    for folder, columns in (
        ("intensities", MARKERS),
        ("regionprops", ["centroid-0", "centroid-1"]),
    ):
        (tmp_path / folder).mkdir()
        part = cells[["Object", *columns]][:: 1 if folder == "intensities" else -1]
        part.to_csv(tmp_path / folder / "roi.csv", index=False)
    (tmp_path / "images.csv").write_text("image,width_px,acquisition_width_um\nroi.tiff,200,100\n")
    adata = pc.read(tmp_path)
    assert_same_cells(adata, FRAME.assign(cell_id="roi_" + FRAME.cell_id.astype(str)))
    assert adata.uns["parcella"]["um_per_unit"] == 0.5


def counted(ids):
    return FRAME.assign(cell_id=ids, **dict(zip(MARKERS, COUNTS.T, strict=True)))


def test_merscope(tmp_path):
    cells = counted([str(10**38 + i) for i in range(40)])
    values = cells[["cell_id", *MARKERS]].rename(columns={"cell_id": "cell"})
    values.assign(**{"Blank-1": 1}).to_csv(tmp_path / "cell_by_gene.csv", index=False)
    places = {"EntityID": cells.cell_id, "center_x": cells.x, "center_y": cells.y}
    pd.DataFrame(places)[::-1].to_csv(tmp_path / "cell_metadata.csv", index=False)
    assert_same_cells(pc.read(tmp_path), cells)


def test_cosmx_ids_are_those_of_seurat_and_squidpy(tmp_path):
    keys = pd.DataFrame({"fov": np.repeat([10, 2], 20), "cell_ID": np.tile(np.arange(20), 2)})
    cells = counted(keys["cell_ID"].astype(str) + "_" + keys["fov"].astype(str))
    keys.join(cells[MARKERS]).assign(NegPrb1=1).to_csv(tmp_path / "S_exprMat_file.csv", index=False)
    places = keys.assign(CenterX_global_px=cells.x, CenterY_global_px=cells.y, Area=100)
    places = places.assign(**{"Area.um2": 1.44})[keys["cell_ID"] > 0]
    places[::-1].to_csv(tmp_path / "S_metadata_file.csv", index=False)
    adata = pc.read(tmp_path)
    assert_same_cells(adata, cells[keys["cell_ID"] > 0])
    assert adata.uns["parcella"]["um_per_unit"] == 0.12


@pytest.mark.parametrize("totals", ["Total", ""])
def test_slide_seq(tmp_path, totals):
    cells = counted([f"ACG{i}" for i in range(40)])
    genes = cells.set_index("cell_id")[MARKERS].T.rename_axis("Row")
    genes.to_csv(tmp_path / "MappedDGEForR.csv")
    places = {"barcodes": cells.cell_id, "xcoord": cells.x, "ycoord": cells.y}
    pd.DataFrame(places)[::-1].to_csv(tmp_path / "BeadLocationsForR.csv", index=False)
    assert_same_cells(pc.read(tmp_path), cells)
    genes.loc[totals] = genes.sum()
    genes.to_csv(tmp_path / "MappedDGEForR.csv")
    with pytest.raises(ValueError, match="last row holds totals"):
        pc.read(tmp_path)


@pytest.mark.parametrize(
    "header",
    ["geneID,x,y,MIDCount", "feature_name,x_location,y_location,qv", "gene,global_x,global_y,fov"],
)
def test_totals_under_molecules_are_refused(tmp_path, header):
    (tmp_path / "rows.csv").write_text(f"{header}\nA,1,2,30\nB,4,5,30\nTotal,5,7,60\n")
    with pytest.raises(ValueError, match="last row holds totals"):
        pc.read(tmp_path / "rows.csv")


ROWS, COLUMNS = np.divmod(np.arange(40), 8)
POSITIONS = ["in_tissue", "array_row", "array_col", "pxl_row_in_fullres", "pxl_col_in_fullres"]


def spots(pixel, is_hd=False):
    columns = COLUMNS if is_hd else 2 * COLUMNS + ROWS % 2
    y, x = (8 * ROWS, 8 * columns) if is_hd else (50 * 3**0.5 * ROWS, 50 * columns)
    ids = [f"s_008um_{r:05}_{c:05}-1" if is_hd else f"B{r}-{c}" for r, c in np.c_[ROWS, columns]]
    places = dict(zip(POSITIONS, [1, ROWS, columns, y / pixel, x / pixel], strict=True))
    return pd.DataFrame(places, pd.Index(ids, name="barcode"))


def write_mtx(folder, prefix, barcodes):
    io.mmwrite(folder / f"{prefix}matrix.mtx", sparse.coo_matrix(COUNTS.T))
    (folder / f"{prefix}barcodes.tsv").write_text("\n".join(barcodes))
    genes = "".join(f"ENSG{i}\t{gene}\tGene Expression\n" for i, gene in enumerate(MARKERS))
    (folder / f"{prefix}features.tsv").write_text(genes)


def zip_as_geo_does(folder):
    files = [file for file in folder.rglob("*.*") if file.suffix != ".h5"]
    subprocess.run(["gzip", *files], check=True)


@pytest.mark.parametrize(
    ("matrix", "positions"),
    [
        ("{}_filtered_feature_bc_matrix.h5", "{}_tissue_positions.csv"),
        ("{}.h5", "{}_spatial_tissue_positions_list.csv"),
        ("{}_", "{}_tissue_positions.csv"),
        ("{}.filtered_feature_bc_matrix_", "{}_spatial/spatial/tissue_positions.csv"),
    ],
)
def test_visium_as_geo_deposits_it(tmp_path, matrix, positions):
    slides = {
        "GSM1_A": spots(0.5),
        "GSM1_A2": spots(0.5).assign(pxl_row_in_fullres=lambda s: -s["pxl_row_in_fullres"]),
    }
    for name, places in slides.items():
        path = tmp_path / positions.format(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        places.to_csv(path)
        if matrix.endswith(".h5"):
            write_10x(tmp_path / matrix.format(name), COUNTS, places.index, MARKERS)
        else:
            write_mtx(tmp_path, matrix.format(name), places.index)
    zip_as_geo_does(tmp_path)
    adata = pc.read(tmp_path)
    assert adata.uns["parcella"]["um_per_unit"] == pytest.approx(0.5)
    assert set(adata.obs["sample"]) == set(slides)
    for name, places in slides.items():
        slide = adata[adata.obs["sample"] == name]
        np.testing.assert_array_equal(dense(slide.X), COUNTS)
        np.testing.assert_allclose(slide.obsm["spatial"], places[POSITIONS[:2:-1]])


@pytest.mark.parametrize("has_scale", [True, False])
def test_visium_hd_as_geo_deposits_it(tmp_path, has_scale):
    places = spots(0.2738, is_hd=True)
    places.reset_index().to_parquet(tmp_path / "GSM1_tissue_positions.parquet")
    write_10x(tmp_path / "GSM1_filtered_feature_bc_matrix.h5", COUNTS, places.index, MARKERS)
    zip_as_geo_does(tmp_path)
    if has_scale:
        scale = b'{"microns_per_pixel": 0.274, "bin_size_um": 8.0}'
        (tmp_path / "GSM1_scalefactors_json.json.gz").write_bytes(gzip.compress(scale))
    notes = pc.read(tmp_path).uns["parcella"]
    assert notes["um_per_unit"] == pytest.approx(0.274 if has_scale else 0.2738)
    assert notes["read"]["format"] == "visium-hd"


def test_xenium_as_geo_deposits_it(tmp_path):
    cells = counted([f"abc{i}-1" for i in range(40)])
    write_mtx(tmp_path, "GSM1_", cells.cell_id)
    places = {"cell_id": cells.cell_id, "x_centroid": cells.x, "y_centroid": cells.y}
    pd.DataFrame(places).to_parquet(tmp_path / "GSM1_cells.parquet")
    zip_as_geo_does(tmp_path)
    assert_same_cells(pc.read(tmp_path), cells)


def test_positions_of_no_name_serve_one_matrix_alone(tmp_path):
    (tmp_path / "spatial").mkdir()
    places = spots(0.5)
    places.to_csv(tmp_path / "spatial/tissue_positions.csv")
    write_10x(tmp_path / "A_filtered_feature_bc_matrix.h5", COUNTS, places.index, MARKERS)
    assert pc.read(tmp_path).n_obs == 40
    write_10x(tmp_path / "B_filtered_feature_bc_matrix.h5", COUNTS, places.index, MARKERS)
    with pytest.raises(ValueError, match="could belong to any of A, B"):
        pc.read(tmp_path)


def test_a_gene_is_matched_by_its_symbol_or_its_id(tmp_path):
    places = spots(0.5)
    (tmp_path / "a").mkdir()
    places.to_csv(tmp_path / "a/tissue_positions.csv")
    write_mtx(tmp_path / "a", "", places.index)
    table = counted(range(40)).rename(columns={m: f"ENSG{i}" for i, m in enumerate(MARKERS)})
    table.iloc[:, ::-1].to_csv(tmp_path / "b.csv", index=False)
    for step, names in ((1, MARKERS), (-1, ["ENSG0", "ENSG1", "ENSG2"])):
        adata = pc.read([tmp_path / "a", tmp_path / "b.csv"][::step], um_per_unit=1)
        np.testing.assert_array_equal(dense(adata[:, names].X), np.vstack([COUNTS, COUNTS]))
