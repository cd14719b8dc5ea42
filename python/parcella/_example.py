"""Public data to try Parcella on. It states no licence, so it is downloaded and not shipped."""

import filecmp
import logging
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pooch
from anndata import AnnData
from requests import RequestException

from parcella import _keys
from parcella._read import read

MIRROR_VARIABLE = "PARCELLA_EXAMPLE_MIRROR"
CACHE_VARIABLE = "PARCELLA_CACHE"
SHEET = "samples.csv"

Note = Callable[[str], None]


@dataclass(frozen=True)
class Example:
    """Samples in the SCGP authors' layout: tables of values, positions and their own domains."""

    url: str  # Of the folder that holds the files.
    checksums: str  # As sha256sum prints them.
    um_per_unit: float
    conditions: dict[str, str]  # By sample.
    credit: str


EXAMPLES = {
    "kidney": Example(
        url="https://raw.githubusercontent.com/lzx325/scgp/"
        "ded313345929f355ab16adce42cca24c433a4108/data/DKD_kidney/",
        checksums="""
a09318d83a9930e2444102e95668ebe54c302c184cca3fca9bb982c0898760b6  DKD_kidney_000.cell_data.csv
ee9f0d135cb4f0a0f80f2e4d54425e2364b596def81e7df222edf5ff799da143  DKD_kidney_000.expression.csv
39210c14396f693e6e319d507dfb360c49e6b03b1a6b66e77ca4b406749a32ef  DKD_kidney_000.scgp_annotations.csv
eb49c60dd3b0d822fee244673982013d0af966c900835924eaa4d218c37620d8  DKD_kidney_005.cell_data.csv
a58a7843aa57f73783c182046017347ea8834aaf260434260601f64189c44ea9  DKD_kidney_005.expression.csv
ba185c358395428eaa77b4ac928253127d070187252db1475222247a4c135456  DKD_kidney_005.scgp_annotations.csv
26a1ad5943b4bb13a158d9ee58b3a17c6632dda78d8f17882388a7f807b9365b  DKD_kidney_010.cell_data.csv
756fb679858fb6c5adeed19b6828ed3faafce1ee9a9df9f4f91841d2425f9484  DKD_kidney_010.expression.csv
d668ecfe9ab66126a5bfcbec01d83550bef09409afe95535037e35cfdaab82a3  DKD_kidney_010.scgp_annotations.csv
7807aa4bd034812858b07b5f4ed47278ed9e7df508e6320f8c7450adb67ddd11  DKD_kidney_011.cell_data.csv
603144f7ab8e8b5da86b9178c5de55095c029521d81f7eab28d6608ef9b87c04  DKD_kidney_011.expression.csv
13c1bbc042635e129f241b5a9414bdebe511cc6fca5186a215d271a320a2c4f9  DKD_kidney_011.scgp_annotations.csv
""",  # noqa: E501
        um_per_unit=0.3775,
        conditions={
            "DKD_kidney_000": "DM",
            "DKD_kidney_005": "DKD2B",
            "DKD_kidney_010": "DM",
            "DKD_kidney_011": "DKD2A",
        },
        credit="Kondo et al., doi:10.5281/zenodo.12515411; Wu et al., Cell Reports Methods 2024",
    )
}


def example(name: str, *, verbose: bool = True) -> AnnData:
    """A public data set, downloaded on first use and checked against its SHA-256 sums on every use.

    The files are cached in the folder that the environment variable `PARCELLA_CACHE` names, by
    default `~/.cache/parcella`. `PARCELLA_EXAMPLE_MIRROR` may give another address for them.

    Parameters
    ----------
    name
        "kidney": 31,178 cells in four regions of diabetic kidneys, with 21 CODEX markers (13 MB).
        `obs` has `sample`, `condition` and `scgp_published`, the domains that the authors of SCGP
        found. From Kondo et al. and Wu et al. (Cell Reports Methods 2024).
    verbose
        Whether to print what is being downloaded.
    """
    return _load(name, lambda text: print(text, file=sys.stderr) if verbose else None)


def write_example(name: str, folder: Path, note: Note) -> Path:
    """For `parcella example`: an h5ad file for each sample, and the sample sheet that is returned.

    Files that are there already must be the same, so a second run is harmless and nothing is lost.
    """
    adata, samples = _load(name, note), list(EXAMPLES[name].conditions)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".parcella-") as temporary:
        staging = Path(temporary)
        files = [f"{sample}.h5ad" for sample in samples]
        for sample, file in zip(samples, files, strict=True):
            adata[adata.obs[_keys.SAMPLE] == sample].copy().write_h5ad(staging / file)
        pd.DataFrame({"sample": samples, "path": files}).to_csv(staging / SHEET, index=False)
        files.append(SHEET)
        for file in files:
            if (folder / file).exists() and not filecmp.cmp(staging / file, folder / file, False):
                raise FileExistsError(
                    f"{folder / file} differs from the example's; move it, or give another folder"
                )
        for file in files:
            if not (folder / file).exists():
                (staging / file).rename(folder / file)
    note(f"{adata.n_obs} cells in {len(samples)} samples. Data: {EXAMPLES[name].credit}")
    return folder / SHEET


def _load(name: str, note: Note) -> AnnData:
    if name not in EXAMPLES:
        raise ValueError(f"there is no example {name!r}; choose from: {', '.join(EXAMPLES)}")
    source = EXAMPLES[name]
    cache = _fetch(name, note)
    tables = [cache / f"{sample}.expression.csv" for sample in source.conditions]
    adata = read(tables, um_per_unit=source.um_per_unit)
    del adata.uns[_keys.UNS]["read"]  # Notes on the cache's files.
    conditions = adata.obs[_keys.SAMPLE].astype(object).map(source.conditions)
    adata.obs["condition"] = conditions.astype("category")
    published = adata.obs.pop("SCGP").astype(int)  # -1 is no domain.
    names = pd.Index([str(code) for code in range(published.max() + 1)], dtype=object)
    adata.obs["scgp_published"] = pd.Categorical.from_codes(published, names)
    return adata


def _fetch(name: str, note: Note) -> Path:
    """The cache's folder for the example, with every file present and verified."""
    source = EXAMPLES[name]
    lines = map(str.split, source.checksums.strip().splitlines())
    files = pooch.create(
        path=Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("parcella"), name),
        base_url=os.environ.get(MIRROR_VARIABLE) or source.url,
        registry={file: checksum for checksum, file in lines},
    )

    def download(url: str, target: str, _: object) -> None:
        note(f"downloading {url}")
        pooch.HTTPDownloader()(url, target, None)

    remedy = f"try again, put the file in {files.abspath}, or set {MIRROR_VARIABLE} to a mirror"
    log = pooch.get_logger()
    level = log.level
    log.setLevel(logging.WARNING)  # `note` says it, and can be silenced.
    try:
        for file in files.registry:
            files.fetch(file, downloader=download)
    except RequestException as error:
        raise OSError(f"{files.get_url(file)} cannot be downloaded ({error}); {remedy}") from error
    except ValueError as error:
        message = f"{files.get_url(file)} has the wrong checksum, so it was discarded; {remedy}"
        raise OSError(message) from error
    except OSError as error:
        message = f"the cache cannot be used ({error}); set {CACHE_VARIABLE} to another folder"
        raise OSError(message) from error
    finally:
        log.setLevel(level)
    return Path(files.abspath)
