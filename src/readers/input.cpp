#include "io/buffer.hpp"

#include <fmt/ranges.h>
#include "parcella/core/error.hpp"
#include "parcella/features/seams.hpp"
#include "readers/reader.hpp"

namespace parcella {
namespace {

constexpr std::size_t kCellsNamed = 8;

}  // namespace

std::string describe(const Omission& omission) {
  std::string names = fmt::format(
      "{}",
      fmt::join(std::span(omission.names).first(std::min<std::size_t>(omission.names.size(), 6)),
                ", "));
  if (!names.empty()) names = fmt::format(" ({}{})", names, omission.count > 6 ? ", ..." : "");
  std::string_view what = omission.what;
  if (omission.count == 1) what.remove_suffix(1);
  return fmt::format("{} {}{}: {}", omission.count, what, names, omission.reason);
}

Names wanted_feature_types(const Names& present, const Names& asked) {
  Names wanted;
  for (const std::string& pattern : asked) {
    const std::size_t before = wanted.size();
    std::copy_if(present.begin(), present.end(), std::back_inserter(wanted),
                 [&](const std::string& type) { return matches(type, pattern); });
    if (wanted.size() == before)
      fail("there is no feature of the type '{}'; the types are: {}", pattern, list_names(present));
  }
  for (const char* type : {"Gene Expression", "Protein Expression", "Antibody Capture"}) {
    if (wanted.empty() && contains(present, type)) wanted = {type};
  }
  if (wanted.empty())
    fail("it has no genes; choose with `feature_types` from: {}", list_names(present));
  return wanted;
}

std::string Input::cell_type_column() const {
  return options.features.starts_with("obs/") ? options.features.substr(4) : std::string();
}

bool Input::asks_for(const std::string& column) const {
  return !column.empty() && (column == options.sample_key || column == cell_type_column() ||
                             contains(options.annotations, column));
}

bool Input::offer(const std::string& column) {
  columns.push_back(column);
  return keeps(column) || searches_samples();
}

bool Input::keeps(const std::string& column) const {
  return options.everything || column == "sample" || asks_for(column) || names_technique(column);
}

bool Input::searches_samples() const {
  return options.sample_key.empty() &&
         !matches_any(format, {"visium*", "xenium", "stereo*", "transcripts", "tiff"});
}

void Input::own_values(Dataset& dataset) {
  if (std::exchange(borrows_values, false))
    dataset.values = take_rows(dataset.values, first_indices(dataset.values.rows));
}

void Input::set_unit(std::string name, std::optional<double> micrometres) {
  unit = std::move(name);
  um_per_unit = micrometres;
}

void Input::omit(std::string what, Names names, std::string reason) {
  if (names.empty()) return;
  const std::size_t count = names.size();
  omissions.push_back({std::move(what), count, std::move(reason), std::move(names)});
}

void Input::filter_cells(Dataset& dataset, const std::function<bool(std::size_t)>& keep,
                         std::string reason) {
  std::vector<Index> kept;
  Omission omission{"cells", 0, std::move(reason)};
  for (std::size_t cell = 0; cell < dataset.cell_ids.size(); ++cell) {
    if (keep(cell)) {
      kept.push_back(static_cast<Index>(cell));
    } else if (++omission.count <= kCellsNamed) {
      omission.names.push_back(dataset.cell_ids[cell]);
    }
  }
  if (omission.count == 0) return;
  if (kept.empty()) {
    fail("no cell is left after leaving out {}; check that the files belong together",
         describe(omission));
  }
  omissions.push_back(std::move(omission));
  own_values(dataset);
  keep_cells(dataset, kept);
}

void Input::filter_features(Dataset& dataset, const std::function<bool(std::size_t)>& keep,
                            std::string reason) {
  std::vector<Index> kept;
  Names dropped;
  for (std::size_t feature = 0; feature < dataset.feature_names.size(); ++feature) {
    if (keep(feature)) {
      kept.push_back(static_cast<Index>(feature));
    } else {
      dropped.push_back(dataset.feature_names[feature]);
    }
  }
  omit("features", std::move(dropped), std::move(reason));
  if (kept.size() < dataset.values.cols) own_values(dataset);
  keep_features(dataset, kept);
}

}  // namespace parcella
