#include "analysis/plane.hpp"

#include <limits>

namespace parcella::plane {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool contains(const Ring& ring, Point point) {
  bool inside = false;
  for_each_side(ring, [&](Point from, Point to) {
    const bool rising = to[1] > point[1];
    if ((from[1] > point[1]) != rising && (cross(to - from, point - from) > 0) == rising) {
      inside = !inside;
    }
  });
  return inside;
}

/// Finds points by their distance along a ring.
class Walk {
 public:
  explicit Walk(const Ring& ring) : ring_(ring) {
    for_each_side(ring,
                  [&](Point a, Point b) { starts_.push_back(starts_.back() + length(b - a)); });
  }
  double total() const { return starts_.back(); }
  Point at(double distance) const {
    distance = std::fmod(distance + total(), total());
    const std::size_t side =
        std::upper_bound(starts_.begin(), starts_.end(), distance) - starts_.begin() - 1;
    const double share = (distance - starts_[side]) / (starts_[side + 1] - starts_[side]);
    return ring_[side] + share * (ring_[(side + 1) % ring_.size()] - ring_[side]);
  }

 private:
  const Ring& ring_;
  std::vector<double> starts_{0};
};

/// How far the ray runs before it leaves the rings' inside. `direction` has length 1.
double distance_to_exit(const std::vector<const Ring*>& rings, Point start, Point direction,
                        double least) {
  double nearest = kInfinity;
  for (const Ring* ring : rings) {
    for_each_side(*ring, [&](Point from, Point to) {
      if (cross(direction, from - start) > 0 || cross(direction, to - start) <= 0) return;
      const double distance = cross(from - start, to - from) / cross(direction, to - from);
      if (distance > least) nearest = std::min(nearest, distance);
    });
  }
  return nearest;
}

}  // namespace

double signed_area(const Ring& ring) {
  double twice = 0;
  for_each_side(ring, [&](Point from, Point to) { twice += cross(from - ring[0], to - ring[0]); });
  return twice / 2;
}

double perimeter(const Ring& ring) {
  return Walk(ring).total();
}

std::vector<Polygon> assemble(std::vector<Ring> rings) {
  std::vector<std::pair<double, std::size_t>> by_area;
  by_area.reserve(rings.size());
  for (std::size_t i = 0; i < rings.size(); ++i) by_area.emplace_back(signed_area(rings[i]), i);
  std::sort(by_area.rbegin(), by_area.rend());
  std::vector<Polygon> polygons;
  for (const auto& [area, at] : by_area) {
    if (area > 0) {
      polygons.push_back({std::move(rings[at])});
    } else if (!polygons.empty()) {
      // The largest shell needs no test: it is the only one left.
      std::size_t owner = polygons.size() - 1;
      while (owner > 0 && !contains(polygons[owner].shell, rings[at][0])) --owner;
      polygons[owner].holes.push_back(std::move(rings[at]));
    }
  }
  return polygons;
}

std::vector<float> cross_sections(const std::vector<Polygon>& outline, double spacing,
                                  double least_hole) {
  constexpr double kLeastRays = 24;
  constexpr double kMostRays = 400;
  std::vector<const Ring*> rings;
  double total = 0;
  for_each_ring(outline, [&](const Ring& ring) {
    const double area = signed_area(ring);
    if (area <= 0 && -area < least_hole) return;
    rings.push_back(&ring);
    total += perimeter(ring);
  });
  const double stride = total / std::clamp(total / spacing, kLeastRays, kMostRays);
  std::vector<float> lengths;
  double along = stride / 2;
  for (const Ring* ring : rings) {
    const Walk walk(*ring);
    const double reach = std::min(2.5 * spacing, walk.total() / 12);
    while (along < walk.total()) {
      const Point tangent = walk.at(along + reach) - walk.at(along - reach);
      const Point inward = (1 / length(tangent)) * Point{-tangent[1], tangent[0]};
      const double across = distance_to_exit(rings, walk.at(along), inward, 1e-3 * spacing);
      if (std::isfinite(across)) lengths.push_back(static_cast<float>(across));
      along += stride;
    }
    along -= walk.total();
  }
  return lengths;
}

}  // namespace parcella::plane
