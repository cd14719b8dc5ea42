#include "readers/join_alike.hpp"

#include <fmt/ranges.h>

#include <set>

#include "parcella/core/error.hpp"
#include "parcella/features/value_kind.hpp"
#include "readers/reader.hpp"

namespace parcella {
namespace {

std::vector<bool> find_alike(const std::vector<Dataset>& parts, ValueKind kind) {
  std::vector<std::pair<ValueKind, std::size_t>> forms;
  Names panels;
  for (const Dataset& part : parts) {
    const auto [own, axes] = forms.emplace_back(resolve_kind(part, kind), part.coordinates.cols());
    panels.push_back(fmt::format("{} {} {}", static_cast<int>(own), axes,
                                 own == ValueKind::cell_types ? Names() : part.feature_names));
  }
  const std::multiset<std::string> uses(panels.begin(), panels.end());
  const auto is_rarer = [&](const auto& a, const auto& b) { return uses.count(a) < uses.count(b); };
  const auto usual = std::max_element(panels.begin(), panels.end(), is_rarer) - panels.begin();
  const Names& usual_names = parts[usual].feature_names;
  const std::set<std::string_view> features(usual_names.begin(), usual_names.end());
  std::vector<bool> is_alike;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Names& names = parts[i].feature_names;
    const std::size_t shared = std::count_if(names.begin(), names.end(),
                                             [&](auto& name) { return features.contains(name); });
    is_alike.push_back(panels[i] == panels[usual] ||
                       (forms[i] == forms[usual] && 2 * shared >= features.size()));
  }
  return is_alike;
}

}  // namespace

Dataset join_alike(const std::vector<fs::path>& files, ValueKind kind, Journal& journal) {
  Journal unheard;
  std::vector<Dataset> all;
  all.reserve(files.size());
  for (const fs::path& file : files) all.push_back(read_inputs({file}, {}, unheard));
  const auto is_alike = find_alike(all, kind);
  std::vector<Dataset> parts;
  Sources sources;
  Names others;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (is_alike[i]) {
      parts.push_back(std::move(all[i]));
      sources.push_back({.name = files[i].stem()});
    } else {
      others.push_back(all[i].samples.levels.front());
    }
  }
  if (!others.empty()) {
    journal.warn("not drawn, as their values or features are unlike the other samples': " +
                 list_names(others));
  }
  Inspection joined;
  join(std::move(parts), sources, joined, journal);
  if (joined.dataset.values.cols == 0) {
    fail("no feature is in all samples; give samples of one panel, or `reference`");
  }
  return std::move(joined.dataset);
}

}  // namespace parcella
