#include "parcella/analysis/composition.hpp"

#include <cmath>
#include <numeric>

#include "analysis/tidy.hpp"
#include "parcella/analysis/metrics.hpp"
#include "parcella/analysis/significance.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/names.hpp"

namespace parcella {
namespace {

double sum_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// Samples × domains.
Matrix<double> count_cells(const Categorical& samples, const Categorical& domains) {
  Matrix<double> counts(samples.levels.size(), domains.levels.size());
  for (std::size_t cell = 0; cell < domains.size(); ++cell) {
    if (domains.codes[cell] >= 0) ++counts(samples.codes[cell], domains.codes[cell]);
  }
  return counts;
}

double log2_ratio(double observed, double expected) {
  return observed > 0 ? std::log2(observed / expected) : kNoValue;
}

}  // namespace

void check_domains(const Categorical& domains, const std::string& column) {
  constexpr std::size_t kMostDomains = 2000;  // Some tables have a row per pair.
  if (!domains.levels.empty() && domains.levels.size() <= kMostDomains) return;
  fail("the column '{}' has {} distinct values; name one that holds 1 to {} domains", column,
       domains.levels.size(), kMostDomains);
}

void check_cell_types(const Categorical& cell_types) {
  constexpr std::size_t kMostTypes = 10'000;
  if (cell_types.levels.size() <= kMostTypes) return;
  fail("the cell types have {} distinct values; name a column of at most {} categories",
       cell_types.levels.size(), kMostTypes);
}

Table cell_composition(const Categorical& samples, const Categorical& domains) {
  const auto counts = count_cells(samples, domains);
  TidyRows<Text, Text, Count, double> rows({"sample", "domain", "n_cells", "cell_share"});
  for (std::size_t sample = 0; sample < counts.rows(); ++sample) {
    const double total = sum_of(counts.row(sample));
    for (std::size_t domain = 0; domain < counts.cols(); ++domain) {
      const double count = counts(sample, domain);
      rows.add(samples.levels[sample], domains.levels[domain], count, ratio(count, total));
    }
  }
  return rows.finish();
}

Table domain_overview(const Categorical& samples, const Categorical& domains,
                      const Graph& spatial) {
  const auto counts = count_cells(samples, domains);
  const double total = sum_of(counts.flat());
  LabelAutocorrelation autocorrelation(counts.cols());
  autocorrelation.add(spatial, first_indices(domains.size()), domains.codes);
  const auto morans_i = autocorrelation.values();
  TidyRows<Text, Count, double, Count, double> rows(
      {"domain", "n_cells", "cell_share", "n_samples", "morans_i"});
  for (std::size_t domain = 0; domain < counts.cols(); ++domain) {
    double cells = 0;
    Count present = 0;
    for (std::size_t sample = 0; sample < counts.rows(); ++sample) {
      cells += counts(sample, domain);
      if (counts(sample, domain) > 0) ++present;
    }
    rows.add(domains.levels[domain], cells, ratio(cells, total), present, morans_i[domain]);
  }
  return rows.finish();
}

int cell_type_likeness(const std::string& column) {
  const std::string name = fold(column);
  if (name == "celltype") return 3;
  if (matches_any(name, {"celltypes", "cellclass", "cellphenotype", "phenotype"})) return 2;
  return matches_any(name, {"*celltype*", "cellannotation*"}) ? 1 : 0;
}

Table cell_type_enrichment(const Categorical& samples, const Categorical& domains,
                           const Categorical& cell_types) {
  check_cell_types(cell_types);
  const std::size_t types = cell_types.levels.size();
  Matrix<double> observed(domains.levels.size(), types);
  Matrix<double> expected = observed;
  Matrix<double> variance = observed;
  for (const auto& cells : rows_by_level(samples)) {
    std::vector<double> in_domain(observed.rows());
    std::vector<double> of_type(types);
    for (const Index cell : cells) {
      if (domains.codes[cell] < 0 || cell_types.codes[cell] < 0) continue;
      ++observed(domains.codes[cell], cell_types.codes[cell]);
      ++in_domain[domains.codes[cell]];
      ++of_type[cell_types.codes[cell]];
    }
    const double total = sum_of(in_domain);
    for (std::size_t domain = 0; total > 0 && domain < observed.rows(); ++domain) {
      for (std::size_t type = 0; type < types; ++type) {
        const double mean = in_domain[domain] * of_type[type] / total;
        expected(domain, type) += mean;
        variance(domain, type) += mean * (1 - of_type[type] / total) * (total - in_domain[domain]) /
                                  std::max(total - 1, 1.0);
      }
    }
  }
  TidyRows<Text, Text, Count, double, double, double, double, double> rows(
      {"domain", "cell_type", "n_cells", "share", "expected", "log2_enrichment", "score",
       "p_value"});
  for (std::size_t domain = 0; domain < observed.rows(); ++domain) {
    const double size = sum_of(observed.row(domain));
    for (std::size_t type = 0; type < types; ++type) {
      const double count = observed(domain, type);
      const double by_chance = expected(domain, type);
      const double score = ratio(count - by_chance, std::sqrt(variance(domain, type)));
      rows.add(domains.levels[domain], cell_types.levels[type], count, ratio(count, size),
               by_chance, log2_ratio(count, by_chance), score, normal_p_value(score));
    }
  }
  Table table = rows.finish();
  table.set("p_adjusted", adjust_p_values(numbers_of(table, "p_value")));
  auto percents = numbers_of(table, "share");
  for (double& percent : percents) percent *= 100;
  table.set("percent", std::move(percents));
  return table;
}

Table domain_borders(const Categorical& domains, const Graph& spatial) {
  const std::size_t count = domains.levels.size();
  Matrix<double> edges(count, count);
  std::vector<double> border(count);
  for (std::size_t cell = 0; cell < domains.size(); ++cell) {
    const Index own = domains.codes[cell];
    for (const Index neighbor : spatial.neighbors(cell)) {
      const Index other = domains.codes[neighbor];
      if (own < 0 || other < 0 || own == other) continue;
      ++edges(own, other);
      ++border[own];
    }
  }
  const double total = sum_of(border);
  TidyRows<Text, Text, Count, double, double> rows(
      {"domain", "neighbor", "n_edges", "share", "log2_enrichment"});
  for (std::size_t own = 0; own < count; ++own) {
    for (std::size_t other = 0; other < count; ++other) {
      if (own == other) continue;
      const double share = ratio(edges(own, other), border[own]);
      rows.add(domains.levels[own], domains.levels[other], edges(own, other), share,
               log2_ratio(share, border[other] / (total - border[own])));
    }
  }
  return rows.finish();
}

}  // namespace parcella
