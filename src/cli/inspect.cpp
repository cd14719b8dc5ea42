#include "cli/inspect.hpp"

#include <nlohmann/json.hpp>

#include "cli/console.hpp"
#include "parcella/core/error.hpp"
#include "parcella/features/value_kind.hpp"
#include "parcella/readers/inspect.hpp"
#include "parcella/workflow/run.hpp"

namespace parcella::cli {
namespace {

using Json = nlohmann::ordered_json;

/// What all inputs have in common, or else "mixed".
std::string common(const Inspection& found, std::string Findings::* member) {
  const std::string& first = found.inputs[0].*member;
  const auto agrees = [&](const Findings& input) { return input.*member == first; };
  return std::all_of(found.inputs.begin(), found.inputs.end(), agrees) ? first : "mixed";
}

Json or_null(const std::optional<double>& number) {
  return number ? Json(*number) : Json();
}

Json to_json(const Findings& input) {
  Json dropped = Json::array();
  for (const Omission& omission : input.omissions) {
    dropped.push_back({{"what", omission.what},
                       {"count", omission.count},
                       {"reason", omission.reason},
                       {"names", omission.names}});
  }
  return {{"path", input.path.string()}, {"format", input.format},
          {"n_cells", input.cells},      {"n_features", input.features},
          {"unit", input.unit},          {"um_per_unit", or_null(input.um_per_unit)},
          {"notes", input.notes},        {"dropped", dropped}};
}

Json to_json(const Inspection& found, const Journal& journal) {
  const Dataset& dataset = found.dataset;
  Json inputs = Json::array();
  for (const Findings& input : found.inputs) inputs.push_back(to_json(input));
  Json samples = Json::object();
  const auto cells = rows_by_level(dataset.samples);
  for (std::size_t i = 0; i < cells.size(); ++i)
    samples[dataset.samples.levels[i]] = cells[i].size();
  const auto first = dataset.coordinates.row(0);
  return {{"format", common(found, &Findings::format)},
          {"n_cells", dataset.size()},
          {"n_features", dataset.values.cols},
          {"n_samples", cells.size()},
          {"n_dimensions", first.size()},
          {"total", found.total},
          {"values", dataset.values.cols > 0 ? Json(name_of(resolve_kind(dataset))) : Json()},
          {"unit", common(found, &Findings::unit)},
          {"um_per_unit", or_null(dataset.um_per_unit)},
          {"first_id", dataset.cell_ids[0]},
          {"first_x", first[0]},
          {"first_y", first[1]},
          {"samples", samples},
          {"features", dataset.feature_names},
          {"passive_features", dataset.passive_features},
          {"unshared_features", found.unshared_features},
          {"inputs", inputs},
          {"warnings", journal.warnings()}};
}

void print_line(std::string_view label, const std::string& text) {
  ReadOptions read;
  fmt::print("{:<13} {}\n", label, printable(with_flags(text, options_of(read))));
}

std::string describe_unit(const std::string& unit, std::optional<double> um_per_unit) {
  if (!um_per_unit) return unit + "; its length is unknown (see --um-per-unit)";
  if (unit == "um" && *um_per_unit == 1) return "µm";
  return fmt::format("{}{:.5g} µm", unit == "unit" ? "" : unit + ", of ", *um_per_unit);
}

void print_summary(const Inspection& found) {
  const Dataset& dataset = found.dataset;
  print_line("format", common(found, &Findings::format));
  print_line("cells", fmt::format("{}, in {}D", dataset.size(), dataset.coordinates.cols()));
  print_line("samples", fmt::format("{}: {}", dataset.samples.levels.size(),
                                    list_names(dataset.samples.levels)));
  print_line("features",
             fmt::format("{}: {}", dataset.values.cols, list_names(dataset.feature_names, 40)));
  if (dataset.values.cols > 0)
    print_line("values", fmt::format("{}, which sum to {:.10g}", describe(resolve_kind(dataset)),
                                     found.total));
  print_line("unit", describe_unit(common(found, &Findings::unit), dataset.um_per_unit));
  if (!dataset.passive_features.empty())
    print_line("not clustered", list_names(dataset.passive_features, 40));
  if (!found.unshared_features.empty())
    print_line("not shared", list_names(found.unshared_features, 40));
  for (const Findings& input : found.inputs) {
    fmt::print("\n");
    print_line("input", fmt::format("{} ({} cells)", input.path.string(), input.cells));
    if (!input.columns.empty()) print_line("annotations", list_names(input.columns, 20));
    for (const std::string& note : input.notes) print_line("note", note);
    for (const Omission& omission : input.omissions) print_line("dropped", describe(omission));
  }
}

}  // namespace

OptionTable options_of(InspectOptions& options) {
  return OptionTable{inputs_option(options.inputs), {"json", &options.json, "Print JSON"}} +
         options_of(options.read);
}

void inspect(const InspectOptions& options, const Call& call) {
  ReadOptions read = options.read;
  read.everything = false;
  read.foreign = call.host.readers;
  // The notes are the output here, so only warnings go to standard error.
  Journal journal({.warning = [&](const std::string& text) { call.journal.warn(text); }});
  const Inspection found =
      inspect_inputs({options.inputs.begin(), options.inputs.end()}, read, journal);
  if (!options.json) return print_summary(found);
  const std::string text =
      to_json(found, journal).dump(2, ' ', true, Json::error_handler_t::replace);
  fmt::print("{}\n", with_flags(text, options_of(read)));
}

}  // namespace parcella::cli
