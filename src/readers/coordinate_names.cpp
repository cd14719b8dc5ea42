#include "parcella/readers/coordinate_names.hpp"

#include <algorithm>
#include <array>

namespace parcella {
namespace {

/// As `fold` gives them, with '#' for the axis. The most trusted come first: a position on the
/// slide before one in the field of view.
// clang-format off
constexpr std::array kSpellings = {
    "center#globalpx", "#globalpx", "#global", "global#", "#slidemm", "#centroid", "centroid#",
    "centroid#um", "centroid#px", "#", "##", "#um", "#px", "#mm", "center#", "centre#", "#center",
    "#coord", "#coordinate", "coord#", "#position", "position#", "pos#", "#pos", "cell#position",
    "cell#", "#location", "locationcenter#", "spatial#", "#pixel", "pixel#", "#pixels",
    "#centroidum", "#centroidpx", "#centre", "#coords", "#coordinates", "coordinate#", "location#",
    "#loc", "loc#", "sdim#", "areashapecenter#", "#microns", "#micron", "#int"};
// clang-format on

/// x, y and z. Images are indexed by row first, and a row is a y.
constexpr std::array<std::array<const char*, 3>, 5> kOtherNames = {{
    {"centroid2", "centroid1", "centroid0"},
    {"centroid1", "centroid0"},
    {"pxlcolinfullres", "pxlrowinfullres"},
    {"imagecol", "imagerow"},
    {"spatial1", "spatial2", "spatial3"},
}};

std::vector<std::size_t> find_axes(const Names& keys, const Names& axes) {
  std::vector<std::size_t> found;
  for (const std::string& axis : axes) {
    // R calls an unnamed first column "X", which is then not the only x.
    auto key = std::find(keys.begin() + 1, keys.end(), axis);
    if (key == keys.end() && keys[0] != axis) break;
    found.push_back(key == keys.end() ? 0 : key - keys.begin());
  }
  return found.size() < 2 ? std::vector<std::size_t>() : found;
}

}  // namespace

std::vector<std::size_t> find_coordinate_columns(const Names& columns) {
  if (columns.empty()) return {};
  Names keys;
  for (const std::string& name : columns) keys.push_back(fold(name));
  for (const char* spelling : kSpellings) {
    Names axes(3, spelling);
    for (const int axis : {0, 1, 2})
      std::replace(axes[axis].begin(), axes[axis].end(), '#', "xyz"[axis]);
    if (auto found = find_axes(keys, axes); !found.empty()) return found;
  }
  for (const auto& names : kOtherNames) {
    const Names axes(names.begin(), std::find(names.begin(), names.end(), nullptr));
    if (auto found = find_axes(keys, axes); !found.empty()) return found;
  }
  return {};
}

}  // namespace parcella
