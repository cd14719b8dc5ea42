"""scanpy from a file of counts to 50 components, the first step of every Python peer."""

import json

import scanpy as sc

from bench.measuring import make_parser, measure_call


def add_components(adata: sc.AnnData, solver: str = "arpack") -> sc.AnnData:
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    sc.pp.highly_variable_genes(adata, n_top_genes=2000, subset=True)
    sc.pp.pca(adata, n_comps=50, svd_solver=solver)
    return adata


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("input")
    parser.add_argument("--solver", choices=["arpack", "covariance_eigh"], default="arpack")
    settings = parser.parse_args()
    first_cells = sc.read_h5ad(settings.input, backed="r")[:3000].to_memory()
    add_components(first_cells, settings.solver)  # Compiles scanpy's loops.
    _, cost = measure_call(lambda: add_components(sc.read_h5ad(settings.input), settings.solver))
    print(json.dumps(cost._asdict()))


if __name__ == "__main__":
    main()
