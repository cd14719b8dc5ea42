// What the values are is decided for each input, since one logged input would become a domain.

#include <cmath>

#include "parcella/core/error.hpp"
#include "parcella/features/value_kind.hpp"
#include "readers/reader.hpp"

namespace parcella {
namespace {

constexpr std::size_t kValuesSampled = 100'000;
/// log2(1 + x) of a million.
constexpr float kLargestLogarithm = 20;
/// Centred values have more than this share below zero.
constexpr double kCentredShare = 0.25;

struct ValueScale {
  ValueKind kind = ValueKind::automatic;
  float middle = 0;  ///< The median of the positive values.
  float high = 0;    ///< Their 99th percentile.
  bool is_small = true;
  bool is_whole = true;
  bool is_centred = false;

  bool is_surely_raw() const {
    return (kind == ValueKind::counts || kind == ValueKind::intensities) && (is_whole || !is_small);
  }
};

ValueScale scale_of(const Dataset& part) {
  ValueScale scale{resolve_kind(part)};
  std::vector<float> positive;
  double negative = 0;
  for (std::size_t row = 0; row < part.size();
       row += 1 + part.values.data.size() / kValuesSampled) {
    part.values.for_each_nonzero(row, [&](Index /*feature*/, float value) {
      if (!std::isfinite(value)) return;
      if (value > 0) positive.push_back(value);
      negative += value < 0 ? 1 : 0;
      scale.is_small &= value <= kLargestLogarithm;
      scale.is_whole &= value == std::rint(value);
    });
  }
  if (positive.empty()) return {};
  std::sort(positive.begin(), positive.end());
  scale.middle = positive[positive.size() / 2];
  scale.high = positive[positive.size() * 99 / 100];
  scale.is_centred = negative > kCentredShare * (negative + static_cast<double>(positive.size()));
  return scale;
}

/// A dim image keeps the ratio of its high values to its middle ones, and a logarithm shrinks it.
bool is_compressed(const ValueScale& own, const ValueScale& raw) {
  const double spread = std::log(own.high / own.middle);
  const double if_dimmed = std::log(raw.high / raw.middle);
  const double if_logged = std::log(std::log1p(raw.high) / std::log1p(raw.middle));
  return own.is_small && 2 * own.high < raw.high &&
         std::abs(spread - if_logged) < std::abs(spread - if_dimmed);
}

bool is_transformed(const Dataset& part, const ValueScale& own, const ValueScale& raw) {
  if (own.high == 0 || own.is_surely_raw()) return false;
  if (part.kind == ValueKind::normalized || part.log_base) return true;
  const bool is_set_apart = own.is_centred || (raw.kind == ValueKind::counts && raw.is_whole);
  return (own.kind == ValueKind::normalized && is_set_apart) || is_compressed(own, raw);
}

void refuse_transformed(const std::vector<Dataset>& parts, const std::vector<ValueScale>& scales,
                        const Sources& sources) {
  Names raw;
  Names transformed;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (scales[i].is_surely_raw()) raw.push_back(sources[i].name);
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    // Tissues differ, so most of the raw inputs must say so.
    const std::size_t votes =
        std::count_if(scales.begin(), scales.end(), [&](const ValueScale& other) {
          return other.is_surely_raw() && is_transformed(parts[i], scales[i], other);
        });
    if (2 * votes > raw.size()) transformed.push_back(sources[i].name);
  }
  if (transformed.empty()) return;
  fail(
      "the values of {} are logged or scaled, and those of {} are raw; give raw values for all "
      "inputs, or transform them all alike",
      list_names(transformed), list_names(raw, 3));
}

}  // namespace

ValueKind common_kind(const std::vector<Dataset>& parts, const Sources& sources) {
  const ValueKind first = parts[0].kind;
  if (first == ValueKind::embedding || first == ValueKind::cell_types) return first;
  std::vector<ValueScale> scales;
  ValueKind stated = ValueKind::automatic;
  for (const Dataset& part : parts) {
    scales.push_back(part.values.cols == 0 ? ValueScale() : scale_of(part));
    if (stated == ValueKind::automatic) stated = part.kind;
  }
  refuse_transformed(parts, scales, sources);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    // Intensities may look like anything.
    const bool may_be = parts[i].kind == ValueKind::automatic &&
                        (stated == ValueKind::intensities || stated == scales[i].kind);
    if (parts[i].kind != stated && !may_be) return ValueKind::automatic;
  }
  return stated;
}

}  // namespace parcella
