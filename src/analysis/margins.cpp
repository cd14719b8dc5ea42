#include "parcella/analysis/margins.hpp"

#include <cmath>
#include <ranges>
#include <set>

#include "analysis/outlines.hpp"
#include "analysis/tidy.hpp"
#include "analysis/voxels.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/graph/neighbors.hpp"

namespace parcella {
namespace {

using Domains = std::set<Index>;

/// The borders of one sample. Lengths are in µm where the unit is known.
class SampleBorders {
 public:
  SampleBorders(const Dataset& dataset, const Categorical& domains, const SpatialGraph& spatial,
                std::size_t sample, std::span<const Index> cells)
      : um_(dataset.um_per_unit.value_or(1)),
        points_(take_rows(dataset.coordinates, cells)),
        labels_(take(domains.codes, cells)) {
    const bool has_depth = is_volume(points_, spatial.layouts[sample]);
    if (!has_depth) points_ = Matrix<double>(points_.view().slice_cols(0, 2));
    if (spatial.spacing[sample] <= 0) return;
    if (has_depth) {
      const Voxels voxels(points_);
      contacts_ = voxels.contacts(filled_labels());
      sizes_ = voxels.cell_volumes(cells.size());
    } else {
      const plane::Triangulation tissue(points_, spatial.spacing[sample], spatial.layouts[sample]);
      contacts_ = tissue.contacts(filled_labels());
      sizes_ = tissue.cell_areas();
    }
    const double factor = std::pow(um_, points_.cols());
    for (double& size : sizes_) size *= factor;
  }

  const std::vector<Index>& labels() const { return labels_; }
  /// Empty where the cells span no space.
  const std::vector<double>& sizes() const { return sizes_; }

  /// The points where those domains meet another.
  Matrix<double> border_of(const Domains& inside) const {
    return points_where(
        [&](Index a, Index b) { return b >= 0 && inside.contains(a) != inside.contains(b); });
  }

  Matrix<double> edge() const {
    return points_where([](Index /*a*/, Index b) { return b < 0; });
  }

  /// From those of the sample's cells to the nearest of the points.
  std::vector<double> distances(std::span<const Index> rows, const Matrix<double>& border) const {
    std::vector<double> distances(rows.size(), kNoValue);
    if (border.empty()) return distances;
    const auto nearest = nearest_positions(take_rows(points_, rows), border, 1);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (labels_[rows[i]] >= 0) distances[i] = um_ * nearest.distances(i, 0);
    }
    return distances;
  }

  /// Of all cells, negative inside.
  std::vector<double> signed_distances(const Domains& inside) const {
    auto found = distances(first_indices(labels_.size()), border_of(inside));
    for (const auto [distance, label] : std::views::zip(found, labels_)) {
      if (inside.contains(label)) distance = -distance;
    }
    return found;
  }

  /// Each of two layers with the domains that lie beyond it, which are those whose cells mostly
  /// see both layers in one direction.
  std::array<Domains, 2> with_those_beyond(Index first, Index last) const {
    constexpr std::size_t kMostProbes = 20'000;
    std::array<Domains, 2> ends = {Domains{first}, Domains{last}};
    const std::array borders = {border_of(ends[0]), border_of(ends[1])};
    if (borders[0].empty() || borders[1].empty()) return ends;
    const auto rows = Random(kDefaultSeed).sample(labels_.size(), kMostProbes);
    const auto probes = take_rows(points_, rows);
    const auto to_first = nearest_positions(probes, borders[0], 1);
    const auto to_last = nearest_positions(probes, borders[1], 1);
    std::map<Index, std::array<int, 3>> votes;  // Beyond the first, beyond the last, and all.
    for (std::size_t i = 0; i < rows.size(); ++i) {
      double product = 0;
      for (std::size_t axis = 0; axis < probes.cols(); ++axis) {
        product += (borders[0](to_first.indices(i, 0), axis) - probes(i, axis)) *
                   (borders[1](to_last.indices(i, 0), axis) - probes(i, axis));
      }
      auto& own = votes[labels_[rows[i]]];
      if (product > 0) ++own[to_first.distances(i, 0) < to_last.distances(i, 0) ? 0 : 1];
      ++own[2];
    }
    for (const auto& [domain, own] : votes) {
      if (domain < 0 || domain == first || domain == last) continue;
      for (const int end : {0, 1}) {
        if (2 * own[end] > own[2]) ends[end].insert(domain);
      }
    }
    return ends;
  }

 private:
  Matrix<double> points_where(const std::function<bool(Index, Index)>& is_wanted) const {
    std::vector<Index> rows;
    for (const auto [row, labels] : std::views::enumerate(contacts_.labels)) {
      if (is_wanted(labels[0], labels[1])) rows.push_back(row);
    }
    return take_rows(contacts_.points, rows);
  }

  /// With each unassigned cell in the domain of the nearest cell that has one.
  std::vector<Index> filled_labels() const {
    std::vector<Index> known;
    std::vector<Index> unknown;
    for (Index row = 0; row < std::ssize(labels_); ++row) {
      (labels_[row] < 0 ? unknown : known).push_back(row);
    }
    auto filled = labels_;
    if (known.empty() || unknown.empty()) return filled;
    const auto nearest =
        nearest_positions(take_rows(points_, unknown), take_rows(points_, known), 1);
    for (std::size_t i = 0; i < unknown.size(); ++i) {
      filled[unknown[i]] = labels_[known[nearest.indices(i, 0)]];
    }
    return filled;
  }

  double um_;
  Matrix<double> points_;
  std::vector<Index> labels_;
  Contacts contacts_;
  std::vector<double> sizes_;
};

void put(std::vector<double>& all, std::span<const Index> cells,
         const std::vector<double>& values) {
  for (const auto [cell, value] : std::views::zip(cells, values)) all[cell] = value;
}

/// The position among the levels, or one past them.
Index code_of(const Categorical& domains, const std::string& name) {
  return std::ranges::find(domains.levels, name) - domains.levels.begin();
}

/// Fills in the axis's positions, by locate(borders, spacing) for each sample, and its sizes.
void locate_cells(Axis& axis, const Dataset& dataset, const Categorical& domains,
                  const SpatialGraph& spatial,
                  const std::function<std::vector<double>(const SampleBorders&, double)>& locate) {
  axis.positions.assign(dataset.size(), kNoValue);
  axis.sizes.assign(dataset.size(), 0);
  for (const Layout layout : spatial.layouts)
    axis.is_volume.push_back(is_volume(dataset.coordinates, layout));
  const auto cells = rows_by_level(dataset.samples);
  parallel_for(cells.size(), [&](std::size_t sample) {
    const SampleBorders borders(dataset, domains, spatial, sample, cells[sample]);
    const double spacing = dataset.um_per_unit.value_or(1) * spatial.spacing[sample];
    put(axis.positions, cells[sample], locate(borders, spacing));
    put(axis.sizes, cells[sample], borders.sizes());
  });
}

/// Band i runs from bounds[i] to bounds[i + 1].
Categorical cut_into_bands(const std::vector<double>& positions, std::array<double, 4> bounds,
                           Names names) {
  Categorical bands{.levels = std::move(names)};
  for (const double position : positions) {
    const bool is_inside = position >= bounds[0] && position <= bounds[3];
    bands.codes.push_back(!is_inside              ? kUnassigned
                          : position < bounds[1]  ? 0
                          : position <= bounds[2] ? 1
                                                  : 2);
  }
  return bands;
}

}  // namespace

OptionTable options_of(AxisOptions& options) {
  return in_group(
      "Margins and depth",
      {{"margin", &options.margin,
        "A domain, such as a tumour, around whose border the tissue is profiled"},
       {"margin_width",
        &options.margin_width,
        "How far the invasive margin reaches to each side of the border, in µm where the unit is "
        "known. By default a round length near five cell spacings",
        {kPositive}},
       {"depth", &options.depth,
        "The first and the last layer of a layered tissue, which is profiled between them"}});
}

Table measure_distances(const Dataset& dataset, const Categorical& domains,
                        const SpatialGraph& spatial) {
  std::vector<double> to_border(dataset.size(), kNoValue);
  std::vector<double> to_edge = to_border;
  const auto cells = rows_by_level(dataset.samples);
  parallel_for(cells.size(), [&](std::size_t sample) {
    const auto& own = cells[sample];
    const SampleBorders borders(dataset, domains, spatial, sample, own);
    put(to_edge, own, borders.distances(first_indices(own.size()), borders.edge()));
    const auto members = rows_by_code(borders.labels(), domains.levels.size());
    parallel_for(members.size(), [&](std::size_t domain) {
      if (members[domain].empty()) return;
      put(to_border, take(own, members[domain]),
          borders.distances(members[domain], borders.border_of({static_cast<Index>(domain)})));
    });
  });
  Table table;
  table.set("border_distance", std::move(to_border));
  table.set("edge_distance", std::move(to_edge));
  return table;
}

double default_margin_width(const Dataset& dataset, const SpatialGraph& spatial) {
  constexpr double kSpacings = 5;
  const double spacing = median({spatial.spacing.begin(), spatial.spacing.end()});
  if (spacing <= 0) return 1;
  const double wanted = kSpacings * spacing * dataset.um_per_unit.value_or(1);
  const double power = std::pow(10, std::floor(std::log10(wanted)));
  return power * std::ranges::min({1, 2, 5, 10}, {}, [&](int digit) {
           return std::abs(std::log(digit * power / wanted));
         });
}

Axis margin_axis(const Dataset& dataset, const Categorical& domains, const SpatialGraph& spatial,
                 const std::string& domain, double width) {
  std::string in_column = domain;
  std::ranges::replace(in_column, '/', '_');  // An h5ad file takes a slash for a path.
  Axis axis{.name = "margin",
            .domain = domain,
            .position = "distance",
            .position_column = "distance_to_" + in_column,
            .band_column = in_column + "_band",
            .step = width / 2,
            .bins = {-20, 20},
            .gradient_bins = {-4, 4},
            .slope_unit = dataset.um_per_unit ? 1000.0 : 1.0};
  locate_cells(axis, dataset, domains, spatial, [&](const SampleBorders& borders, double) {
    return borders.signed_distances({code_of(domains, domain)});
  });
  axis.bands = cut_into_bands(axis.positions, {-INFINITY, -width, width, INFINITY},
                              {"core", "invasive margin", "surroundings"});
  return axis;
}

Axis depth_axis(const Dataset& dataset, const Categorical& domains, const SpatialGraph& spatial,
                const std::string& first, const std::string& last) {
  Axis axis{.name = "depth",
            .domain = fmt::format("{} to {}", first, last),
            .position = "depth",
            .position_column = "relative_depth",
            .band_column = "depth_band",
            .step = 0.1,
            .bins = {-5, 15},
            .gradient_bins = {0, 10}};
  locate_cells(axis, dataset, domains, spatial, [&](const SampleBorders& borders, double spacing) {
    const auto [top, bottom] =
        borders.with_those_beyond(code_of(domains, first), code_of(domains, last));
    auto depths = borders.signed_distances(top);
    const auto to_last = borders.signed_distances(bottom);
    for (const auto [depth, rest] : std::views::zip(depths, to_last)) {
      // Where the two layers touch, nothing lies between them.
      depth = depth + rest > spacing / 2 ? depth / (depth + rest) : kNoValue;
    }
    return depths;
  });
  axis.bands =
      cut_into_bands(axis.positions, {0, 1.0 / 3, 2.0 / 3, 1}, {"upper", "middle", "lower"});
  return axis;
}

}  // namespace parcella
