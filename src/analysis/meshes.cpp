#include "parcella/analysis/meshes.hpp"

#include <bit>
#include <cmath>

#include "analysis/tidy.hpp"
#include "analysis/voxels.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

Point3 minus(const Point3& a, const Point3& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
double dot(const Point3& a, const Point3& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
/// Twice the triangle's area long.
Point3 normal_of(const Point3& a, const Point3& b, const Point3& c) {
  const Point3 u = minus(b, a);
  const Point3 v = minus(c, a);
  return {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
}

/// Marching tetrahedra, which has no ambiguous case, so that the surface is always closed. The
/// corners of a cube of voxels are numbered by their steps from the first: 1 for x, 2 for y and 4
/// for z. Each edge of a tetrahedron then leads from the first corner of some cube.
class Surface {
 public:
  Surface(const Voxels& voxels, std::span<const Index> domains, Index domain)
      : voxels_(voxels), inside_(voxels.cells().size()) {
    std::transform(voxels.cells().begin(), voxels.cells().end(), inside_.begin(),
                   [&](Index cell) { return cell >= 0 && domains[cell] == domain; });
    for (unsigned corner = 0; corner < 8; ++corner) {
      for (const unsigned axis : {0U, 1U, 2U}) {
        offsets_[corner] += (corner >> axis & 1U) * voxels.box().stride(axis);
      }
    }
    recent_.resize(std::bit_ceil(offsets_[7] + 1));
    // Backwards, so that the cubes at the other corners have their vertices already.
    for (std::size_t cube = inside_.size() - offsets_[7]; cube-- > 0;) {
      if (cube % (1 << 16) == 0) check_interrupt();
      unsigned inside = 0;
      for (unsigned corner = 0; corner < 8; ++corner) {
        inside |= unsigned{inside_[cube + offsets_[corner]]} << corner;
      }
      if (inside == 0 || inside == 255) continue;
      add_vertices(cube, inside_[cube] != 0 ? ~inside & 255U : inside);
      // Each path along the cube's edges from one corner to the opposite one spans a tetrahedron.
      std::array steps = {1U, 2U, 4U};
      do {
        cut(cube, inside, {0, steps[0], steps[0] | steps[1], 7});
      } while (std::next_permutation(steps.begin(), steps.end()));
    }
  }

  Mesh mesh() && {
    Matrix<double> vertices(places_.size(), 3);
    for (std::size_t i = 0; i < places_.size(); ++i) {
      std::copy_n(voxels_.position(places_[i]).begin(), 3, &vertices(i, 0));
    }
    const std::size_t count = corners_.size() / 3;
    return {.vertices = std::move(vertices), .faces = {count, 3, std::move(corners_)}};
  }

 private:
  /// The vertices on the edges from a cube's first corner.
  struct Crossings {
    Index first = 0;
    unsigned ends = 0;  ///< A bit for each corner on the other side of the surface.
  };

  static Point3 place_of(unsigned corner) {
    return {1.0 * (corner & 1U), 1.0 * (corner >> 1 & 1U), 1.0 * (corner >> 2)};
  }

  /// How far a voxel lies from the surface, once blurred with weights of 1, 2, 1 along each axis.
  /// That rounds the voxels off, but none changes side, so thin parts survive.
  double depth(std::size_t voxel) const {
    constexpr double kLeastDepth = 0.1;
    const auto along = [&](std::size_t stride, auto inner) {
      return
          [=](std::size_t at) { return inner(at - stride) + 2 * inner(at) + inner(at + stride); };
    };
    const auto own = [&](std::size_t at) { return inside_[at]; };
    const double excess = along(offsets_[4], along(offsets_[2], along(1, own)))(voxel) / 64.0 - 0.5;
    return std::max(inside_[voxel] != 0 ? excess : -excess, kLeastDepth);
  }

  Crossings& crossings_of(std::size_t cube) { return recent_[cube & (recent_.size() - 1)]; }

  void add_vertices(std::size_t cube, unsigned ends) {
    crossings_of(cube) = {static_cast<Index>(places_.size()), ends};
    const Point3 start = voxels_.box().place_of(cube);
    const double near = depth(cube);
    for (; ends != 0; ends &= ends - 1) {
      const unsigned end = std::countr_zero(ends);
      const double share = near / (near + depth(cube + offsets_[end]));
      Point3& place = places_.emplace_back(start);
      for (const int axis : {0, 1, 2}) place[axis] += share * place_of(end)[axis];
    }
  }

  void cut(std::size_t cube, unsigned inside, std::array<unsigned, 4> v) {
    const auto is_inside = [&](unsigned corner) { return (inside >> corner & 1U) != 0; };
    const auto count = std::partition(v.begin(), v.end(), is_inside) - v.begin();
    const auto vertex = [&](int a, int b) -> Index {
      const auto [first, ends] = crossings_of(cube + offsets_[v[a] & v[b]]);
      return first + std::popcount(ends & ((1U << (v[a] ^ v[b])) - 1));
    };
    const Point3 outward = minus(place_of(v[3]), place_of(v[0]));
    const auto add = [&](std::array<Index, 3> face) {
      if (dot(normal_of(places_[face[0]], places_[face[1]], places_[face[2]]), outward) < 0) {
        std::swap(face[1], face[2]);
      }
      for (const Index corner : face) corners_.push_back(corner);
    };
    if (count == 1) add({vertex(0, 1), vertex(0, 2), vertex(0, 3)});
    if (count == 3) add({vertex(0, 3), vertex(1, 3), vertex(2, 3)});
    if (count == 2) {
      add({vertex(0, 2), vertex(0, 3), vertex(1, 3)});
      add({vertex(0, 2), vertex(1, 3), vertex(1, 2)});
    }
  }

  const Voxels& voxels_;
  std::vector<std::uint8_t> inside_;
  std::array<std::size_t, 8> offsets_{};  ///< From a cube's first voxel to each corner's.
  std::vector<Crossings> recent_;         ///< Of the last level of cubes, as a ring.
  std::vector<Point3> places_;
  std::vector<Index> corners_;
};

/// The volume inside, by the divergence theorem, and the area.
std::pair<double, double> measure(const Mesh& mesh) {
  const auto vertex = [&](Index at) {
    return Point3{mesh.vertices(at, 0), mesh.vertices(at, 1), mesh.vertices(at, 2)};
  };
  double volume = 0;
  double area = 0;
  for (std::size_t at = 0; at < mesh.faces.rows(); ++at) {
    const auto face = mesh.faces.row(at);
    const Point3 normal = normal_of(vertex(face[0]), vertex(face[1]), vertex(face[2]));
    volume += dot(minus(vertex(face[0]), vertex(0)), normal) / 6;
    area += std::sqrt(dot(normal, normal)) / 2;
  }
  return {volume, area};
}

class MeshCollector {
 public:
  explicit MeshCollector(std::optional<double> um_per_unit) : um_per_unit_(um_per_unit) {}

  void add(const std::string& sample, const Voxels& voxels, const Categorical& domains) {
    const auto members = rows_by_level(domains);
    std::vector<Mesh> meshes(members.size());
    parallel_for(members.size(), [&](std::size_t domain) {
      if (members[domain].empty()) return;
      meshes[domain] = Surface(voxels, domains.codes, domain).mesh();
    });
    const double um = um_per_unit_.value_or(1);
    for (std::size_t domain = 0; domain < members.size(); ++domain) {
      if (meshes[domain].faces.empty()) continue;
      Mesh& mesh = meshes_.emplace_back(std::move(meshes[domain]));
      mesh.sample = sample;
      mesh.domain = domains.levels[domain];
      const auto [volume, area] = measure(mesh);
      rows_.add(sample, mesh.domain, members[domain].size(), um * um * um * volume, um * um * area,
                length_unit(um_per_unit_));
    }
  }

  Meshes finish() { return {std::move(meshes_), rows_.finish()}; }

 private:
  std::optional<double> um_per_unit_;
  std::vector<Mesh> meshes_;
  TidyRows<Text, Text, Count, double, double, Text> rows_{
      {"sample", "domain", "n_cells", "volume", "surface_area", "length_unit"}};
};

}  // namespace

Meshes mesh_volumes(const Dataset& dataset, const Categorical& domains,
                    const SpatialGraph& spatial) {
  MeshCollector collector(dataset.um_per_unit);
  const auto cells = rows_by_level(dataset.samples);
  for (std::size_t sample = 0; sample < cells.size(); ++sample) {
    if (spatial.layouts[sample] != Layout::volume || dataset.coordinates.cols() < 3) continue;
    collector.add(dataset.samples.levels[sample],
                  Voxels(take_rows(dataset.coordinates, cells[sample])),
                  take(domains, cells[sample]));
  }
  return collector.finish();
}

Meshes mesh_stack(const Stack& stack, const Categorical& domains,
                  std::optional<double> um_per_unit) {
  std::vector<Index> cells = first_indices(domains.size());
  std::erase_if(cells, [&](Index cell) { return std::isnan(stack.coordinates(cell, 0)); });
  MeshCollector collector(um_per_unit);
  collector.add("stack", Voxels(take_rows(stack.coordinates, cells), true), take(domains, cells));
  return collector.finish();
}

}  // namespace parcella
