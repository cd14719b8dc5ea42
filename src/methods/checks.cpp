#include "parcella/methods/checks.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "analysis/tidy.hpp"
#include "parcella/core/names.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/genes.hpp"
#include "parcella/features/intensities.hpp"
#include "parcella/features/seams.hpp"

namespace parcella {
namespace {

struct CheckTuning {
  std::size_t cells_per_domain = 2000;
  double open_angle =
      0.85 * std::numbers::pi;  ///< A cell with no neighbour in so wide a sector is on an edge.
  double low_signal = 0.1;
  // What raises a flag. Scores run from 0, for what all cells show, to 1.
  double one_group = 0.85;
  double on_edge = 0.5;
  double in_low_signal = 0.45;
  double along_seams = 0.5;
  double least_stability = 0.6;
};
constexpr CheckTuning kCheckTuning;

double rounded(double share) {
  return std::round(1000 * share) / 1000;
}

double above_chance(double share, double chance) {
  return chance < 0.999 ? std::max(0.0, (share - chance) / (1 - chance)) : 0;
}

/// Nodes drawn evenly from each domain, and how many of the domain's each stands for.
class Draw {
 public:
  Draw(std::span<const Index> labels, std::size_t count) {
    for (const auto& members : rows_by_code(labels, count)) {
      const std::size_t drawn = std::min(members.size(), kCheckTuning.cells_per_domain);
      for (const Index i : Random(kDefaultSeed).sample(members.size(), drawn)) {
        nodes.push_back(members[i]);
        domains.push_back(static_cast<Index>(sizes.size()));
        weights.push_back(static_cast<double>(members.size()) / static_cast<double>(drawn));
      }
      sizes.push_back(members.size());
    }
  }

  /// Per domain and then over all, the share of the drawn cells that `is_counted` for which
  /// `holds`.
  template <class Holds, class Counted>
  std::vector<double> shares(const Holds& holds, const Counted& is_counted) const {
    const std::size_t all = sizes.size();
    const auto add = [&](std::size_t begin, std::size_t end, double* sums) {
      for (std::size_t i = begin; i < end; ++i) {
        if (!is_counted(i)) continue;
        const std::size_t outcome = holds(i) ? 1 : 0;
        sums[2 * domains[i] + outcome] += weights[i];
        sums[2 * all + outcome] += weights[i];
      }
    };
    const auto sums = parallel_sum(nodes.size(), 2 * (all + 1), add);
    std::vector<double> found;
    for (std::size_t at = 0; at < sums.size(); at += 2)
      found.push_back(ratio(sums[at + 1], sums[at] + sums[at + 1]));
    return found;
  }
  template <class Holds>
  std::vector<double> shares(const Holds& holds) const {
    return shares(holds, [](std::size_t) { return true; });
  }

  std::vector<Index> nodes;
  std::vector<Index> domains;
  std::vector<double> weights;
  std::vector<std::size_t> sizes;
};

/// Whether `holds` for the node or a neighbour. Smoothing moves borders by about a cell.
template <class Holds>
bool at_or_beside(const Graph& graph, Index node, const Holds& holds) {
  return holds(node) || std::ranges::any_of(graph.neighbors(node), holds);
}

bool is_at_border(const Graph& graph, std::span<const Index> groups, Index node) {
  return std::ranges::any_of(graph.neighbors(node),
                             [&](Index other) { return groups[other] != groups[node]; });
}

std::vector<double> edge_shares(const Dataset& dataset, const Tissue& tissue, const Draw& draw) {
  if (std::ranges::count(tissue.spatial.layouts, Layout::volume) > 0) {
    return std::vector<double>(draw.sizes.size() + 1, kNoValue);
  }
  const Graph& graph = tissue.spatial.graph;
  const auto is_open = [&](Index node) {
    const auto own = dataset.coordinates.row(tissue.cells[node]);
    std::vector<double> angles;
    for (const Index neighbor : graph.neighbors(node)) {
      const auto other = dataset.coordinates.row(tissue.cells[neighbor]);
      angles.push_back(std::atan2(other[1] - own[1], other[0] - own[0]));
    }
    if (angles.empty()) return true;
    std::ranges::sort(angles);
    angles.push_back(angles.front() + 2 * std::numbers::pi);
    const auto is_wide = [](double from, double to) { return to - from > kCheckTuning.open_angle; };
    return std::ranges::adjacent_find(angles, is_wide) != angles.end();
  };
  return draw.shares([&](std::size_t i) { return at_or_beside(graph, draw.nodes[i], is_open); });
}

/// Total counts, or the sum of logarithms of intensities. Nothing for values that centre on zero.
std::vector<float> signals_of(const Tissue& tissue, std::span<const Index> cells) {
  const Measurements& measured = tissue.measured;
  if (tissue.kind == ValueKind::intensities) {
    auto logs = NormalizedRows(measured, cells, measured.features).dense(0, cells.size());
    compress_intensities(logs, intensity_cofactors(logs));
    const auto means = column_means(logs.view().transposed());
    return {means.begin(), means.end()};
  }
  if (tissue.kind == ValueKind::embedding || tissue.kind == ValueKind::cell_types) return {};
  auto totals = cell_totals(measured.values, cells, measured.features);
  return std::ranges::min(totals) < 0 ? std::vector<float>() : totals;
}

std::vector<double> low_signal_shares(const Tissue& tissue, const Draw& draw) {
  const auto signals = signals_of(tissue, take(tissue.cells, draw.nodes));
  if (signals.empty()) return std::vector<double>(draw.sizes.size() + 1, kNoValue);
  std::vector<bool> is_low(signals.size());
  for (auto& drawn :
       rows_by_code(take(tissue.batches.codes, draw.nodes), tissue.batches.levels.size())) {
    std::ranges::stable_sort(drawn, {}, [&](Index i) { return signals[i]; });
    const auto weights = take(draw.weights, drawn);
    double left = kCheckTuning.low_signal * std::accumulate(weights.begin(), weights.end(), 0.0);
    for (const Index i : drawn) is_low[i] = (left -= draw.weights[i]) > 0;
  }
  return draw.shares([&](std::size_t i) { return is_low[i]; });
}

/// The group that holds most of a domain.
struct Home {
  Index group = kUnassigned;
  double share = 0;
  double score = 0;
};

/// `groups` has a code per drawn node.
std::vector<Home> homes_of(const Draw& draw, std::span<const Index> groups) {
  std::vector<std::map<Index, double>> cells(draw.sizes.size() + 1);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    cells[draw.domains[i]][groups[i]] += draw.weights[i];
    cells.back()[groups[i]] += draw.weights[i];
  }
  const double total = std::accumulate(draw.sizes.begin(), draw.sizes.end(), 0.0);
  std::vector<Home> homes(draw.sizes.size());
  for (std::size_t domain = 0; domain < homes.size(); ++domain) {
    for (const auto& [group, count] : cells[domain]) {
      const double share = std::min(1.0, count / static_cast<double>(draw.sizes[domain]));
      if (share > homes[domain].share) {
        homes[domain] = {group, share, above_chance(share, cells.back()[group] / total)};
      }
    }
  }
  return homes;
}

struct Technique {
  std::string column;
  double score = kNoValue;
  std::string flag;
};

std::vector<Technique> find_technique(const Dataset& dataset, const Tissue& tissue,
                                      const Draw& draw, std::span<const Index> labels,
                                      const std::string& batch_key) {
  std::vector<Technique> found(draw.sizes.size());
  const auto offer = [&](std::size_t domain, Technique technique, double least) {
    if (technique.score < least) technique.flag.clear();
    const auto rank = [](const Technique& one) { return std::pair(!one.flag.empty(), one.score); };
    if (found[domain].column.empty() || rank(technique) > rank(found[domain]))
      found[domain] = technique;
  };
  const Graph& graph = tissue.spatial.graph;
  if (!tissue.tiles.empty()) {
    const auto is_at_seam = [&](std::size_t i) {
      return at_or_beside(graph, draw.nodes[i],
                          [&](Index node) { return is_at_border(graph, tissue.tiles, node); });
    };
    const double chance = draw.shares(is_at_seam).back();
    const auto shares = draw.shares(
        is_at_seam, [&](std::size_t i) { return is_at_border(graph, labels, draw.nodes[i]); });
    for (std::size_t domain = 0; domain < found.size(); ++domain) {
      offer(domain, {"tiles", above_chance(shares[domain], chance), "follows tiles"},
            kCheckTuning.along_seams);
    }
  }
  const auto cells = take(tissue.cells, draw.nodes);
  for (const auto& [name, column] : dataset.annotations) {
    if (name != batch_key && (!names_technique(name) || names_tiles(name))) continue;
    const auto homes = homes_of(draw, take(to_categorical(column).codes, cells));
    for (std::size_t domain = 0; domain < found.size(); ++domain) {
      offer(domain, {name, homes[domain].score, "follows " + name}, kCheckTuning.one_group);
    }
  }
  return found;
}

std::vector<double> stabilities_of(const DomainResult& result) {
  std::vector<double> stabilities(result.domains.levels.size(), kNoValue);
  const auto table = result.tables.find("domain_evidence");
  if (table == result.tables.end()) return stabilities;
  const Categorical domains = to_categorical(table->second.at("domain"));
  const auto figures = numbers_of(table->second, "stability");
  const auto& levels = result.domains.levels;
  for (std::size_t row = 0; row < figures.size(); ++row) {
    const auto level = std::ranges::find(levels, domains.text(row));
    if (level != levels.end()) stabilities[level - levels.begin()] = figures[row];
  }
  return stabilities;
}

Table check(const Dataset& dataset, const Tissue& tissue, const DomainResult& result,
            const std::string& batch_key) {
  const auto labels = take(result.domains.codes, tissue.cells);
  const Draw draw(labels, result.domains.levels.size());
  const auto homes = homes_of(draw, take(tissue.batches.codes, draw.nodes));
  const auto on_edge = edge_shares(dataset, tissue, draw);
  const auto in_low = low_signal_shares(tissue, draw);
  const auto technique = find_technique(dataset, tissue, draw, labels, batch_key);
  const auto stabilities = stabilities_of(result);

  TidyRows<Text, Count, Text, double, double, double, Text, double, double, Text> rows(
      {"domain", "n_cells", "top_sample", "sample_share", "edge_share", "low_signal_share",
       "technical_column", "technical_score", "stability", "flags"});
  for (std::size_t domain = 0; domain < draw.sizes.size(); ++domain) {
    if (draw.sizes[domain] == 0) continue;
    const std::string& sample = tissue.batches.levels[homes[domain].group];
    Names flags;
    if (homes[domain].score >= kCheckTuning.one_group) {
      flags.emplace_back(std::ranges::count(tissue.batches.levels, sample) > 1 ? "one piece"
                                                                               : "one sample");
    }
    if (above_chance(on_edge[domain], on_edge.back()) >= kCheckTuning.on_edge)
      flags.emplace_back("tissue edge");
    if (above_chance(in_low[domain], in_low.back()) >= kCheckTuning.in_low_signal)
      flags.emplace_back("low signal");
    if (!technique[domain].flag.empty()) flags.push_back(technique[domain].flag);
    if (stabilities[domain] < kCheckTuning.least_stability) flags.emplace_back("unstable");
    rows.add(result.domains.levels[domain], draw.sizes[domain], sample,
             rounded(homes[domain].share), rounded(on_edge[domain]), rounded(in_low[domain]),
             technique[domain].column, rounded(technique[domain].score),
             rounded(stabilities[domain]), fmt::format("{}", fmt::join(flags, "; ")));
  }
  return rows.finish();
}

}  // namespace

Table check_domains(const Dataset& dataset, const DomainResult& result,
                    const TissueOptions& options) {
  const std::string& batch_key = options.features.batch_key;
  if (result.layout) return check(dataset, *result.layout, result, batch_key);
  Journal unheard;
  return check(dataset, lay_out_tissue(dataset, options, unheard), result, batch_key);
}

}  // namespace parcella
