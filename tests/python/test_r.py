"""The examples of docs/r.md, on two Visium sections whose barcodes repeat."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imsave
from sklearn.metrics import adjusted_rand_score

PAGE = (Path(__file__).resolve().parents[2] / "docs/r.md").read_text()
FUNCTION, SEURAT, EXPERIMENT = re.findall(r"```r\n(.*?)```", PAGE, re.DOTALL)
GENES = [f"G{j}" for j in range(57)] + ["X", "SAMPLE", "MT-CO1"]

pytestmark = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")

READ = """
sections <- c("a", "b")
read_counts <- function(name) t(as.matrix(read.csv(file.path(name, "counts.csv"), row.names = 1,
                                                   check.names = FALSE)))
"""
MAKE_SEURAT = """
library(Seurat)
parts <- lapply(sections, function(name) {
  part <- CreateSeuratObject(as(read_counts(name), "sparseMatrix"), assay = "Spatial")
  part[[name]] <- Read10X_Image(name, slice = name)
  part
})
object <- merge(parts[[1]], parts[[2]])
"""
MAKE_EXPERIMENT = """
values <- do.call(cbind, lapply(sections, read_counts))
spots <- do.call(rbind, lapply(file.path(sections, "tissue_positions.csv"), read.csv))
spots <- as.matrix(spots[c("pxl_col_in_fullres", "pxl_row_in_fullres")])
rownames(spots) <- colnames(values)
ids <- rep(sections, each = ncol(values) / 2)
if (requireNamespace("SpatialExperiment", quietly = TRUE)) {
  library(SpatialExperiment)
  spe <- SpatialExperiment(list(counts = values), spatialCoords = spots, sample_id = ids)
} else {
  spe <- list(sample_id = ids)
  counts <- function(spe) values
  spatialCoords <- function(spe) spots
}
"""


@pytest.fixture
def layers(tmp_path):
    """Writes the sections, whose five layers cross, and returns each spot's layer."""
    rng = np.random.default_rng(0)
    row, column = np.divmod(np.arange(900), 30)
    profiles = rng.gamma(2, 2, (5, len(GENES)))
    barcodes = [f"BC{i}-1" for i in range(900)]
    truth = [row // 6, column // 6]
    for name, layer in zip("ab", truth, strict=True):
        (folder := tmp_path / name).mkdir()
        counts = pd.DataFrame(rng.poisson(profiles[layer]), barcodes, GENES)
        counts.to_csv(folder / "counts.csv")
        spots = {"barcode": barcodes, "in_tissue": 1, "array_row": row}
        spots["array_col"] = 2 * column + row % 2
        spots["pxl_row_in_fullres"] = 100 + 87 * row
        spots["pxl_col_in_fullres"] = 100 + 50 * spots["array_col"]
        pd.DataFrame(spots).to_csv(folder / "tissue_positions.csv", index=False)
        factors = {"spot_diameter_fullres": 55, "fiducial_diameter_fullres": 85}
        factors |= {"tissue_hires_scalef": 0.1, "tissue_lowres_scalef": 0.01}
        (folder / "scalefactors_json.json").write_text(json.dumps(factors))
        imsave(folder / "tissue_lowres_image.png", np.ones((32, 32, 3)))
    return np.concatenate(truth)


def domains_in_r(folder, script, holder):
    (folder / "example.R").write_text(
        f'{FUNCTION}{READ}{script}\nwriteLines(as.character({holder}$domain), "found.txt")'
    )
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["Rscript", "example.R"],
        cwd=folder,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return (folder / "found.txt").read_text().split()


def test_the_seurat_example_finds_the_layers(tmp_path, layers):
    check = ["Rscript", "-e", 'stopifnot(nzchar(system.file(package = "Seurat")))']
    if subprocess.run(check, capture_output=True, check=False).returncode:
        pytest.skip("Seurat is not installed")
    assert adjusted_rand_score(layers, domains_in_r(tmp_path, MAKE_SEURAT + SEURAT, "object")) > 0.9


def test_the_spatial_experiment_example_keeps_the_genes_names(tmp_path, layers):
    found = domains_in_r(tmp_path, MAKE_EXPERIMENT + EXPERIMENT, "spe")
    assert adjusted_rand_score(layers, found) > 0.9
    assert set(pd.read_csv(tmp_path / "domains/markers.csv")["feature"]) == set(GENES)
    choices = json.loads((tmp_path / "domains/run.json").read_text())["choices"]
    assert (choices["n_samples"], choices["features_used"]) == (2, len(GENES) - 1)
