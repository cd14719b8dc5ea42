#include "readers/imaging_tables.hpp"

#include <map>

#include "readers/measurement_names.hpp"

namespace parcella {
namespace {

/// Columns are given by their keys, and of several the first that is there counts.
struct Description {
  const char* format;
  std::vector<const char*> marks;  ///< All are there.
  std::vector<const char*> id;
  std::vector<std::vector<const char*>> x;  ///< The position is the mean of these.
  std::vector<std::vector<const char*>> y;
  std::vector<const char*> sample;
  MeasuredColumns (*parse)(
      const TableFile&);             ///< Where it finds nothing, the features are guessed.
  std::vector<const char*> dropped;  ///< Markers that measure nothing.
};

const std::vector<Description>& descriptions() {
  static const std::vector<Description> all = {
      {"inform",
       {"cellxposition"},
       {"cellid"},
       {{"cellxposition"}},
       {{"cellyposition"}},
       {"annotationid", "samplename"},
       worded_measurements,
       {"autofluorescence"}},
      {"halo",
       {"xmin", "xmax", "objectid"},
       {"objectid"},
       {{"xmin"}, {"xmax"}},
       {{"ymin"}, {"ymax"}},
       {"imagelocation", "imagefilename"},
       worded_measurements},
      {"mcmicro",
       {"cellid", "xcentroid", "majoraxislength"},
       {"cellid"},
       {{"xcentroid"}},
       {{"ycentroid"}},
       {"imageid"},
       mcmicro_measurements},
      // CODEX's z is the plane of best focus, and no coordinate.
      {"codex",
       {"xx", "yy"},
       {"cellidcellid", "cellid"},
       {{"xx"}},
       {{"yy"}},
       {"filename", "regionregion", "region", "samplextileytile"},
       codex_measurements,
       {"blank*", "empty*"}},
      {"codex",
       {"cyc[0-9]*ch[0-9]*"},
       {"cellid"},
       {{"x"}},
       {{"y"}},
       {"region"},
       codex_measurements,
       {"blank*", "empty*"}},
      {"codex",
       {"region", "z", "tilen[ur]*"},
       {"cellid"},
       {{"x"}},
       {{"y"}},
       {"region"},
       codex_measurements},
      {"cellprofiler",
       {"imagenumber", "objectnumber"},
       {"objectnumber"},
       {{"locationcenterx", "areashapecenterx", "cell*locationcenterx", "*locationcenterx"}},
       {{"locationcentery", "areashapecentery", "cell*locationcentery", "*locationcentery"}},
       {"imagenumber"},
       cellprofiler_measurements},
      {"steinbock",
       {"image", "object", "centroid0"},
       {"object"},
       {{"centroid1"}},
       {{"centroid0"}},
       {"image"}},
      {"qupath",
       {},
       {"objectid"},
       {{"centroidxum", "centroidxpx", "centroidx?m", "centroidxm", "*xmm"}},
       {{"centroidyum", "centroidypx", "centroidy?m", "centroidym", "*ymm"}},
       {"image"},
       worded_measurements},
  };
  return all;
}

std::optional<std::size_t> find(const TableFile& file, const std::vector<const char*>& keys) {
  for (const char* key : keys) {
    if (const auto column = file.find({key})) return column;
  }
  return std::nullopt;
}

const Description* recognize(const TableFile& file) {
  for (const Description& description : descriptions()) {
    const auto has_key = [&](const char* key) { return file.find({key}).has_value(); };
    const auto has_any = [&](const auto& keys) { return find(file, keys).has_value(); };
    if (!std::all_of(description.marks.begin(), description.marks.end(), has_key) ||
        !std::all_of(description.x.begin(), description.x.end(), has_any) ||
        !std::all_of(description.y.begin(), description.y.end(), has_any)) {
      continue;
    }
    if (!description.marks.empty()) return &description;
    // QuPath's users may leave out any column, so its way of naming measurements must tell.
    const MeasuredColumns found = worded_measurements(file);
    const auto has_colon = [&](const auto& entry) {
      return matches_any(file.names()[entry.column], {"*:*", "*..*"});
    };
    if (std::any_of(found.begin(), found.end(), has_colon) ||
        (has_key("image") && has_key("centroidx*")))
      return &description;
  }
  return nullptr;
}

/// Keeps the measurements of the wanted kind or else, of the preferred kinds, that of most markers.
std::string narrow(MeasuredColumns& measurements, std::string Measurement::* part,
                   const std::string& wanted, const Names& preferred, const char* option) {
  std::map<std::string, std::size_t> counts;
  for (const Measurement& measurement : measurements) ++counts[measurement.*part];
  std::string chosen;
  Names kinds;
  for (const auto& [kind, count] : counts) {
    kinds.push_back(kind);
    if (fold(kind) == fold(wanted) || (kind == "cell" && fold(wanted) == "entirecell"))
      chosen = kind;
  }
  if (!wanted.empty() && chosen.empty())
    fail("{} is '{}', but the table has only: {}", option, wanted, list_names(kinds));
  if (wanted.empty()) {
    for (const std::string& kind : preferred) {
      if (counts[kind] > counts[chosen]) chosen = kind;
    }
    if (chosen.empty()) chosen = kinds[0];
  }
  std::erase_if(measurements, [&](const auto& entry) { return entry.*part != chosen; });
  return chosen;
}

/// Returns the statistic.
std::string choose_measurements(const TableFile& file, const MeasuredColumns& all,
                                TableLayout& layout, Input& input) {
  const Names compartments = {"cell",   "cells",     "cellring", "nucleus",
                              "nuclei", "cytoplasm", "membrane", "roi"};
  MeasuredColumns chosen = all;
  const bool has_means =
      std::any_of(all.begin(), all.end(), [](auto& entry) { return entry.statistic == "mean"; });
  std::string statistic =
      narrow(chosen, &Measurement::statistic,
             input.options.statistic.empty() && has_means ? "mean" : input.options.statistic,
             {"median", "num spots"}, "`statistic`");
  const MeasuredColumns candidates = chosen;
  const std::string compartment = narrow(chosen, &Measurement::compartment,
                                         input.options.compartment, compartments, "`compartment`");
  Names markers;
  for (const Measurement& measurement : chosen) markers.push_back(measurement.marker);
  // HALO may measure FOXP3 in the nucleus alone, and CD3 in the cytoplasm.
  Names borrowed;
  for (const std::string& other : input.options.compartment.empty() ? compartments : Names()) {
    for (const Measurement& measurement : candidates) {
      if (measurement.compartment != other || contains(markers, measurement.marker)) continue;
      chosen.push_back(measurement);
      markers.push_back(measurement.marker);
      borrowed.push_back(fmt::format("{} ({})", measurement.marker, other));
    }
  }
  Names others;
  Names lost;
  for (const Measurement& measurement : all) {
    const std::string& name = file.names()[measurement.column];
    if (std::any_of(chosen.begin(), chosen.end(),
                    [&](const Measurement& each) { return each.column == measurement.column; })) {
      // CellProfiler's channels have names such as "Stack_c1", which say nothing alone.
      layout.features.emplace_back(measurement.column,
                                   input.format == "cellprofiler" ? name : measurement.marker);
      continue;
    }
    layout.skipped.push_back(measurement.column);
    others.push_back(name);
    if (!contains(markers, measurement.marker) && !contains(lost, measurement.marker))
      lost.push_back(measurement.marker);
  }
  if (!input.options.markers.empty() || (others.empty() && borrowed.empty())) return statistic;
  input.notes.push_back(
      fmt::format("features are the {} of the {}{} (see `statistic` and `compartment`)", statistic,
                  compartment, borrowed.empty() ? "" : ", except for " + list_names(borrowed)));
  input.omit("columns", std::move(others), "other statistics and compartments");
  if (!lost.empty()) {
    input.warnings.push_back(
        fmt::format("left out, as they have no {} of the {}: {}; choose columns with `markers`",
                    statistic, compartment, list_names(lost)));
  }
  return statistic;
}

void drop_markers(const Description& description, TableLayout& layout, Input& input) {
  Names dropped;
  std::erase_if(layout.features, [&](const auto& feature) {
    const auto fits = [&](const char* pattern) { return matches(feature.second, pattern); };
    const bool is_dropped =
        std::any_of(description.dropped.begin(), description.dropped.end(), fits);
    if (is_dropped) dropped.push_back(feature.second);
    return is_dropped;
  });
  input.omit("features", std::move(dropped), "channels without a marker, kept as annotations");
}

/// Older HALO tables number the dyes, and name them in a column of settings: "...;Dye 1:DAPI;...".
void name_dyes(const TableFile& file, TableLayout& layout) {
  const auto column = file.find({"analysisinputs"});
  if (!column) return;
  layout.skipped.push_back(*column);
  const Names settings = file.read({{{*column, As::label}}}).labels(0).levels;
  for (auto& [position, marker] : layout.features) {
    Names dyes;
    const std::string label = fmt::format(";{}:", marker);
    for (const std::string& text : settings) {
      const std::size_t at = text.find(label);
      const std::size_t start = at == std::string::npos ? text.size() : at + label.size();
      dyes.push_back(text.substr(start, text.find(';', start) - start));
    }
    if (!dyes.empty() && !dyes[0].empty() &&
        std::count(dyes.begin(), dyes.end(), dyes[0]) == std::ssize(dyes))
      marker = dyes[0];
  }
}

void set_unit(const TableFile& file, const TableLayout& layout, Input& input) {
  if (input.format == "qupath") {
    set_unit_from_name(file.names()[layout.axes[0][0]], input);
    if (input.unit == "unstated") input.set_unit("um", 1);  // A micro sign that was mangled.
  } else if (input.format != "inform" || file.find({"*pixels"})) {
    input.set_unit("pixel");
  } else if (file.find({"*microns"})) {
    input.set_unit("um", 1);
  }
}

}  // namespace

std::string imaging_format(const TableFile& file) {
  const Description* description = recognize(file);
  return description == nullptr ? "" : description->format;
}

Dataset read_imaging_table(const TableFile& file, Input& input) {
  const Description& description = *recognize(file);
  TableLayout layout{.sample = file.find({"sample"})};
  if (const auto id = find(file, description.id)) layout.id = {*id};
  for (const auto* axis : {&description.x, &description.y}) {
    auto& columns = layout.axes.emplace_back();
    for (const auto& keys : *axis) columns.push_back(find(file, keys).value_or(0));
  }
  for (const char* key : description.sample) {
    const auto column = file.find({key});
    if (!layout.sample && column && !file.profile(*column).is_empty) layout.sample = column;
  }
  set_unit(file, layout, input);
  const MeasuredColumns measurements =
      description.parse == nullptr ? MeasuredColumns() : description.parse(file);
  bool are_intensities = false;
  if (measurements.empty()) {
    guess_features(file, layout, input);
  } else {
    are_intensities = choose_measurements(file, measurements, layout, input) != "num spots";
  }
  // MCMICRO's markers have no mark but their place.
  if (input.format == "mcmicro") input.has_guessed_features = input.options.markers.empty();
  name_dyes(file, layout);
  if (input.options.markers.empty()) drop_markers(description, layout, input);
  apply_selectors(file, layout, input);
  Dataset cells = read_cells(file, layout, input);
  settle_features(cells, input);
  // These programs write linear values, however small. CODEX's compensation leaves some negative;
  // elsewhere, that is a sign that someone has scaled them.
  const auto& values = cells.values.data;
  if (input.format == "codex" || (are_intensities && std::none_of(values.begin(), values.end(),
                                                                  [](float x) { return x < 0; })))
    cells.kind = ValueKind::intensities;
  return cells;
}

}  // namespace parcella
