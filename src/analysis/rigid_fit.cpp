#include "analysis/rigid_fit.hpp"

#include <numbers>

#include "parcella/core/parallel.hpp"
#include "parcella/core/random.hpp"

namespace parcella::plane {
namespace {

/// Moves the mean to the origin, and returns where it was.
Point center(std::vector<Point>& points) {
  Point mean{};
  for (const Point& point : points) mean = mean + (1.0 / points.size()) * point;
  for (Point& point : points) point = point - mean;
  return mean;
}

double spread_of(const std::vector<Point>& centered) {
  double squares = 0;
  for (const Point& point : centered) squares += dot(point, point);
  return std::sqrt(squares / centered.size());
}

/// Weighs each pixel 1, 2, 1 with its neighbours along each axis. The edges must hold zeros.
void blur(std::vector<float>& pixels, std::size_t side) {
  std::vector<float> blurred(pixels.size());
  for (const std::size_t stride : {std::size_t{1}, side}) {
    for (std::size_t at = stride; at + stride < pixels.size(); ++at) {
      blurred[at] = 0.25F * (pixels[at - stride] + 2 * pixels[at] + pixels[at + stride]);
    }
    pixels.swap(blurred);
  }
}

/// Per domain, its blurred density less a little of all domains', so that a cell is better off
/// outside the section than on a wrong domain.
class DomainMap {
 public:
  /// Covers the square that reaches `extent` from the origin.
  DomainMap(const Section& section, std::size_t domains, double extent, double pixel)
      : pixel_(pixel),
        middle_(std::ceil(extent / pixel) + kMargin),
        side_(static_cast<std::size_t>(2 * middle_ + 1)) {
    layers_.assign(domains, std::vector<float>(side_ * side_));
    for (std::size_t cell = 0; cell < section.points.size(); ++cell) {
      auto& layer = layers_[section.domains[cell]];
      around(section.points[cell], kMargin - 1, [&](std::size_t at, double w) { layer[at] += w; });
    }
    std::vector<float> total(side_ * side_);
    for (auto& layer : layers_) {
      blur(layer, side_);
      blur(layer, side_);
      for (std::size_t at = 0; at < total.size(); ++at) total[at] += layer[at];
    }
    for (auto& layer : layers_) {
      for (std::size_t at = 0; at < total.size(); ++at) layer[at] -= total[at] / (2 * domains);
    }
  }

  double pixel() const { return pixel_; }

  double overlap(const Section& section, const Motion& motion) const {
    std::vector<Point> moved = section.points;
    motion.apply(moved);
    double sum = 0;
    for (std::size_t cell = 0; cell < moved.size(); ++cell) {
      const auto& layer = layers_[section.domains[cell]];
      around(moved[cell], 0, [&](std::size_t at, double weight) { sum += weight * layer[at]; });
    }
    return sum;
  }

 private:
  static constexpr double kMargin = 5;

  /// Calls visit(pixel, bilinear weight), unless the point is within `margin` of the map's edge.
  template <class Visit>
  void around(Point point, double margin, Visit&& visit) const {
    point = (1 / pixel_) * point;
    if (std::max(std::abs(point[0]), std::abs(point[1])) >= middle_ - margin - 1e-6) return;
    const auto column = static_cast<std::size_t>(point[0] + middle_);
    const auto row = static_cast<std::size_t>(point[1] + middle_);
    const double right = point[0] + middle_ - column;
    const double up = point[1] + middle_ - row;
    const std::size_t at = row * side_ + column;
    visit(at, (1 - right) * (1 - up));
    visit(at + 1, right * (1 - up));
    visit(at + side_, (1 - right) * up);
    visit(at + side_ + 1, right * up);
  }

  double pixel_;
  double middle_;
  std::size_t side_;
  std::vector<std::vector<float>> layers_;
};

struct Candidate {
  Motion motion;
  double overlap = 0;
};

/// A compass search. A turn is scaled to move a cell at `spread` as far as a shift does.
Candidate climb(const DomainMap& map, const Section& section, Motion motion, double spread,
                int halvings) {
  constexpr int kMostMoves = 200;
  Candidate best{motion, map.overlap(section, motion)};
  double step = map.pixel();
  for (int move = 0; move < kMostMoves && halvings >= 0; ++move) {
    const double before = best.overlap;
    for (int direction = 0; direction < 6; ++direction) {
      motion = best.motion;
      const double change = direction % 2 == 0 ? step : -step;
      if (direction < 4) {
        motion.shift[direction / 2] += change;
      } else {
        motion.angle += change / spread;
      }
      const double overlap = map.overlap(section, motion);
      if (overlap > best.overlap) best = {motion, overlap};
    }
    if (best.overlap > before) continue;
    step /= 2;
    --halvings;
  }
  return best;
}

std::vector<Candidate> starts(double spread, bool flips) {
  constexpr int kAngles = 24;
  std::vector<Candidate> candidates;
  for (int side = 0; side <= static_cast<int>(flips); ++side) {
    for (int turn = 0; turn < kAngles; ++turn) {
      // A torn section's middle is not the whole one's.
      for (const Point offset : {Point{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}}) {
        candidates.push_back(
            {{side == 1, 2 * std::numbers::pi * turn / kAngles, 0.5 * spread * offset}});
      }
    }
  }
  return candidates;
}

/// The best `count`, less those that have climbed the same hill as a better one.
std::vector<Candidate> best_distinct(std::vector<Candidate> candidates, std::size_t count,
                                     double pixel, double spread) {
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Candidate& a, const Candidate& b) { return a.overlap > b.overlap; });
  std::vector<Candidate> kept;
  for (const Candidate& candidate : candidates) {
    const auto is_near = [&, &a = candidate.motion](const Candidate& other) {
      const Motion& b = other.motion;
      const double turn = std::abs(std::remainder(a.angle - b.angle, 2 * std::numbers::pi));
      return a.flipped == b.flipped && turn * spread + length(a.shift - b.shift) < pixel;
    };
    if (kept.size() < count && std::none_of(kept.begin(), kept.end(), is_near)) {
      kept.push_back(candidate);
    }
  }
  return kept;
}

}  // namespace

void Motion::apply(std::vector<Point>& points) const {
  const Point x_axis = (flipped ? -1 : 1) * Point{std::cos(angle), std::sin(angle)};
  const Point y_axis = {-std::sin(angle), std::cos(angle)};
  for (Point& point : points) point = point[0] * x_axis + point[1] * y_axis + shift;
}

Motion fit_rigid(const Section& moving, const Section& fixed, std::size_t domain_count,
                 bool flips) {
  struct Level {
    double pixels_per_spread;
    std::size_t cells;
    int halvings;
    std::size_t kept;
  };
  Section source = moving;
  Section target = fixed;
  std::vector<Point> source_center = {center(source.points)};
  const Point target_center = center(target.points);
  const double spread = spread_of(target.points);
  std::vector<Candidate> candidates =
      spread > 0 ? starts(spread, flips) : std::vector<Candidate>(1);
  // A map much finer than the cells would show single cells, which sections do not share.
  const double finest = 1.5 * spread / std::sqrt(target.points.size());
  for (const Level level : {Level{8, 600, 1, 12}, {16, 4000, 2, 3}, {40, 50'000, 6, 1}}) {
    if (spread == 0) break;
    const DomainMap map(target, domain_count, 4 * spread,
                        std::max(finest, spread / level.pixels_per_spread));
    const auto rows = Random(kDefaultSeed).sample(source.points.size(), level.cells);
    const Section probes = {take(source.points, rows), take(source.domains, rows)};
    parallel_for(candidates.size(), [&](std::size_t at) {
      candidates[at] = climb(map, probes, candidates[at].motion, spread, level.halvings);
    });
    candidates = best_distinct(std::move(candidates), level.kept, map.pixel(), spread);
  }
  Motion motion = candidates[0].motion;
  motion.angle = std::remainder(motion.angle, 2 * std::numbers::pi);
  Motion{motion.flipped, motion.angle}.apply(source_center);
  motion.shift = motion.shift + target_center - source_center[0];
  return motion;
}

}  // namespace parcella::plane
