#include "parcella/analysis/palette.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace parcella {
namespace {

using Triple = std::array<double, 3>;
using Transform = std::array<Triple, 3>;

constexpr std::array kOkabeIto = {0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
                                  0x56b4e9, 0xd55e00, 0xf0e442};
/// The paper, unassigned cells, and the domains that are faded out.
constexpr std::array kReserved = {0xffffff, 0xb4b4b4, 0xe8e8e8};
constexpr std::size_t kDistinctColors = 256;

/// Linear RGB as seen normally and with each dichromacy (Machado, Oliveira and Fernandes, 2009).
constexpr std::array<Transform, 4> kEyes = {{
    {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
    {{{0.152, 1.053, -0.205}, {0.115, 0.786, 0.099}, {-0.004, -0.048, 1.052}}},
    {{{0.367, 0.861, -0.228}, {0.280, 0.673, 0.047}, {-0.012, 0.043, 0.969}}},
    {{{1.256, -0.077, -0.179}, {-0.078, 0.931, 0.148}, {0.005, 0.691, 0.304}}},
}};

// The two steps from linear RGB to Oklab, where distances are as they look.
constexpr Transform kToCones = {
    {{0.4122, 0.5363, 0.0514}, {0.2119, 0.6807, 0.1074}, {0.0883, 0.2817, 0.6300}}};
constexpr Transform kToOklab = {
    {{0.2105, 0.7936, -0.0041}, {1.9780, -2.4286, 0.4506}, {0.0259, 0.7828, -0.8087}}};

Triple times(const Transform& transform, const Triple& given) {
  Triple result{};
  for (std::size_t i = 0; i < 3; ++i) {
    for (std::size_t j = 0; j < 3; ++j) result[i] += transform[i][j] * given[j];
  }
  return result;
}

struct Color {
  int rgb = 0;
  std::array<Triple, kEyes.size()> looks{};
  double clearance = std::numeric_limits<double>::infinity();

  explicit Color(int code) : rgb(code) {
    Triple linear{};
    for (std::size_t i = 0; i < 3; ++i) {
      const double part = ((code >> (16 - 8 * i)) & 0xff) / 255.0;
      linear[i] = part <= 0.04045 ? part / 12.92 : std::pow((part + 0.055) / 1.055, 2.4);
    }
    for (std::size_t eye = 0; eye < kEyes.size(); ++eye) {
      Triple seen = times(kEyes[eye], linear);
      for (double& part : seen) part = std::clamp(part, 0.0, 1.0);
      Triple cones = times(kToCones, seen);
      for (double& part : cones) part = std::cbrt(part);
      looks[eye] = times(kToOklab, cones);
    }
  }

  void keep_clear_of(const Color& other) {
    for (std::size_t eye = 0; eye < kEyes.size(); ++eye) {
      double squares = 0;
      for (std::size_t i = 0; i < 3; ++i) {
        // Light and dark shades of one hue are easily taken for one domain.
        const double gap = (looks[eye][i] - other.looks[eye][i]) * (i == 0 ? 0.6 : 1);
        squares += gap * gap;
      }
      // Most readers see all colours, and should get a wider margin.
      clearance = std::min(clearance, eye == 0 ? squares / 4 : squares);
    }
  }
};

/// Neither grey, garish, nearly black nor nearly white.
std::vector<Color> candidates() {
  std::vector<Color> colors;
  for (int code = 0; code < 16 * 16 * 16; ++code) {
    const Color color(0x11 * ((code / 256 << 16) + (code / 16 % 16 << 8) + code % 16));
    const auto [lightness, red, yellow] = color.looks[0];
    const double chroma = std::hypot(red, yellow);
    if (lightness > 0.36 && lightness < 0.9 && chroma > 0.06 && chroma < 0.2) {
      colors.push_back(color);
    }
  }
  return colors;
}

std::vector<int> distinct_colors(std::size_t count) {
  std::vector<int> chosen(kOkabeIto.begin(), kOkabeIto.end());
  if (count <= chosen.size()) return chosen;
  static const std::vector<Color> kCandidates = candidates();
  std::vector<Color> left = kCandidates;
  const auto occupy = [&](int code) {
    const Color taken(code);
    for (Color& color : left) color.keep_clear_of(taken);
  };
  for (const int code : kReserved) occupy(code);
  for (const int code : kOkabeIto) occupy(code);
  const auto is_closer = [](const Color& a, const Color& b) { return a.clearance < b.clearance; };
  while (chosen.size() < count) {
    chosen.push_back(std::max_element(left.begin(), left.end(), is_closer)->rgb);
    occupy(chosen.back());
  }
  return chosen;
}

/// 0 unless the name is a plain number that the palette has a place for.
std::size_t number_of(const std::string& name) {
  std::size_t number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return number <= kDistinctColors && std::to_string(number) == name ? number : 0;
}

std::vector<std::string> palette(std::size_t count) {
  const auto codes = distinct_colors(std::min(count, kDistinctColors));
  std::vector<std::string> colors(count);
  for (std::size_t i = 0; i < count; ++i)
    colors[i] = fmt::format("#{:06x}", codes[i % codes.size()]);
  return colors;
}

}  // namespace

std::vector<std::string> domain_colors(std::span<const std::string> domains) {
  std::size_t needed = domains.size();
  for (const std::string& name : domains) needed = std::max(needed, number_of(name));
  const auto colors = palette(needed);
  std::vector<bool> is_taken(needed + 1);
  for (const std::string& name : domains) is_taken[number_of(name)] = true;

  std::vector<std::string> assigned;
  std::size_t next = 1;
  for (const std::string& name : domains) {
    std::size_t number = number_of(name);
    if (number == 0) {
      while (is_taken[next]) ++next;
      number = next++;
    }
    assigned.push_back(colors[number - 1]);
  }
  return assigned;
}

}  // namespace parcella
