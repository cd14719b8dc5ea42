#pragma once

#include "parcella/analysis/shapes.hpp"
#include "parcella/core/journal.hpp"

namespace parcella {

/// What some samples hold in each zone of a margin or of depth. A measure is a part over a whole,
/// such as cells over area, so that a donor's samples are pooled by adding both.
struct ZoneSums {
  struct Row {
    std::string sample;
    std::string zone;  ///< It ends a measure's name: "in core", "gradient".
    std::size_t cells = 0;
    double whole = 0;
    bool is_logged = false;     ///< Whether the measure is log2(1 + part / whole).
    std::vector<double> parts;  ///< One for each of `names`.
  };

  std::string axis;  ///< "margin" or "depth".
  std::string domain;
  bool is_expression = false;  ///< Whether the names are those of features, or of cell types.
  std::vector<std::string> names;
  std::vector<Row> rows;
};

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
  std::vector<ZoneSums> zones;  ///< Only on request, and never stored.
};

Summaries summarize(const Dataset& dataset, const Categorical& domains, const Shapes& shapes,
                    ValueKind kind, Journal& journal);

}  // namespace parcella
