#include <fmt/format.h>

#include <cmath>
#include <ranges>

#include "analysis/replicates.hpp"
#include "analysis/tidy.hpp"

namespace parcella {
namespace {

/// One measure of one zone, pooled over a replicate's samples.
struct Pooled {
  double part = 0;
  double whole = 0;
  std::size_t cells = 0;
};

struct Zone {
  std::string name;
  bool is_logged;
  Matrix<Pooled> pooled;  ///< Names × replicates.
};

/// Numbers the names in order of appearance, since a cohort's samples need not have the same.
struct Numbering {
  explicit Numbering(const std::vector<const ZoneSums*>& runs) {
    for (const ZoneSums* run : runs) {
      for (const std::string& name : run->names) {
        if (numbers.try_emplace(name, names.size()).second) names.push_back(name);
      }
    }
  }

  Names names;
  std::map<std::string, Index> numbers;
};

void pool_run(const ZoneSums& run, const Numbering& all, const Design& design,
              std::vector<Zone>& zones) {
  std::vector<Index> numbers;
  for (const std::string& name : run.names) numbers.push_back(all.numbers.at(name));
  // A feature that a run lacks was not measured, but a cell type that it lacks has no cells there,
  // unless it has no types at all and counts only "all cells".
  const double absent = run.is_expression || run.names.size() == 1 ? kNoValue : 0;
  for (const ZoneSums::Row& row : run.rows) {
    const auto replicate = design.replicate_of_sample.find(row.sample);
    if (replicate == design.replicate_of_sample.end()) continue;
    auto zone = std::ranges::find(zones, row.zone, &Zone::name);
    if (zone == zones.end()) {
      zone = zones.insert(zone,
                          {row.zone, row.is_logged, {all.names.size(), design.replicates.size()}});
    }
    std::vector<double> parts(all.names.size(), absent);
    for (const auto [number, part] : std::views::zip(numbers, row.parts)) parts[number] = part;
    for (const auto [name, part] : std::views::enumerate(parts)) {
      if (std::isnan(part)) continue;
      Pooled& sum = zone->pooled(name, replicate->second);
      sum = {sum.part + part, sum.whole + row.whole, sum.cells + row.cells};
    }
  }
}

}  // namespace

std::vector<Measure> measure_zones(const std::vector<ZoneSums>& all, const std::string& axis,
                                   bool is_expression, const Design& design, int min_cells) {
  std::vector<const ZoneSums*> runs;
  for (const ZoneSums& run : all) {
    if (run.axis == axis && run.is_expression == is_expression) runs.push_back(&run);
  }
  const Numbering numbering(runs);
  std::vector<Zone> zones;
  for (const ZoneSums* run : runs) pool_run(*run, numbering, design, zones);
  const bool are_counts = std::ranges::any_of(zones, &Zone::is_logged);

  const std::string family = axis + (is_expression ? "_expression" : "_density");
  std::vector<Measure> measures;
  for (const auto [at, name] : std::views::enumerate(numbering.names)) {
    double most_counts = 0;
    for (const Zone& zone : zones) {
      double counts = 0;
      for (const Pooled& sum : zone.pooled.row(at)) counts += sum.part;
      if (zone.is_logged) most_counts = std::max(most_counts, counts);
    }
    if (are_counts && most_counts < kLeastCounts) continue;
    for (const Zone& zone : zones) {
      measures.push_back({family, runs[0]->domain, fmt::format("{} {}", name, zone.name)});
      for (const auto [part, whole, cells] : zone.pooled.row(at)) {
        const double value = std::cmp_less(cells, min_cells) ? kNoValue : ratio(part, whole);
        measures.back().values.push_back(zone.is_logged ? std::log2(1 + value) : value);
      }
    }
  }
  return measures;
}

}  // namespace parcella
