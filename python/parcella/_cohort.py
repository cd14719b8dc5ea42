"""The `cohort` command as a function."""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from parcella import _core
from parcella._job import running
from parcella._options import for_library
from parcella._reference import Reference

if TYPE_CHECKING:
    from distributed import Client


def cohort(
    sheet: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    reference: Reference | str | os.PathLike[str] | None = None,
    n_domains: int | None = None,
    novel: bool = True,
    client: "Client | str | None" = None,
    n_workers: int | None = None,
    n_threads: int | None = None,
    verbose: bool = False,
    **options: Any,
) -> Reference:
    """Label the samples of a sheet alike, a few at a time, and write them to the folder `output`.

    A second call resumes. If samples fail, the others are finished and then ValueError is raised.
    Returns the cohort's reference, novel domains included.

    Parameters
    ----------
    sheet
        A table with the columns `sample` and `path`.
    reference, n_domains
        The reference to extend, or the number of domains of one fitted on a draw of the samples.
    novel
        Whether to look for domains that the reference lacks.
    client
        A Dask client or a scheduler's address. By default workers are started on this machine.
    n_workers, n_threads
        How many of those (0 to use no Dask), and the threads that they share.
    verbose
        Print each choice as it is made.
    options
        Those of `pc.read` and `pc.tl.extend`, and any other of `parcella cohort`, such as
        `outputs=["cells"]` or `force=True`.
    """
    if isinstance(client, str):
        options["scheduler"], client = client, None
    elif client is not None:
        options["scheduler"] = client.scheduler.address
    with tempfile.TemporaryDirectory() as scratch, running(n_threads, verbose) as job:
        if isinstance(reference, Reference):
            reference.save(saved := Path(scratch, "reference.h5"))
            reference = saved
        settings = for_library(options) | {
            "library_key": options.get("library_key"),
            "um_per_unit": options.get("um_per_unit"),
            "sheet": sheet,
            "output": output,
            "reference": reference,
            "n_domains": n_domains,
            "novel": novel,
            "n_workers": n_workers,
        }
        if "spatial_key" in options:
            settings["coordinates"] = options["spatial_key"]
        _core.cohort(settings, client, job)
    return Reference.load(output)
