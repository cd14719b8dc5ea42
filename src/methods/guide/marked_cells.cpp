#include <cmath>
#include <numeric>
#include <unordered_map>

#include "analysis/plane.hpp"
#include "core/text_index.hpp"
#include "parcella/analysis/frames.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/methods/marks.hpp"

namespace parcella {
namespace {

using plane::Point;
using plane::operator-;  // NOLINT(misc-unused-using-decls)
using plane::operator*;  // NOLINT(misc-unused-using-decls)

// In median distances between nearest cells.
constexpr double kThinnestStroke = 0.7;
constexpr double kFarthestFromPoint = 6;

struct Box {
  Point low{INFINITY, INFINITY};
  Point high{-INFINITY, -INFINITY};

  void add(Point point, double margin = 0) {
    for (const int axis : {0, 1}) {
      low[axis] = std::min(low[axis], point[axis] - margin);
      high[axis] = std::max(high[axis], point[axis] + margin);
    }
  }
};

/// One sample's cells in square buckets, so that a shape meets only those near it.
class CellGrid {
 public:
  struct Entry {
    Point position;
    Index cell;
  };

  explicit CellGrid(const std::vector<Entry>& cells) {
    for (const Entry& cell : cells) bounds_.add(cell.position);
    const Point extent = bounds_.high - bounds_.low;
    side_ = static_cast<std::size_t>(std::sqrt(static_cast<double>(cells.size())) / 2) + 1;
    width_ = std::max({extent[0], extent[1], 1e-300}) / static_cast<double>(side_);
    const auto bucket_of = [&](const Entry& cell) {
      return place(cell.position[1], 1) * side_ + place(cell.position[0], 0);
    };
    starts_.resize(side_ * side_ + 1);
    for (const Entry& cell : cells) ++starts_[bucket_of(cell)];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    entries_.resize(cells.size());
    for (const Entry& cell : cells) entries_[--starts_[bucket_of(cell)]] = cell;
    spacing_ = measure_spacing();
  }

  void add_line(const Ring& line, double radius, std::vector<Index>& found) const {
    for (const Point& point : line) {
      const Entry* closest = nearest(point, kFarthestFromPoint * spacing_, true);
      if (closest != nullptr) found.push_back(closest->cell);
    }
    const double reach = line.size() > 1 ? std::max(radius, kThinnestStroke * spacing_) : radius;
    for (std::size_t i = 0; i < line.size(); ++i) {
      check_interrupt();
      const Point from = line[i];
      const Point to = line[std::min(i + 1, line.size() - 1)];
      const Point step = to - from;
      const double squared_length = std::max(plane::dot(step, step), 1e-300);
      Box box;
      box.add(from, reach);
      box.add(to, reach);
      for_each_near(box, [&](const Entry& entry) {
        const Point offset = entry.position - from;
        const double along = std::clamp(plane::dot(offset, step) / squared_length, 0.0, 1.0);
        if (plane::length(offset - along * step) <= reach) found.push_back(entry.cell);
      });
    }
  }

  /// By the even-odd rule. Sorted by y, the cells meet only the edges that are level with them.
  void add_polygon(const Polygon& polygon, std::vector<Index>& found) const {
    Box box;
    for (const Point& corner : polygon.shell) box.add(corner);
    std::vector<Entry> near;
    for_each_near(box, [&](const Entry& entry) { near.push_back(entry); });
    const auto height = [](const Entry& entry) { return entry.position[1]; };
    std::ranges::sort(near, {}, height);
    std::vector<char> is_inside(near.size());
    const auto cross = [&](Point low, Point high) {
      check_interrupt();
      if (low[1] > high[1]) std::swap(low, high);
      for (std::size_t i = std::ranges::lower_bound(near, low[1], {}, height) - near.begin();
           i < near.size() && height(near[i]) < high[1]; ++i) {
        if (plane::cross(high - low, near[i].position - low) > 0) is_inside[i] ^= 1;
      }
    };
    plane::for_each_ring({polygon}, [&](const Ring& ring) { plane::for_each_side(ring, cross); });
    for (std::size_t i = 0; i < near.size(); ++i) {
      if (is_inside[i] != 0) found.push_back(near[i].cell);
    }
  }

 private:
  std::size_t place(double coordinate, int axis) const {
    const double bucket = (coordinate - bounds_.low[axis]) / width_;
    return bucket > 0 ? static_cast<std::size_t>(std::min(bucket, static_cast<double>(side_ - 1)))
                      : 0;
  }

  template <class Visit>
  void for_each_near(const Box& box, Visit&& visit) const {
    for (std::size_t row = place(box.low[1], 1); row <= place(box.high[1], 1); ++row) {
      const std::size_t end = starts_[row * side_ + place(box.high[0], 0) + 1];
      for (std::size_t at = starts_[row * side_ + place(box.low[0], 0)]; at < end; ++at) {
        visit(entries_[at]);
      }
    }
  }

  const Entry* nearest(Point point, double reach, bool may_coincide) const {
    Box box;
    box.add(point, reach);
    const Entry* closest = nullptr;
    for_each_near(box, [&](const Entry& entry) {
      const double distance = plane::length(entry.position - point);
      if (distance > reach || (distance == 0 && !may_coincide)) return;
      reach = distance;
      closest = &entry;
    });
    return closest;
  }

  double measure_spacing() const {
    constexpr std::size_t kProbes = 200;
    std::vector<float> distances;
    for (std::size_t i = 0; i < entries_.size(); i += entries_.size() / kProbes + 1) {
      const Point probe = entries_[i].position;
      if (const Entry* other = nearest(probe, width_, false)) {
        distances.push_back(static_cast<float>(plane::length(other->position - probe)));
      }
    }
    return distances.empty() ? width_ : median(distances);
  }

  Box bounds_;
  std::size_t side_;  ///< Buckets along each axis.
  double width_;      ///< Of a bucket.
  double spacing_;
  std::vector<std::size_t> starts_;
  std::vector<Entry> entries_;
};

/// Finds the cells of marks, and indexes a sample only once a mark lies on it.
class Locator {
 public:
  explicit Locator(const Dataset& dataset)
      : dataset_(dataset), members_(rows_by_level(dataset.samples)) {}

  std::vector<Index> cells_of(const Mark& mark) {
    std::vector<Index> found;
    const Index sample = sample_of(mark);
    for (const std::string& id : mark.cell_ids) found.push_back(cell_named(id, sample));
    if (mark.lines.empty() && mark.polygons.empty()) return found;
    if (sample < 0) {
      fail("a mark of '{}' names no sample; give it `sample`, or name its file after one of: {}",
           mark.domain, list_names(dataset_.samples.levels));
    }
    const CellGrid& grid = grid_of(sample, mark.is_in_pixels);
    for (const Ring& line : mark.lines) grid.add_line(line, mark.radius, found);
    for (const Polygon& polygon : mark.polygons) grid.add_polygon(polygon, found);
    return found;
  }

 private:
  const CellGrid& grid_of(Index sample, bool is_in_pixels) {
    const std::pair key(sample, is_in_pixels);
    if (const auto known = grids_.find(key); known != grids_.end()) return known->second;
    const auto& cells = members_[sample];
    const AffineMap map = is_in_pixels ? map_to_pixels(dataset_, cells) : AffineMap();
    const double unit = input_unit(dataset_, sample);
    std::vector<CellGrid::Entry> entries;
    entries.reserve(cells.size());
    for (const Index cell : cells) {
      const auto position = dataset_.coordinates.row(cell);
      entries.push_back({map(position[0] / unit, position[1] / unit), cell});
    }
    return grids_.try_emplace(key, entries).first->second;
  }

  /// kUnassigned if it may be any.
  Index sample_of(const Mark& mark) const {
    const Names& samples = dataset_.samples.levels;
    if (mark.sample.empty()) {
      if (samples.size() == 1) return 0;
      return mark.cell_ids.empty() ? sample_of_file(mark.file) : kUnassigned;
    }
    const auto found = std::ranges::find(samples, mark.sample);
    if (found == samples.end()) {
      fail("a mark is on the sample '{}', but the samples are: {}", mark.sample,
           list_names(samples));
    }
    return static_cast<Index>(found - samples.begin());
  }

  /// QuPath names an export after its image, as in "s1.ome.tif.geojson".
  Index sample_of_file(std::string name) const {
    const Names& samples = dataset_.samples.levels;
    for (std::size_t dot = name.rfind('.'); dot != std::string::npos; dot = name.rfind('.')) {
      name.resize(dot);
      auto found = std::ranges::find(samples, name);
      if (found == samples.end() && std::ranges::count(samples, fold(name), fold) == 1) {
        found = std::ranges::find(samples, fold(name), fold);
      }
      if (found != samples.end()) return static_cast<Index>(found - samples.begin());
    }
    return kUnassigned;
  }

  Index cell_named(std::string_view id, Index sample) {
    const auto [ids, is_new] = ids_.try_emplace(sample);
    if (is_new) {
      for (const Index cell : sample < 0 ? first_indices(dataset_.size()) : members_[sample]) {
        const auto [entry, is_first] = ids->second.emplace(trim(dataset_.cell_ids[cell]), cell);
        if (!is_first) entry->second = kUnassigned;
      }
    }
    const auto found = ids->second.find(trim(id));
    if (found == ids->second.end()) {
      fail("a mark is on the cell '{}', which does not exist; use the ids of cells.csv", id);
    }
    if (found->second < 0) fail("several samples have a cell '{}'; give its mark a sample", id);
    return found->second;
  }

  const Dataset& dataset_;
  std::vector<std::vector<Index>> members_;
  std::map<std::pair<Index, bool>, CellGrid> grids_;
  std::map<Index, std::unordered_map<std::string_view, Index>> ids_;
};

}  // namespace

std::vector<Mark> to_marks(const Dataset& dataset, const Categorical& labels) {
  std::map<std::pair<Index, Index>, Names> ids;
  for (std::size_t cell = 0; cell < labels.size(); ++cell) {
    if (trim(labels.text(cell)).empty()) continue;
    ids[{labels.codes[cell], dataset.samples.codes[cell]}].push_back(dataset.cell_ids[cell]);
  }
  std::vector<Mark> marks;
  for (auto& [key, own] : ids) {
    marks.push_back({dataset.samples.levels[key.second], labels.levels[key.first], std::move(own)});
  }
  return marks;
}

Categorical marked_cells(const Dataset& dataset, std::span<const Mark> marks, Journal& journal) {
  std::vector<Index> codes(dataset.size(), kUnassigned);
  if (marks.empty()) return {std::move(codes), {}};
  Locator locator(dataset);
  Dictionary domains;
  std::size_t idle = 0;
  for (const Mark& mark : marks) {
    if (trim(mark.domain).empty()) fail("a mark has no domain; give it one");
    const auto cells = locator.cells_of(mark);
    idle += cells.empty() ? 1 : 0;
    const Index domain = domains.code(mark.domain);
    for (const Index cell : cells) codes[cell] = domain;
  }
  if (idle == marks.size()) {
    fail("no mark lies on a cell; if the marks are in another unit, give `regions_scale`");
  }
  if (idle > 0) journal.warn(fmt::format("{} of {} marks lie on no cell", idle, marks.size()));
  return to_categorical(Categorical{std::move(codes), domains.release()});
}

}  // namespace parcella
