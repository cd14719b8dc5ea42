#pragma once

#include <cmath>

#include "parcella/analysis/shapes.hpp"

namespace parcella::plane {

using Point = Ring::value_type;

inline Point operator+(Point a, Point b) {
  return {a[0] + b[0], a[1] + b[1]};
}
inline Point operator-(Point a, Point b) {
  return {a[0] - b[0], a[1] - b[1]};
}
inline Point operator*(double factor, Point a) {
  return {factor * a[0], factor * a[1]};
}
inline double dot(Point a, Point b) {
  return a[0] * b[0] + a[1] * b[1];
}
/// Positive if b points to the left of a.
inline double cross(Point a, Point b) {
  return a[0] * b[1] - a[1] * b[0];
}
inline double length(Point a) {
  return std::sqrt(dot(a, a));
}
inline Point point_at(const Matrix<double>& points, std::size_t row) {
  return {points(row, 0), points(row, 1)};
}

inline Matrix<double> to_matrix(const std::vector<Point>& points) {
  Matrix<double> matrix(points.size(), 2);
  for (std::size_t i = 0; i < points.size(); ++i) std::copy_n(points[i].begin(), 2, &matrix(i, 0));
  return matrix;
}

/// Calls visit(from, to) for each side.
template <class Visit>
void for_each_side(const Ring& ring, Visit&& visit) {
  for (std::size_t i = 0; i < ring.size(); ++i)
    visit(ring[i], ring[i + 1 < ring.size() ? i + 1 : 0]);
}

/// Calls visit(ring) for each shell and hole.
template <class Visit>
void for_each_ring(const std::vector<Polygon>& outline, Visit&& visit) {
  for (const Polygon& polygon : outline) {
    visit(polygon.shell);
    for (const Ring& hole : polygon.holes) visit(hole);
  }
}

/// Negative for a hole.
double signed_area(const Ring& ring);

double perimeter(const Ring& ring);

/// Joins each hole to the smallest shell around it.
std::vector<Polygon> assemble(std::vector<Ring> rings);

/// The lengths of rays that start evenly along the outline and run straight across. `spacing` is
/// the distance between cells, below which the outline's direction is noise. Holes smaller than
/// `least_hole` do not stop a ray.
std::vector<float> cross_sections(const std::vector<Polygon>& outline, double spacing,
                                  double least_hole);

}  // namespace parcella::plane
