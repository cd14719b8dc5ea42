#include "parcella/report/report.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "parcella/analysis/frames.hpp"
#include "parcella/analysis/palette.hpp"
#include "parcella/core/choice.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/version.hpp"
#include "parcella/features/value_kind.hpp"
#include "report/annotations.hpp"
#include "report/backdrops.hpp"
#include "report/labels.hpp"
#include "report/methods_text.hpp"
#include "report/page.hpp"

namespace parcella {
namespace {

using Json = nlohmann::json;
using Names = std::vector<std::string>;

constexpr std::size_t kMostHeatMapRows = 200;
constexpr std::size_t kMostPagaEdges = 2000;

/// Five digits are more than the page prints, and keep it small. NaN becomes null.
Json rounded(std::span<const double> numbers) {
  Json list = Json::array();
  for (const double number : numbers) {
    const bool is_exact = !std::isnormal(number) || number == std::rint(number);
    list.push_back(is_exact ? number : Json::parse(fmt::format("{:.5g}", number)).get<double>());
  }
  return list;
}

/// Column by column; text as codes and levels.
Json table_json(const Table& table) {
  Json columns = Json::object();
  for (const auto& [name, column] : table) {
    if (const auto* numbers = std::get_if<std::vector<double>>(&column)) {
      columns[name] = rounded(*numbers);
    } else if (const auto* counts = std::get_if<std::vector<std::int64_t>>(&column)) {
      columns[name] = *counts;
    } else {
      const Categorical texts = to_categorical(column);
      columns[name] = {{"codes", texts.codes}, {"levels", texts.levels}};
    }
  }
  return columns;
}

/// The page is made to be sent on, and folders tell of the sender's machine.
std::string last_part(const std::filesystem::path& path) {
  const auto normal = path.lexically_normal();
  return (normal.has_filename() ? normal : normal.parent_path()).filename();
}

/// Less the settings that have no bearing on the result, so that they do not change the page.
Json entries_json(const Record& entries) {
  const Names left_out = {"input", "inputs",  "output",    "outputs", "force",
                          "quiet", "threads", "scheduler", "workers"};
  const Names paths = {"reference", "mask", "channels", "exclude_regions", "marker_lists", "sheet"};
  const auto is_one_of = [](const Names& names, const std::string& key) {
    return std::find(names.begin(), names.end(), key) != names.end();
  };
  Json pairs = Json::array();
  for (const auto& [key, value] : entries) {
    if (is_one_of(left_out, key)) continue;
    Json shown = std::visit([](const auto& held) { return Json(held); }, value);
    const auto* text = std::get_if<std::string>(&value);
    if (text != nullptr && (text->starts_with('/') || is_one_of(paths, key)))
      shown = last_part(*text);
    pairs.push_back(Json::array({key, std::move(shown)}));
  }
  return pairs;
}

/// Those asked for, then the domains' markers in turns, best first, then the rest of a panel.
std::vector<Index> features_to_map(const MarkerProfile& markers, std::vector<Index> wanted) {
  constexpr std::size_t kWidestPanel = 150;
  for (std::size_t rank = 0, before = SIZE_MAX; before != wanted.size(); ++rank) {
    before = wanted.size();
    for (const auto& best : markers.best) {
      if (rank < best.size()) wanted.push_back(best[rank]);
    }
  }
  if (markers.names.size() <= kWidestPanel) {
    for (const Index feature : first_indices(markers.names.size())) wanted.push_back(feature);
  }
  std::vector<bool> is_seen(markers.names.size());
  std::vector<Index> distinct;
  for (const Index feature : wanted) {
    if (!is_seen[feature]) distinct.push_back(feature);
    is_seen[feature] = true;
  }
  return distinct;
}

Json domains_json(const Census& census, const MarkerProfile& markers, const Names& given_colors) {
  Names colors = domain_colors(census.domains);
  std::copy_n(given_colors.begin(), std::min(colors.size(), given_colors.size()), colors.begin());
  Json domains = Json::array();
  for (std::size_t i = 0; i < census.domains.size(); ++i) {
    const Names best = i < markers.best.size() ? take(markers.names, markers.best[i]) : Names();
    domains.push_back({{"name", census.domains[i]}, {"color", colors[i]}, {"markers", best}});
  }
  return domains;
}

Json samples_json(const Dataset& dataset, const Census& census, const Maps& maps) {
  Json samples = Json::array();
  for (std::size_t i = 0; i < census.samples.size(); ++i) {
    const SampleMap map = i < maps.samples.size() ? maps.samples[i] : SampleMap();
    const auto& [x, y, z] = map.bounds;
    const auto counts = census.counts.row(i);
    samples.push_back(
        {{"name", census.samples[i]},
         {"counts", std::vector(counts.begin(), counts.end())},
         {"begin", map.begin},
         {"end", map.end},
         {"x", {x.low, x.high}},
         {"y", {y.low, y.high}},
         {"z", {z.low, z.high}},
         {"unit", i < maps.samples.size() ? input_unit(dataset, static_cast<Index>(i)) : 1},
         {"step", map.step},
         {"spacing", map.spacing}});
  }
  return samples;
}

Json features_json(const MarkerProfile& markers, const Maps& maps) {
  Json features = Json::array();
  for (std::size_t j = 0; j < maps.features.size(); ++j) {
    features.push_back({{"name", markers.names[maps.features[j]]},
                        {"low", maps.ranges[j].low},
                        {"high", maps.ranges[j].high}});
  }
  return features;
}

Json heat_map_json(const MarkerProfile& markers) {
  if (markers.features.empty() || markers.means.rows() < 2) return nullptr;
  Json rows = Json::array();
  for (std::size_t row = 0; row < std::min(markers.means.rows(), kMostHeatMapRows); ++row) {
    rows.push_back(
        rounded(markers.means.row(row).first(std::min(markers.features.size(), kMostHeatMapRows))));
  }
  Names features = take(markers.names, markers.features);
  features.resize(rows[0].size());
  return {{"features", features}, {"means", std::move(rows)}, {"cells", markers.cells}};
}

/// The tables of the run and of `describe` that have a figure.
void add_tables(Json& data, const DomainResult& result, const ReportContent& content) {
  const auto table = [](const std::map<std::string, Table>& tables, const char* name) {
    return tables.contains(name) ? tables.at(name) : Table();
  };
  for (const char* name : {"k_evidence", "novel_domains", "domain_checks", "tree"})
    data[name] = table_json(table(result.tables, name));
  for (const char* name : {"margin_profile", "depth_profile"})
    data[name] = table_json(pool_profile(table(content.tables, name)));
  data["instances"] = table_json(example_instances(table(content.tables, "instances")));
  const Table paga = table(content.tables, "paga");
  data["paga"] = table_json(paga.rows() <= kMostPagaEdges ? paga : Table());
}

/// Inside a script element only "<" can start markup, and JSON has another spelling for it.
std::string embed(const Json& data, const std::vector<Channel>& channels) {
  constexpr std::string_view kSlot = "<!-- data -->";
  const std::size_t slot = kReportPage.find(kSlot);
  const std::string json = data.dump(-1, ' ', false, Json::error_handler_t::replace);
  std::size_t size = kReportPage.size() + 2 * json.size();
  for (const Channel& channel : channels) size += channel.text.size() + 100;
  std::string page;
  page.reserve(size);
  page += kReportPage.substr(0, slot);
  page += R"(<script type="application/json" id="data">)";
  for (const char& letter : json) page += letter == '<' ? "\\u003c" : std::string_view(&letter, 1);
  page += "</script>\n";
  for (const auto& [id, text] : channels) {
    page += fmt::format(R"(<script type="text/plain" id="channel-{}">)", id);
    (page += text) += "</script>\n";
  }
  page += kReportPage.substr(slot + kSlot.size());
  return page;
}

}  // namespace

OptionTable options_of(ReportContent& content) {
  return OptionTable{{"title", &content.title, "The page's heading; by default the inputs' names"},
                     {"show",
                      &content.features,
                      "Features and annotation columns to map beside the domains' markers",
                      {.python = "features"}},
                     {"max_cells",
                      &content.most_cells,
                      "Beyond these cells, the maps show a subsample",
                      {{1}}}} +
         options_of(content.image);
}

ReportContent report_content(const RunRequest& request, const DomainResult& result,
                             const Journal& journal) {
  return {.run = {request, version(), result.method, journal.choices(), {}, journal.warnings()}};
}

std::string render_report(const Dataset& dataset, const DomainResult& result,
                          const ReportContent& content) {
  if (result.domains.size() != dataset.size() ||
      (!result.confidence.empty() && result.confidence.size() != dataset.size())) {
    throw std::logic_error("the result is not of this dataset");
  }
  if (result.domains.levels.size() > kMostDomains) {
    fail("there are {} domains, and a report shows up to {}; is that the right column?",
         result.domains.levels.size(), kMostDomains);
  }
  Names features;
  Names columns;
  for (const std::string& name : content.features) {
    const bool is_column =
        dataset.annotations.find(name) != nullptr && !contains(dataset.feature_names, name);
    (is_column ? columns : features).push_back(name);
  }
  const auto named = find_features({dataset.feature_names, dataset.feature_aliases}, features);
  const Table annotations = choose_annotations(dataset, content, columns);
  const ValueKind kind = resolve_kind(dataset, content.kind);
  const Census census = take_census(dataset, result.domains, content);
  MarkerProfile markers = profile_markers(dataset, result.domains, kind);
  if (const auto table = content.tables.find("markers"); table != content.tables.end())
    take_best_markers(markers, table->second, result.domains.levels);
  Maps maps = pack_maps(dataset, result, kind, features_to_map(markers, named),
                        annotations.names().size(), content.most_cells);
  const Comparison comparison = shorten(content.comparison);
  const Json heat_map = heat_map_json(markers);
  const MethodsText methods =
      describe_methods(content, result, census, heat_map.is_null() ? 0 : markers.cells);
  Names inputs;
  for (const auto& input : content.run.inputs) inputs.push_back(last_part(input));

  Json data = {
      {"title", content.title.empty() && !inputs.empty() ? list_names(inputs, 3) : content.title},
      {"version", content.run.version},
      {"method", result.method},
      {"unit", methods.unit},
      {"kind", name_of(kind)},
      {"cells", census.cells},
      {"featureCount", markers.names.size()},
      {"umPerUnit", dataset.um_per_unit ? Json(*dataset.um_per_unit) : Json()},
      {"unassignedColor", kUnassignedColor},
      {"shades", kShades},
      {"isServed", content.is_served},
      {"isEditable",
       content.composition.rows() == 0 && content.run.settings.find("domains") == nullptr},
      {"fingerprint", label_fingerprint(dataset, result.domains)},
      {"palette", spare_colors(census.domains.size())},
      {"annotations", pack_annotations(annotations, result.domains, maps)},
      {"registered", pack_registered(content.registered, maps)},
      {"domains", domains_json(census, markers, content.colors)},
      {"samples", samples_json(dataset, census, maps)},
      {"features", features_json(markers, maps)},
      {"heatMap", heat_map},
      {"tests", table_json(comparison.tests)},
      {"testCount", content.comparison.tests.rows()},
      {"points", table_json(comparison.values)},
      {"methods", methods.paragraph},
      {"references", methods.references},
      {"settings", entries_json(content.run.settings)},
      {"choices", entries_json(content.run.choices)},
      {"warnings", content.run.warnings}};
  add_tables(data, result, content);
  data.update(pack_levels(dataset, result, maps));
  pack_backdrops(dataset, content, data["samples"], maps.channels);
  return embed(data, maps.channels);
}

}  // namespace parcella
