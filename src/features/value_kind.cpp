#include "parcella/features/value_kind.hpp"

#include <cmath>
#include <limits>

#include "parcella/core/statistics.hpp"
#include "parcella/features/stored.hpp"

namespace parcella {
namespace {

/// No antibody panel is wider, and few gene panels are narrower.
constexpr std::size_t kWidestProteinPanel = 120;
/// log2(1 + x) of a million.
constexpr float kLargestLogarithm = 20;

/// A summary of the values that are not zero. Sums and extremes do not depend on the rows' order.
struct Profile {
  double count = 0;
  double sum = 0;
  double squares = 0;
  float lowest = 0;
  float highest = 0;
  bool is_whole = true;
  bool is_one_hot = true;
  double density = 0;

  double mean() const { return sum / count; }
  double deviation() const { return std::sqrt(std::max(0.0, squares / count - mean() * mean())); }
};

/// Evenly spaced rows, less the few whose values would outweigh all others.
std::vector<Index> usual_rows(const Values& values) {
  constexpr std::size_t kMostValues = 1'000'000;
  constexpr float kExtreme = 100;
  std::vector<Index> rows;
  std::vector<float> largest;
  for (std::size_t row = 0; row < values.rows; row += 1 + values.data.size() / kMostValues) {
    float most = 0;
    for (const float value : stored_row(values, row)) most = std::fmax(most, std::abs(value));
    rows.push_back(static_cast<Index>(row));
    largest.push_back(std::isinf(most) ? std::numeric_limits<float>::max() : most);
  }
  if (rows.empty()) return rows;
  const double limit = kExtreme * quantile(largest, 0.95);
  auto kept = first_indices(rows.size());
  std::erase_if(kept, [&](Index i) { return limit > 0 && largest[i] > limit; });
  return take(rows, kept);
}

Profile profile_of(const Values& values) {
  Profile profile;
  const auto rows = usual_rows(values);
  double slots = static_cast<double>(rows.size()) * static_cast<double>(values.cols);
  for (const Index row : rows) {
    int entries = 0;
    values.for_each_nonzero(row, [&](Index /*column*/, float value) {
      if (!std::isfinite(value)) {
        --slots;
        return;
      }
      ++entries;
      profile.sum += value;
      profile.squares += double{value} * value;
      profile.lowest = std::min(profile.lowest, value);
      profile.highest = std::max(profile.highest, value);
      profile.is_whole &= value == std::rint(value);
    });
    profile.count += entries;
    profile.is_one_hot &= entries <= 1;
  }
  profile.density = profile.count / slots;
  profile.is_one_hot &= profile.lowest == 0 && profile.highest == 1 && profile.is_whole;
  return profile;
}

ValueKind guess_kind(const Values& values) {
  const Profile profile = profile_of(values);
  if (profile.count == 0) return ValueKind::counts;
  if (profile.is_one_hot) return ValueKind::cell_types;
  const bool is_panel = values.cols <= kWidestProteinPanel;
  if (profile.lowest < 0) {
    // Compensation leaves raw intensities slightly negative. Scaled values centre on zero.
    const bool is_raw =
        profile.highest > kLargestLogarithm && profile.mean() > profile.deviation() / 10;
    return is_raw ? ValueKind::intensities : ValueKind::normalized;
  }
  if (profile.is_whole) {
    // A camera's whole numbers have a background, so that hardly any is zero or small.
    // A stain that failed in some samples leaves zeros all the same.
    const bool has_background = profile.density > 0.9 && profile.mean() > 50;
    return is_panel && has_background ? ValueKind::intensities : ValueKind::counts;
  }
  // A logarithm has neither large values nor the long tail of raw ones.
  if (profile.highest <= kLargestLogarithm && profile.deviation() < 1.5 * profile.mean()) {
    return ValueKind::normalized;
  }
  return is_panel || profile.density > 0.9 ? ValueKind::intensities : ValueKind::counts;
}

}  // namespace

ValueKind resolve_kind(const Dataset& dataset, ValueKind requested) {
  if (requested != ValueKind::automatic) return requested;
  return dataset.kind != ValueKind::automatic ? dataset.kind : guess_kind(dataset.values);
}

std::string describe(ValueKind kind) {
  switch (kind) {
    case ValueKind::counts:
      return "counts";
    case ValueKind::intensities:
      return "intensities";
    case ValueKind::normalized:
      return "values that are already normalised";
    case ValueKind::embedding:
      return "an embedding";
    case ValueKind::cell_types:
      return "cell types";
    case ValueKind::automatic:
      break;
  }
  return "values of an unknown kind";
}

}  // namespace parcella
