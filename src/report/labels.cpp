#include "report/labels.hpp"

#include <fmt/ranges.h>

#include <zlib.h>

#include "analysis/tidy.hpp"
#include "parcella/analysis/palette.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/methods/edit.hpp"

namespace parcella {
namespace {

using Json = nlohmann::json;
using Levels = std::map<std::size_t, Json>;  ///< By their number of domains.

constexpr std::size_t kSpareColors = 24;
constexpr std::size_t kMostTreeLevels = 100;

Json domains_json(const DomainResult& result, std::vector<std::size_t> counts) {
  const Names colors = colors_of(result);
  counts.resize(colors.size());
  Json domains = Json::array();
  for (std::size_t i = 0; i < colors.size(); ++i) {
    domains.push_back(
        {{"name", result.domains.levels[i]}, {"color", colors[i]}, {"cells", counts[i]}});
  }
  return domains;
}

std::vector<std::uint16_t> page_codes(const Categorical& domains, std::span<const Index> cells) {
  if (domains.levels.size() > kMostDomains)
    fail("there are {} domains, and the page shows up to {}", domains.levels.size(), kMostDomains);
  std::vector<std::uint16_t> codes;
  codes.reserve(cells.size());
  for (const Index cell : cells) codes.push_back(domains.codes[cell] + 1);
  return codes;
}

DomainResult at_level(const Dataset& dataset, const DomainResult& result,
                      const std::string& level) {
  Journal unshown;
  return edit_domains(dataset, result, {.level = level}, unshown);
}

/// The results of other values of k, each with a channel of its own.
void add_counts(const Dataset& dataset, const DomainResult& result, Maps& maps, Levels& levels) {
  constexpr std::string_view kPrefix = "domain_k";
  for (const auto& [name, column] : result.columns) {
    const std::string level = name.starts_with(kPrefix) ? name.substr(kPrefix.size()) : "";
    if (level.empty() || level.find_first_not_of("0123456789") != std::string::npos) continue;
    const DomainResult other = at_level(dataset, result, level);
    const auto [entry, is_new] = levels.try_emplace(other.domains.levels.size());
    if (!is_new) continue;
    maps.channels.push_back({name, encode(page_codes(other.domains, maps.cells))});
    entry->second = {{"name", level},
                     {"channel", name},
                     {"domains", domains_json(other, count_labels(other.domains.codes))}};
  }
}

/// The tree's cuts share the channel of the fine domains, and are found on one cell of each.
Json add_cuts(const Dataset& dataset, const DomainResult& result, Maps& maps, Levels& levels) {
  const Column* column = result.columns.find("domain_fine");
  const auto tree = result.tables.find("tree");
  if (column == nullptr || tree == result.tables.end() || tree->second.rows() >= kMostTreeLevels)
    return Json::array();
  const Categorical fine = to_categorical(*column);
  const auto sizes = count_labels(fine.codes);
  std::vector<Index> cells;
  for (const auto& members : rows_by_level(fine)) cells.push_back(members.front());
  const Dataset few{.cell_ids = fine.levels,
                    .samples = {std::vector<Index>(cells.size()), {"all"}},
                    .coordinates = take_rows(dataset.coordinates, cells)};
  const DomainResult leaves{.domains = take(result.domains, cells),
                            .columns = take_rows(result.columns, cells),
                            .tables = result.tables};
  for (std::size_t level = 2; level <= tree->second.rows() + 1; ++level) {
    const DomainResult cut = at_level(few, leaves, std::to_string(level));
    std::vector<std::size_t> counts(cut.domains.levels.size());
    for (std::size_t leaf = 0; leaf < sizes.size(); ++leaf) {
      if (cut.domains.codes[leaf] >= 0) counts[cut.domains.codes[leaf]] += sizes[leaf];
    }
    levels.try_emplace(counts.size(),
                       Json{{"name", std::to_string(level)},
                            {"channel", "fine"},
                            {"ofLeaves", page_codes(cut.domains, first_indices(cells.size()))},
                            {"domains", domains_json(cut, counts)}});
  }
  maps.channels.push_back({"fine", encode(page_codes(fine, maps.cells))});
  Json entries = Json::array();
  for (std::size_t leaf = 0; leaf < cells.size(); ++leaf) {
    entries.push_back({{"name", fine.levels[leaf]},
                       {"code", leaves.domains.codes[leaf] + 1},
                       {"cells", sizes[leaf]}});
  }
  return entries;
}

}  // namespace

std::string label_fingerprint(const Dataset& dataset, const Categorical& domains) {
  const std::string names = fmt::format("{}{}", dataset.samples.levels, domains.levels);
  uLong sum = 0;
  for (const std::string_view bytes :
       {std::string_view(names), bytes_of(domains.codes), bytes_of(dataset.coordinates.flat())})
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return fmt::format("{:08x}", sum);
}

Names spare_colors(std::size_t count) {
  Names numbers(std::min(count, 4 * kSpareColors) + kSpareColors);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = std::to_string(i + 1);
  return domain_colors(numbers);
}

Json pack_levels(const Dataset& dataset, const DomainResult& result, Maps& maps) {
  Levels levels = {{result.domains.levels.size(), Json{{"name", ""}}}};
  Json packed = {{"levels", Json::array()}, {"leaves", Json::array()}};
  // Once corrected, the domains are no longer a cut of the tree.
  if (!result.tables.contains(kEditsTable)) {
    add_counts(dataset, result, maps, levels);
    packed["leaves"] = add_cuts(dataset, result, maps, levels);
  }
  for (auto& [count, level] : levels) packed["levels"].push_back(std::move(level));
  return packed;
}

std::string pack_labels(const DomainResult& result, std::span<const Index> cells,
                        const Names& warnings) {
  Json notes = {{"domains", domains_json(result, count_labels(result.domains.codes))},
                {"warnings", warnings},
                {"suggestions", Json::array()}};
  if (const auto table = result.tables.find("suggestions");
      table != result.tables.end() && table->second.rows() > 0) {
    const Categorical samples = to_categorical(table->second.at("sample"));
    const auto x = numbers_of(table->second, "x");
    const auto y = numbers_of(table->second, "y");
    for (std::size_t i = 0; i < x.size(); ++i) {
      notes["suggestions"].push_back(
          {{"sample", samples.levels[samples.codes[i]]}, {"x", x[i]}, {"y", y[i]}});
    }
  }
  const std::string text = notes.dump(-1, ' ', false, Json::error_handler_t::replace);
  const std::array length = {static_cast<std::uint32_t>(text.size())};
  std::string packed = std::string(bytes_of(length)) + text;
  packed += bytes_of(page_codes(result.domains, cells));
  for (const Index cell : cells) {
    const float confidence = result.confidence.empty() ? 0 : result.confidence[cell];
    packed += static_cast<char>(to_step(confidence, 100));
  }
  return packed;
}

}  // namespace parcella
