#include "methods/stacking.hpp"

#include <bit>
#include <cmath>
#include <map>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/graph/neighbors.hpp"
#include "parcella/graph/positions.hpp"

namespace parcella {
namespace {

struct StackingConstants {
  /// A sample is probed in so many stretches of the curve, which bounds the cost of a column.
  std::size_t stretches = 32;
  std::size_t stretch_cells = 256;
  /// A cell is paired with so many that follow it on the curve. That finds most close pairs, and
  /// misses the others regardless of their groups.
  std::size_t lookahead = 8;
  /// Groups that are smaller on average are no sections.
  std::size_t smallest_group = 15;
  /// Sections have at most this share of the close pairs within a group that chance would give.
  double most_own_pairs = 0.35;
  /// The log-likelihood ratio for that deficit. Chance reaches it about once in ten million.
  double least_strength = 14;
  /// Groups with more than this multiple of such pairs are not independent of each other.
  double unmixed = 1.15;
  /// Of the pairs up to some length, a quarter are below half that length if the cells ignore each
  /// other, and an eighth or fewer if they take up room.
  double least_short_pairs = 0.19;
  /// Fields of view overlap each neighbour by less than this share of their cells.
  double tile_overlap = 0.15;
  /// Standard errors by which two kinds of pair must differ in likeness.
  double least_z = 5;
  /// For their values to show that groups are unrelated sections, at most this share of neighbours
  /// is of one group, and the others have at most this share of their likeness.
  double most_own_share = 0.7;
  double most_likeness_across = 0.7;
};
constexpr StackingConstants kStacking;

/// The mean of some numbers, and its squared standard error.
struct Mean {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double value) {
    ++count;
    sum += value;
    squares += value * value;
  }
  double value() const { return sum / std::max(count, 1.0); }
  double variance() const { return (squares / count - value() * value()) / count; }
  bool exceeds(const Mean& other) const {
    return std::min(count, other.count) >= 30 &&
           value() - other.value() > kStacking.least_z * std::sqrt(variance() + other.variance());
  }
};

double product(const Matrix<float>& rows, std::size_t a, std::size_t b) {
  return std::inner_product(rows.row(a).begin(), rows.row(a).end(), rows.row(b).begin(), 0.0F);
}

std::size_t count_groups(const std::vector<Index>& groups) {
  return groups.empty() ? 0 : *std::max_element(groups.begin(), groups.end()) + 1;
}

bool lies_in_planes(const Matrix<double>& points) {
  if (points.cols() < 3) return false;
  std::unordered_set<double> heights;
  for (std::size_t i = 0; i < points.rows(); ++i) {
    heights.insert(points(i, 2));
    if (heights.size() * kStacking.smallest_group > points.rows()) return false;
  }
  return true;
}

/// Equal runs of rows. Where sections follow each other, most runs lie within one.
Grouping runs_of_rows(std::span<const Index> all, std::size_t runs) {
  const auto [first, last] = std::ranges::minmax(all);
  return [runs, first = first, last = last](std::span<const Index> rows, std::size_t most) {
    std::vector<Index> groups;
    if (runs > most) return groups;
    for (const Index row : rows)
      groups.push_back(static_cast<Index>((row - first) * runs / (last - first + 1)));
    number_by_size(groups);
    return groups;
  };
}

}  // namespace

Grouping crossed(Grouping first, Grouping second) {
  return [first = std::move(first), second = std::move(second)](std::span<const Index> rows,
                                                                std::size_t most) {
    std::vector<Index> groups = first(rows, most);
    const std::vector<Index> others = second(rows, most);
    if (groups.size() != others.size()) return std::vector<Index>();
    std::unordered_map<std::int64_t, Index> codes;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      groups[i] =
          codes.try_emplace(std::int64_t{groups[i]} << 32 | others[i], codes.size()).first->second;
      if (codes.size() > most) return std::vector<Index>();
    }
    return groups;
  };
}

Overlay::Overlay(const Dataset& dataset, std::span<const Index> rows) : dataset_(dataset) {
  std::copy_if(rows.begin(), rows.end(), std::back_inserter(rows_), [&](Index row) {
    return std::ranges::all_of(dataset.coordinates.row(row),
                               [](double value) { return std::isfinite(value); });
  });
  const Matrix<double> points = snap_positions(take_rows(dataset.coordinates, rows_)).points;
  has_planes_ = lies_in_planes(points);
  auto places = curve_places(points);
  if (has_planes_) {
    // The bits of z are every third one, and the planes come one after the other.
    for (std::uint64_t& place : places) place &= ~0x4924924924924924U;
  }
  struct Placed {
    std::uint64_t place;
    Index plane;
    Index row;
  };
  std::vector<Placed> placed(rows_.size());
  for (std::size_t i = 0; i < placed.size(); ++i)
    placed[i] = {places[i], has_planes_ ? static_cast<Index>(points(i, 2)) : 0, rows_[i]};
  std::sort(placed.begin(), placed.end(), [&](const Placed& a, const Placed& b) {
    if (a.plane != b.plane) return a.plane < b.plane;
    if (a.place != b.place) return a.place < b.place;
    return dataset.cell_ids[a.row] < dataset.cell_ids[b.row];
  });
  for (std::size_t i = 0; i < placed.size(); ++i) rows_[i] = placed[i].row;

  if (rows_.size() <= kStacking.stretches * kStacking.stretch_cells) {
    probe_ = rows_;
  } else {
    for (std::size_t stretch = 0; stretch < kStacking.stretches; ++stretch) {
      const auto first = rows_.begin() + stretch * rows_.size() / kStacking.stretches;
      probe_.insert(probe_.end(), first, first + kStacking.stretch_cells);
    }
  }
  find_close_pairs();
}

double Overlay::squared_distance(Index a, Index b) const {
  const Matrix<double>& points = dataset_.coordinates;
  if (has_planes_ && points(a, 2) != points(b, 2)) return INFINITY;
  double sum = 0;
  for (std::size_t axis = 0; axis < points.cols(); ++axis)
    sum += (points(a, axis) - points(b, axis)) * (points(a, axis) - points(b, axis));
  return sum;
}

void Overlay::find_close_pairs() {
  const auto cells = static_cast<Index>(probe_.size());
  pairs_.reserve(kStacking.lookahead * cells);
  for (Index i = 0; i < cells; ++i) {
    for (Index j = i + 1; j < std::min<Index>(cells, i + 1 + kStacking.lookahead); ++j) {
      const auto length = static_cast<float>(std::sqrt(squared_distance(probe_[i], probe_[j])));
      if (std::isfinite(length)) pairs_.push_back({i, j, length});
    }
  }
  // Fewer pairs than a fiftieth of the cells may be mistakes of segmentation.
  auto end = pairs_.end();
  for (std::size_t count = 2 * probe_.size(); count >= std::max(probe_.size() / 50, 8UL);
       count /= 2) {
    if (count > pairs_.size()) continue;
    std::nth_element(pairs_.begin(), pairs_.begin() + count - 1, end,
                     [](const Pair& a, const Pair& b) { return a.length < b.length; });
    end = pairs_.begin() + count - 1;
    prefixes_.push_back(count);
  }
  pairs_.resize(prefixes_.empty() ? 0 : prefixes_[0]);
}

/// For each probed cell, the share of the cells around it that are of its group.
std::vector<double> Overlay::chance_of_own_group(const std::vector<Index>& groups,
                                                 std::size_t count) const {
  const std::size_t blocks = std::max<std::size_t>(1, groups.size() / std::max(64UL, 4 * count));
  std::vector<double> chances(groups.size());
  std::vector<double> sizes(count);
  for (std::size_t block = 0; block < blocks; ++block) {
    const std::size_t begin = block * groups.size() / blocks;
    const std::size_t end = (block + 1) * groups.size() / blocks;
    std::fill(sizes.begin(), sizes.end(), 0);
    for (std::size_t i = begin; i < end; ++i) ++sizes[groups[i]];
    for (std::size_t i = begin; i < end; ++i)
      chances[i] = (sizes[groups[i]] - 1) / static_cast<double>(end - begin - 1);
  }
  return chances;
}

/// The rows of a grid keep their cells apart too.
bool Overlay::are_lines(const std::vector<Index>& groups, std::size_t count) const {
  std::vector<Index> anchors(count, kUnassigned);
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    Index& anchor = anchors[groups[i]];
    if (anchor < 0) anchor = probe_[i];
    const double x = dataset_.coordinates(probe_[i], 0) - dataset_.coordinates(anchor, 0);
    const double y = dataset_.coordinates(probe_[i], 1) - dataset_.coordinates(anchor, 1);
    xx += x * x;
    xy += x * y;
    yy += y * y;
  }
  return xx * yy - xy * xy <= 1e-4 * (xx + yy) * (xx + yy);
}

/// Whether cells of different groups come as close as if the other were not there.
bool Overlay::pass_through_each_other(const std::vector<Index>& groups, std::size_t pairs) const {
  const float half = pairs_[pairs - 1].length / 2;
  double crossing = 0;
  double shorter = 0;
  for (const Pair& pair : std::span(pairs_).first(pairs)) {
    if (groups[pair.first] == groups[pair.second]) continue;
    ++crossing;
    shorter += pair.length <= half ? 1 : 0;
  }
  return shorter > kStacking.least_short_pairs * crossing;
}

/// Spots on shifted grids keep one distance. Together they form no grid, as every other spot of one
/// grid would.
bool Overlay::are_shifted_grids(const std::vector<Index>& groups, std::size_t pairs) const {
  const auto flat = [&](std::span<const Index> rows) {
    return Matrix<double>(take_rows(dataset_.coordinates, rows).view().slice_cols(0, 2));
  };
  std::vector<Index> own;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (groups[i] == groups[pairs_[0].first]) own.push_back(probe_[i]);
  }
  if (has_planes_ || detect_layout(flat(own)) == Layout::cells) return false;
  std::vector<Index> close;
  for (const Pair& pair : std::span(pairs_).first(pairs)) close.push_back(probe_[pair.first]);
  const auto distances = nearest_positions(flat(close), flat(probe_), 5).distances;
  std::size_t on_one_grid = 0;
  for (std::size_t i = 0; i < close.size(); ++i)
    on_one_grid += distances(i, 4) < 1.15 * distances(i, 1) ? 1 : 0;
  return 4 * on_one_grid < close.size();
}

/// The probed cells' logged values, centred, and hashed by name into a few columns, which keeps
/// their products.
const Matrix<float>& Overlay::profiles() const {
  constexpr std::size_t kWidth = 64;
  if (!profiles_.empty()) return profiles_;
  std::vector<std::size_t> hashes;
  for (const std::string& name : dataset_.feature_names)
    hashes.push_back(std::hash<std::string>()(name));
  profiles_ = Matrix<float>(probe_.size(), kWidth);
  for (std::size_t i = 0; i < probe_.size() && !hashes.empty(); ++i) {
    dataset_.values.for_each_nonzero(probe_[i], [&](Index feature, float value) {
      if (!std::isfinite(value)) return;
      const float logged = std::copysign(std::log1p(std::abs(value)), value);
      profiles_(i, hashes[feature] % kWidth) += (hashes[feature] & kWidth) != 0 ? logged : -logged;
    });
  }
  const std::vector<Index> all(probe_.size(), 0);
  subtract_rows(profiles_, all, group_means(profiles_, all, 1));
  return profiles_;
}

Overlay::Likeness Overlay::likeness(const Grouping& grouping) const {
  if (dataset_.values.cols == 0) return {};
  const std::vector<Index> groups = grouping(probe_, probe_.size());
  Matrix<float> residuals = profiles();
  const Matrix<float> means = group_means(residuals, groups, count_groups(groups));
  subtract_rows(residuals, groups, means);
  Mean within;
  Mean across;
  for (const Pair& pair : pairs_) {
    (groups[pair.first] == groups[pair.second] ? within : across)
        .add(product(residuals, pair.first, pair.second));
  }
  Mean between;
  for (const Index group : groups) between.add(product(means, group, group));
  return {within.value(), across.value(), between.value(), within.exceeds(across)};
}

bool Overlay::are_alike_only_within(const Grouping& grouping, const std::vector<Index>& groups,
                                    double own_share) const {
  if (own_share > kStacking.most_own_share) return false;
  const auto [within, across, between, is_greater_within] = likeness(grouping);
  if (!is_greater_within || across > kStacking.most_likeness_across * within) return false;
  // Clusters of one section pass that too. But they differ more in their means, and follow the
  // tissue's structure instead of lying evenly.
  double even_share = 0;
  for (const std::size_t size : count_labels(groups))
    even_share += std::pow(static_cast<double>(size) / static_cast<double>(groups.size()), 2);
  return between < within - across || own_share < 1.05 * even_share;
}

Overlay::Evidence Overlay::weigh(const Grouping& grouping, bool expect) const {
  const std::size_t most = std::min(rows_.size() / kStacking.smallest_group, probe_.size() / 4);
  const std::vector<Index> groups = grouping(probe_, most);
  Evidence evidence{.groups = count_groups(groups)};
  if (evidence.groups < 2 || prefixes_.size() < 3) return {};
  const auto chances = chance_of_own_group(groups, evidence.groups);
  const std::size_t near = prefixes_[2];
  std::size_t telling = near;
  double own = 0;
  double expected = 0;
  std::size_t counted = 0;
  for (const std::size_t prefix : std::views::reverse(prefixes_)) {
    for (; counted < prefix; ++counted) {
      const Pair& pair = pairs_[counted];
      own += groups[pair.first] == groups[pair.second] ? 1 : 0;
      expected += (chances[pair.first] + chances[pair.second]) / 2;
    }
    if (prefix == near) {
      evidence.are_unmixed = own > kStacking.unmixed * expected + 2 * std::sqrt(expected);
      evidence.are_separate = own > 0.999 * static_cast<double>(near);
    }
    if (own >= kStacking.most_own_pairs * expected) continue;
    const double strength = expected - own + (own > 0 ? own * std::log(own / expected) : 0);
    if (strength < std::max(evidence.strength, kStacking.least_strength)) continue;
    evidence.strength = strength;
    telling = std::min(prefix, near);
  }
  const bool keep_distance = evidence.strength > 0;
  const double own_share = own / static_cast<double>(counted);
  const bool have_area = !are_lines(groups, evidence.groups);
  evidence.are_areas = have_area && own_share > kStacking.most_own_share;
  const bool are_stacked =
      have_area && (keep_distance || (own_share < 0.9 && !evidence.are_unmixed)) &&
      (pass_through_each_other(groups, telling) ||
       (keep_distance && are_shifted_grids(groups, telling))) &&
      (keep_distance || expect || are_alike_only_within(grouping, groups, own_share)) &&
      arrange(grouping) == Arrangement::mingled;
  evidence.strength = are_stacked ? std::max(evidence.strength, 1.0) : 0;
  return evidence;
}

/// The cells of the groups that share a small square with another. Of two staggered grids of
/// squares, one lies across any border.
double Overlay::touching_cells(const std::vector<Index>& groups, double spacing) const {
  const double side = 4 * spacing;
  if (!(side > 0)) return 0;
  const auto sizes = count_labels(groups);
  std::vector<bool> touches(sizes.size());
  for (const double shift : {0.0, 0.5}) {
    std::unordered_map<std::uint64_t, Index> squares;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      std::uint64_t square = 0;
      for (const double position : dataset_.coordinates.row(rows_[i]))
        square =
            Random(square, std::bit_cast<std::uint64_t>(std::floor(position / side + shift)))();
      const Index first = squares.try_emplace(square, groups[i]).first->second;
      if (first != groups[i]) touches[first] = touches[groups[i]] = true;
    }
  }
  double cells = 0;
  for (std::size_t group = 0; group < sizes.size(); ++group)
    cells += touches[group] ? static_cast<double>(sizes[group]) : 0;
  return cells;
}

Arrangement Overlay::arrange(const Grouping& grouping) const {
  const std::vector<Index> groups = grouping(rows_, rows_.size() / kStacking.smallest_group);
  if (groups.empty()) return Arrangement::unjudged;
  std::vector<double> nearest(rows_.size(), INFINITY);
  std::vector<Index> nearest_group = groups;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    for (std::size_t j = i + 1; j < std::min(rows_.size(), i + 1 + kStacking.lookahead); ++j) {
      const double distance = squared_distance(rows_[i], rows_[j]);
      for (const auto& [cell, other] : {std::pair(i, j), {j, i}}) {
        if (distance >= nearest[cell]) continue;
        nearest[cell] = distance;
        nearest_group[cell] = groups[other];
      }
    }
  }
  const double spacing = std::sqrt(quantile({nearest.begin(), nearest.end()}, 0.75));
  const auto sizes = count_labels(groups);
  std::vector<std::map<Index, double>> contacts(sizes.size());
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    if (nearest_group[i] != groups[i] && nearest[i] <= 9 * spacing * spacing)
      ++contacts[groups[i]][nearest_group[i]];
  }
  double covered = 0;
  for (std::size_t group = 0; group < sizes.size(); ++group) {
    const auto size = static_cast<double>(sizes[group]);
    double all = 0;
    double most = 0;
    for (const auto& [other, cells] : contacts[group]) {
      all += cells;
      most = std::max(most, cells);
    }
    // A shared border has cells in proportion to the root of the size.
    if (2 * all > size || most > kStacking.tile_overlap * size + std::sqrt(size)) covered += size;
  }
  const auto cells = static_cast<double>(rows_.size());
  if (covered > cells / 50) return Arrangement::mingled;
  if (has_planes_) return Arrangement::unjudged;
  return 2 * touching_cells(groups, spacing) > cells ? Arrangement::tiled : Arrangement::apart;
}

bool Overlay::has_unrelated_cells_at_one_position() const {
  std::vector<std::size_t> starts{0};
  for (std::size_t i = 1; i < probe_.size(); ++i) {
    if (squared_distance(probe_[i - 1], probe_[i]) > 0) starts.push_back(i);
  }
  if (3 * starts.size() > 2 * probe_.size()) return false;
  starts.push_back(probe_.size());
  Mean together;
  Mean adjacent;
  Random random(kDefaultSeed);
  for (std::size_t at = 0; at + 2 < starts.size(); ++at) {
    const std::size_t here = starts[at + 1] - starts[at];
    const std::size_t next = starts[at + 2] - starts[at + 1];
    for (std::size_t i = 0; i < here && here > 1; ++i) {
      const std::size_t cell = starts[at] + i;
      if (i > 0) together.add(product(profiles(), cell, starts[at] + random.below(i)));
      adjacent.add(product(profiles(), cell, starts[at + 1] + random.below(next)));
    }
  }
  return adjacent.exceeds(together);
}

void refuse_stacked_sections(const Dataset& dataset, const Tissue& tissue) {
  const auto nodes = rows_by_level(tissue.samples);
  std::vector<const char*> signs(nodes.size());
  parallel_for(nodes.size(), [&](std::size_t sample) {
    const std::vector<Index> rows = take(tissue.cells, nodes[sample]);
    const Overlay overlay(dataset, rows);
    if (overlay.has_unrelated_cells_at_one_position())
      signs[sample] = "unrelated cells share their positions";
    for (const std::size_t runs : {2, 3, 8, 32, 256}) {
      if (signs[sample] == nullptr && overlay.weigh(runs_of_rows(rows, runs)).strength > 0)
        signs[sample] = "its later rows lie on top of the earlier ones";
    }
  });
  for (std::size_t sample = 0; sample < nodes.size(); ++sample) {
    if (signs[sample] == nullptr) continue;
    fail(
        "'{}' looks like several sections stacked on each other: {}. Add a column that tells them "
        "apart, and name it with `sample_key`. If it is one section, give `layout=cells`",
        tissue.samples.levels[sample], signs[sample]);
  }
}

}  // namespace parcella
