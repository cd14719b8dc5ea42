#include "parcella/methods/naming.hpp"

#include <numeric>

#include "parcella/analysis/expression.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/feature_names.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/genes.hpp"
#include "parcella/features/intensities.hpp"
#include "parcella/features/normalized_rows.hpp"

namespace parcella {
namespace {

/// A domain whose best list scores less keeps its number.
constexpr double kLeastScore = 0.1;

}  // namespace

DomainNamer::DomainNamer(const Dataset& dataset, std::span<const MarkerList> lists,
                         Journal& journal)
    : dataset_(dataset) {
  const auto& known = dataset.feature_names;
  std::vector<std::string> missing;
  for (const MarkerList& list : lists) {
    if (list.name.empty()) fail("a marker list has no name; give it one");
    std::vector<Index> features;
    for (const std::string& marker : list.features) {
      const Index feature = FeatureNames{known, dataset.feature_aliases}.find(marker);
      if (feature < 0) {
        missing.push_back(marker);
      } else if (std::find(features.begin(), features.end(), feature) == features.end()) {
        features.push_back(feature);
      }
    }
    if (features.empty()) continue;
    names_.push_back(list.name);
    features_.push_back(std::move(features));
  }
  if (!lists.empty() && names_.empty()) {
    fail("none of the markers ({}) is a feature; name some of {}", list_names(missing),
         list_names(known));
  }
  if (!missing.empty())
    journal.warn("these markers are not among the features: " + list_names(missing));
}

Table DomainNamer::rename(Categorical& domains, ValueKind kind) const {
  auto cells = first_indices(domains.size());
  std::erase_if(cells, [&](Index cell) { return domains.codes[cell] < 0; });
  const auto labels = take(domains.codes, cells);
  std::vector<float> scales;
  if (kind == ValueKind::counts) {
    const auto totals = cell_totals(dataset_.values, cells, first_indices(dataset_.values.cols));
    scales = size_scales(totals, median(totals));
  }
  const Values complete = gaps_as_means(dataset_.values);
  const std::size_t count = domains.levels.size();
  Matrix<double> scores(count, names_.size());
  for (std::size_t list = 0; list < names_.size(); ++list) {
    auto values = NormalizedRows(complete, cells, features_[list], scales).dense(0, cells.size());
    if (kind == ValueKind::intensities) compress_intensities(values, intensity_cofactors(values));
    standardize(values);
    const auto means = group_means(values, labels, count);
    for (std::size_t domain = 0; domain < count; ++domain) {
      const auto row = means.row(domain);
      scores(domain, list) =
          std::accumulate(row.begin(), row.end(), 0.0) / static_cast<double>(row.size());
    }
  }

  std::vector<Index> chosen;
  for (std::size_t domain = 0; domain < count; ++domain) {
    const auto row = scores.row(domain);
    const auto best = std::max_element(row.begin(), row.end());
    chosen.push_back(*best < kLeastScore ? kUnassigned : static_cast<Index>(best - row.begin()));
  }
  const auto groups = rows_by_code(chosen, names_.size());
  auto& levels = domains.levels;
  for (std::size_t list = 0; list < groups.size(); ++list) {
    int number = 0;
    for (const Index domain : groups[list]) {
      std::string name = names_[list];
      while ((groups[list].size() > 1 && name == names_[list]) ||
             std::find(levels.begin(), levels.end(), name) != levels.end()) {
        name = fmt::format("{}_{}", names_[list], ++number);
      }
      levels[domain] = std::move(name);
    }
  }

  std::vector<std::string> domain_names;
  std::vector<std::string> list_column;
  for (const std::string& level : levels) {
    domain_names.insert(domain_names.end(), names_.size(), level);
    list_column.insert(list_column.end(), names_.begin(), names_.end());
  }
  Table table;
  table.set("domain", std::move(domain_names));
  table.set("list", std::move(list_column));
  table.set("score", std::vector<double>(scores.flat().begin(), scores.flat().end()));
  return table;
}

}  // namespace parcella
