#include "analysis/replicates.hpp"

#include <cmath>
#include <numeric>
#include <ranges>

#include "analysis/tidy.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

/// A summary's rows by domain and replicate. A table may lack domains, so they are found by name.
class Grouping {
 public:
  Grouping(const Table& table, const Design& design) : replicates_(design.replicates.size()) {
    const Categorical samples = to_categorical(table.at("sample"));
    const Categorical domains = to_categorical(table.at("domain"));
    std::vector<Index> replicate_of;
    for (const std::string& name : samples.levels) {
      const auto found = design.replicate_of_sample.find(name);
      replicate_of.push_back(found == design.replicate_of_sample.end() ? -1 : found->second);
    }
    std::vector<Index> cells(table.rows(), kUnassigned);
    for (std::size_t row = 0; row < cells.size(); ++row) {
      if (samples.codes[row] < 0 || domains.codes[row] < 0) continue;
      const Index replicate = replicate_of[samples.codes[row]];
      if (replicate >= 0) cells[row] = domains.codes[row] * replicates_ + replicate;
    }
    domains_ = domains.levels;
    rows_ = rows_by_code(cells, (domains_.size() + 1) * replicates_);
  }

  const std::vector<std::string>& domains() const { return domains_; }

  /// The rows of each replicate.
  std::span<const std::vector<Index>> of(const std::string& domain) const {
    const std::size_t at = std::find(domains_.begin(), domains_.end(), domain) - domains_.begin();
    return std::span(rows_).subspan(at * replicates_, replicates_);
  }

  /// Per replicate. Missing values are skipped.
  std::vector<double> sum(const std::string& domain, const std::vector<double>& column) const {
    std::vector<double> sums;
    for (const auto& rows : of(domain)) {
      double& total = sums.emplace_back(0);
      for (const Index row : rows) total += std::isnan(column[row]) ? 0 : column[row];
    }
    return sums;
  }

  std::vector<double> sum_all(const std::vector<double>& column) const {
    std::vector<double> totals(replicates_);
    for (const std::string& domain : domains_) {
      const auto sums = sum(domain, column);
      for (std::size_t i = 0; i < replicates_; ++i) totals[i] += sums[i];
    }
    return totals;
  }

 private:
  std::size_t replicates_;
  std::vector<std::string> domains_;
  std::vector<std::vector<Index>> rows_;
};

std::vector<double> ratios(std::vector<double> parts, const std::vector<double>& wholes,
                           double factor = 1) {
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = factor * ratio(parts[i], wholes[i]);
  return parts;
}

void add_shares(const Table& table, const Grouping& composition, std::vector<Measure>& measures) {
  struct Share {
    const char* name;
    std::vector<double> amounts;
    std::vector<double> totals;
  };
  std::array shares = {Share{"cell_share", numbers_of(table, "n_cells")},
                       Share{"area_share", numbers_of(table, "area")},
                       Share{"volume_share", numbers_of(table, "volume")}};
  for (Share& share : shares) share.totals = composition.sum_all(share.amounts);
  for (const std::string& domain : composition.domains()) {
    for (const auto& [name, amounts, totals] : shares) {
      measures.push_back({"share", domain, name, ratios(composition.sum(domain, amounts), totals)});
    }
  }
}

/// How many µm² make a mm², or 1 for coordinate units.
double density_factor(const Table& composition) {
  const auto units = to_categorical(composition.at("length_unit")).levels;
  if (units.size() > 1) {
    fail(
        "only some samples have a known unit, so their sizes cannot be compared; give "
        "`um_per_unit` for all");
  }
  return !units.empty() && units[0] == "um" ? 1e6 : 1;
}

/// Which instances tell the size of a domain's structures.
class WholeInstances {
 public:
  /// The summaries of the first release flag none.
  explicit WholeInstances(const Table& instances)
      : at_edge_(instances.find("at_edge") != nullptr ? numbers_of(instances, "at_edge")
                                                      : std::vector<double>(instances.rows())),
        cells_(numbers_of(instances, "n_cells")) {}

  bool has(Index row) const { return at_edge_[row] == 0; }

  /// A layer runs from edge to edge in every sample, which takes nothing from its thickness.
  bool is_layer(std::span<const std::vector<Index>> replicates) const {
    constexpr double kLeastCutShare = 0.9;
    double all = 0;
    double cut = 0;
    for (const Index row : replicates | std::views::join) {
      all += cells_[row];
      if (!has(row)) cut += cells_[row];
    }
    return cut >= kLeastCutShare * all;
  }

 private:
  std::vector<double> at_edge_;
  std::vector<double> cells_;
};

void add_instances(const Summaries& summaries, const Grouping& composition, const Design& design,
                   std::vector<Measure>& measures) {
  const auto counts = numbers_of(summaries.composition, "n_instances");
  const auto areas = composition.sum_all(numbers_of(summaries.composition, "area"));
  const auto cells = composition.sum_all(numbers_of(summaries.composition, "n_cells"));
  const double factor = density_factor(summaries.composition);
  const Grouping instances(summaries.instances, design);
  const WholeInstances whole(summaries.instances);
  std::vector<std::pair<std::string, std::vector<double>>> sizes;
  for (const char* name : {"area", "perimeter", "elongation", "thickness", "volume"}) {
    sizes.emplace_back(name, numbers_of(summaries.instances, name));
  }
  for (const std::string& domain : composition.domains()) {
    // A bare count would mostly tell how much tissue was imaged.
    const auto count = composition.sum(domain, counts);
    measures.push_back({"instance", domain, "density", ratios(count, areas, factor)});
    measures.push_back({"instance", domain, "per_1000_cells", ratios(count, cells, 1000)});
    for (const auto& [name, column] : sizes) {
      measures.push_back({"instance", domain, name});
      const bool takes_all = name == "thickness" && whole.is_layer(instances.of(domain));
      for (const auto& rows : instances.of(domain)) {
        std::vector<float> values;
        for (const Index row : rows) {
          if (!std::isnan(column[row]) && (takes_all || whole.has(row)))
            values.push_back(column[row]);
        }
        measures.back().values.push_back(values.empty() ? kNoValue : median(std::move(values)));
      }
    }
  }
}

void add_expression(const Table& table, const Design& design, int min_cells,
                    std::vector<Measure>& measures) {
  const bool counts = table.find("sum") != nullptr;
  const auto values = numbers_of(table, counts ? "sum" : "mean");
  const auto sizes = numbers_of(table, "n_cells");
  const Categorical features = to_categorical(table.at("feature"));
  const Grouping grouping(table, design);
  for (const std::string& domain : grouping.domains()) {
    const auto replicates = grouping.of(domain);
    const auto libraries = grouping.sum(domain, values);
    Matrix<double> sums(features.levels.size(), replicates.size());
    Matrix<double> cells = sums;
    for (std::size_t replicate = 0; replicate < replicates.size(); ++replicate) {
      for (const Index row : replicates[replicate]) {
        if (features.codes[row] < 0) continue;
        sums(features.codes[row], replicate) += values[row] * (counts ? 1 : sizes[row]);
        cells(features.codes[row], replicate) += sizes[row];
      }
    }
    for (std::size_t feature = 0; feature < sums.rows(); ++feature) {
      const auto sum = sums.row(feature);
      if (counts && std::accumulate(sum.begin(), sum.end(), 0.0) < kLeastCounts) continue;
      measures.push_back({"expression", domain, features.levels[feature]});
      for (std::size_t i = 0; i < sum.size(); ++i) {
        const double level =
            counts ? std::log2(1 + 1e6 * ratio(sum[i], libraries[i])) : sum[i] / cells(feature, i);
        measures.back().values.push_back(cells(feature, i) >= min_cells ? level : kNoValue);
      }
    }
  }
}

}  // namespace

std::vector<Measure> measure_replicates(const Summaries& summaries, const Design& design,
                                        int min_cells) {
  std::vector<Measure> measures;
  const Grouping composition(summaries.composition, design);
  add_shares(summaries.composition, composition, measures);
  add_instances(summaries, composition, design, measures);
  if (!summaries.expression.empty()) {
    add_expression(summaries.expression, design, std::max(min_cells, 1), measures);
  }
  for (const char* axis : {"margin", "depth"}) {
    measures.append_range(measure_zones(summaries.zones, axis, false, design, 1));
    if (summaries.expression.empty()) continue;  // As where the values were centred per sample.
    measures.append_range(measure_zones(summaries.zones, axis, true, design, min_cells));
  }
  std::erase_if(measures, [](const Measure& measure) {
    return std::all_of(measure.values.begin(), measure.values.end(),
                       [](double value) { return std::isnan(value); });
  });
  return measures;
}

}  // namespace parcella
