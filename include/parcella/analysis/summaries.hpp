#pragma once

#include "parcella/analysis/shapes.hpp"
#include "parcella/core/journal.hpp"

namespace parcella {

/// All that `compare` needs, in tidy tables whose size does not grow with the cells. Rows are
/// matched by the names of samples, domains and features, so the summaries of separate runs can be
/// joined by appending rows, and a domain that a sample does not list has a share of zero.
struct Summaries {
  Table samples;      ///< sample, and each annotation that has one value within every sample.
  Table composition;  ///< As in Shapes.
  Table instances;    ///< Shapes::measures.
  /// sample, domain, feature, n_cells, and either `sum` for counts or `mean` for other values, as
  /// they came in. Has no columns where the values are an embedding.
  Table expression;
};

Summaries summarize(const Dataset& dataset, const Categorical& domains, const Shapes& shapes,
                    ValueKind kind, Journal& journal);

}  // namespace parcella
