#include "parcella/analysis/summaries.hpp"

#include <cmath>

#include "analysis/tidy.hpp"
#include "parcella/features/value_kind.hpp"

namespace parcella {
namespace {

bool is_missing(double number) {
  return std::isnan(number);
}
bool is_missing(Count /*number*/) {
  return false;
}
bool is_missing(Code code) {
  return code < 0;
}
bool is_missing(const Text& text) {
  return text.empty();
}

/// Each sample's one value, which some of its cells may lack.
template <class T>
std::optional<std::vector<T>> per_sample(const std::vector<T>& values, const Categorical& samples) {
  std::vector<Index> witness(samples.levels.size(), kUnassigned);
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    Index& known = witness[samples.codes[cell]];
    if (known < 0 || is_missing(values[known])) known = static_cast<Index>(cell);
    if (!is_missing(values[cell]) && values[cell] != values[known]) return std::nullopt;
  }
  return take(values, witness);
}

std::optional<Categorical> per_sample(const Categorical& column, const Categorical& samples) {
  auto codes = per_sample(column.codes, samples);
  if (!codes) return std::nullopt;
  return Categorical{std::move(*codes), column.levels};
}

Table sample_annotations(const Dataset& dataset) {
  Table table;
  table.set("sample", dataset.samples.levels);
  for (const auto& entry : dataset.annotations) {
    if (entry.first == "sample") continue;
    std::visit(
        [&](const auto& values) {
          if (auto one = per_sample(values, dataset.samples)) table.set(entry.first, *one);
        },
        entry.second);
  }
  return table;
}

/// Whether each feature's mean is next to nothing beside its range, which takes centring.
bool is_centered(const Matrix<double>& sums, const std::vector<std::vector<Index>>& groups) {
  for (std::size_t feature = 0; feature < sums.cols(); ++feature) {
    double total = 0;
    double size = 0;
    for (std::size_t group = 0; group < groups.size(); ++group) {
      total += sums(group, feature);
      size += std::abs(sums(group, feature));
    }
    if (std::abs(total) > 0.01 * size) return false;
  }
  return true;
}

Table pseudobulk(const Dataset& dataset, const Categorical& domains, ValueKind kind,
                 Journal& journal) {
  const bool counts = kind == ValueKind::counts;
  TidyRows<Code, Code, Code, Count, double> rows(
      {"sample", "domain", "feature", "n_cells", counts ? "sum" : "mean"});
  const auto samples = rows_by_level(dataset.samples);
  const std::size_t unassigned = domains.levels.size();
  bool centered = kind == ValueKind::normalized;
  for (std::size_t sample = 0; sample < samples.size(); ++sample) {
    std::vector<std::vector<Index>> groups(unassigned + 1);
    for (const Index cell : samples[sample]) {
      groups[domains.codes[cell] < 0 ? unassigned : domains.codes[cell]].push_back(cell);
    }
    const auto sums = sum_rows(dataset.values, groups);
    centered = centered && is_centered(sums, groups);
    for (std::size_t domain = 0; domain < unassigned; ++domain) {
      const std::size_t size = groups[domain].size();
      for (std::size_t feature = 0; size > 0 && feature < sums.cols(); ++feature) {
        rows.add(sample, domain, feature, size, sums(domain, feature) / (counts ? 1 : size));
      }
    }
  }
  if (!centered)
    return rows.finish({dataset.samples.levels, domains.levels, dataset.feature_names});
  journal.warn(
      "expression is not compared: the values were centred within each sample, which erases the "
      "differences between samples. Name raw values with `features`");
  return {};
}

}  // namespace

Summaries summarize(const Dataset& dataset, const Categorical& domains, const Shapes& shapes,
                    ValueKind kind, Journal& journal) {
  kind = resolve_kind(dataset, kind);
  return {sample_annotations(dataset), shapes.composition, shapes.measures,
          kind == ValueKind::embedding ? Table() : pseudobulk(dataset, domains, kind, journal)};
}

}  // namespace parcella
