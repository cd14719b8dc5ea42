#pragma once

#include "parcella/core/graph.hpp"
#include "parcella/core/table.hpp"

namespace parcella {

/// Throws InputError for a column that is empty, or has too many values to be one of domains.
void check_domains(const Categorical& domains, const std::string& column);

/// Likewise for one of cell types.
void check_cell_types(const Categorical& cell_types);

// Unassigned cells count towards no share. Domains and cell types come in the order of the levels.

/// sample, domain, n_cells, cell_share: a row for every pair, zeros included. `measure_shapes`
/// gives the same table with areas.
Table cell_composition(const Categorical& samples, const Categorical& domains);

/// domain, n_cells, cell_share, n_samples, morans_i.
Table domain_overview(const Categorical& samples, const Categorical& domains, const Graph& spatial);

/// How surely a column of this name holds cell types: 0 if not at all, and most for "cell_type".
int cell_type_likeness(const std::string& column);

/// domain, cell_type, n_cells, share (of the domain's cells), expected, log2_enrichment, score,
/// p_value, p_adjusted, percent (100 × share). Chance shuffles the types within each sample, so a
/// type that is merely common in the samples that have a domain is not enriched
/// (Cochran-Mantel-Haenszel).
Table cell_type_enrichment(const Categorical& samples, const Categorical& domains,
                           const Categorical& cell_types);

/// domain, neighbor, n_edges, share (of the domain's edges to other domains), log2_enrichment (over
/// the neighbour's share of all other domains' borders). Each pair comes in both orders.
Table domain_borders(const Categorical& domains, const Graph& spatial);

}  // namespace parcella
