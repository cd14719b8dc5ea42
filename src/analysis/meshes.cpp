#include "parcella/analysis/meshes.hpp"

#include <cmath>
#include <unordered_map>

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

/// Positive inside the domain. Blurring rounds the voxels off, but no voxel changes side, so thin
/// parts survive.
std::vector<float> domain_field(const Voxels& voxels, std::span<const Index> domains,
                                Index domain) {
  constexpr float kLeastDepth = 0.1F;
  const auto is_inside = [&](Index cell) { return cell >= 0 && domains[cell] == domain; };
  std::vector<float> field(voxels.cells().size());
  std::transform(voxels.cells().begin(), voxels.cells().end(), field.begin(), is_inside);
  blur(field, voxels.box());
  for (std::size_t at = 0; at < field.size(); ++at) {
    field[at] = is_inside(voxels.cells()[at]) ? std::max(field[at] - 0.5F, kLeastDepth)
                                              : std::min(field[at] - 0.5F, -kLeastDepth);
  }
  return field;
}

/// Marching tetrahedra, which has no ambiguous case, so that the surface is always closed.
class Surface {
 public:
  Surface(const Voxels& voxels, std::vector<float> field)
      : voxels_(voxels), field_(std::move(field)) {
    const Box& box = voxels.box();
    const std::size_t x = 1;
    const std::size_t y = box.stride(1);
    const std::size_t z = box.stride(2);
    for (std::size_t at = 0; at + x + y + z < box.size(); ++at) {
      if (at % z == 0) check_interrupt();
      int inside = 0;
      for (const std::size_t row : {at, at + y, at + z, at + y + z}) {
        inside += static_cast<int>(field_[row] > 0) + static_cast<int>(field_[row + x] > 0);
      }
      if (inside == 0 || inside == 8) continue;
      // Each path along the cube's edges from one corner to the opposite one spans a tetrahedron.
      std::array steps = {x, y, z};
      do {
        cut({at, at + steps[0], at + steps[0] + steps[1], at + x + y + z});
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
  Index vertex(std::size_t inside, std::size_t outside) {
    const auto [entry, is_new] =
        ids_.try_emplace(inside << 32 | outside, static_cast<Index>(places_.size()));
    if (is_new) {
      const double share = field_[inside] / (field_[inside] - field_[outside]);
      Point3& place = places_.emplace_back(voxels_.box().place_of(inside));
      const Point3 end = voxels_.box().place_of(outside);
      for (const int axis : {0, 1, 2}) place[axis] += share * (end[axis] - place[axis]);
    }
    return entry->second;
  }

  void cut(std::array<std::size_t, 4> v) {
    const auto inside =
        std::partition(v.begin(), v.end(), [&](std::size_t at) { return field_[at] > 0; }) -
        v.begin();
    if (inside == 0 || inside == 4) return;
    const Point3 outward = minus(voxels_.box().place_of(v[3]), voxels_.box().place_of(v[0]));
    const auto add = [&](std::array<Index, 3> face) {
      if (dot(normal_of(places_[face[0]], places_[face[1]], places_[face[2]]), outward) < 0) {
        std::swap(face[1], face[2]);
      }
      corners_.insert(corners_.end(), face.begin(), face.end());
    };
    if (inside == 1) add({vertex(v[0], v[1]), vertex(v[0], v[2]), vertex(v[0], v[3])});
    if (inside == 3) add({vertex(v[0], v[3]), vertex(v[1], v[3]), vertex(v[2], v[3])});
    if (inside == 2) {
      const std::array quad = {vertex(v[0], v[2]), vertex(v[0], v[3]), vertex(v[1], v[3]),
                               vertex(v[1], v[2])};
      add({quad[0], quad[1], quad[2]});
      add({quad[0], quad[2], quad[3]});
    }
  }

  const Voxels& voxels_;
  std::vector<float> field_;
  std::vector<Point3> places_;
  std::vector<Index> corners_;
  std::unordered_map<std::size_t, Index> ids_;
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
      meshes[domain] = Surface(voxels, domain_field(voxels, domains.codes, domain)).mesh();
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
