#include "readers/imaging_tables.hpp"

#include <cctype>
#include <map>

namespace parcella {
namespace {

/// What a column measures. The last two are in small letters.
struct Measurement {
  std::string marker;
  std::string compartment = "cell";
  std::string statistic = "mean";
};
using Parse = std::optional<Measurement> (*)(const TableFile& file, std::size_t column);

struct Word {
  std::string text;  ///< In small letters.
  std::size_t begin;
  std::size_t end;
};

std::vector<Word> words_of(const std::string& name) {
  const auto is_letter = [&](std::size_t i) {
    return std::isalnum(static_cast<unsigned char>(name[i])) != 0 || (name[i] & 0x80) != 0;
  };
  std::vector<Word> words;
  for (std::size_t begin = 0, end = 0; begin < name.size(); begin = ++end) {
    while (end < name.size() && is_letter(end)) ++end;
    if (end > begin) words.push_back({lower_case(name.substr(begin, end - begin)), begin, end});
  }
  return words;
}

bool is_compartment(const Word& word) {
  return matches_any(word.text, {"cell", "nucleus", "cytoplasm", "membrane"});
}

/// Where the words of the statistic start, if the name ends in one, or in one and a parenthesis.
std::optional<std::size_t> find_statistic(const std::string& name, const std::vector<Word>& words) {
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string pair = i + 1 < words.size() ? words[i].text + words[i + 1].text : "";
    const bool has_two = pair == "stddev" || pair == "numspots";
    if (!has_two && !matches_any(words[i].text, {"mean", "median", "min", "max", "sum", "total",
                                                 "range", "variance", "intensity"}))
      continue;
    const std::size_t last = has_two ? i + 1 : i;
    if (last + 1 == words.size() || matches_any(name.substr(words[last].end), {" (*", "..*"}))
      return i;
  }
  return std::nullopt;
}

/// "Cell: CD8 mean", "CD8: Cell: Mean", "CD8: Mean", "Entire Cell CD8 Mean (Normalized Counts)" and
/// "CD8 Nucleus Intensity", and the same after R has put dots for the punctuation.
std::optional<Measurement> parse_words(const TableFile& file, std::size_t column) {
  const std::string& name = file.names()[column];
  const std::vector<Word> words = words_of(name);
  const auto statistic = find_statistic(name, words);
  if (!statistic || matches_any(words[0].text, {"smoothed", "delaunay", "cluster", "subcellular",
                                                "distance", "nearest"})) {
    return std::nullopt;
  }
  Measurement measurement{.statistic = words[*statistic].text};
  if (measurement.statistic == "intensity") measurement.statistic = "mean";
  if (measurement.statistic == "std" || measurement.statistic == "num")
    measurement.statistic += " " + words[*statistic + 1].text;
  std::size_t begin = 0;
  std::size_t end = words[*statistic].begin;
  const std::size_t first = words[0].text == "entire" ? 1 : 0;
  if (is_compartment(words[*statistic - 1]) && *statistic - 1 > first) {
    measurement.compartment = words[*statistic - 1].text;
    end = words[*statistic - 1].begin;
  } else if (is_compartment(words[first])) {
    measurement.compartment = words[first].text;
    begin = std::min(words[first].end, end);
  }
  const std::string marker = name.substr(begin, end - begin);
  const std::size_t start = marker.find_first_not_of(" :._");
  if (start == std::string::npos) return std::nullopt;
  measurement.marker = marker.substr(start, marker.find_last_not_of(" :._") + 1 - start);
  if (matches(measurement.marker, "*area*")) return std::nullopt;
  return measurement;
}

/// The columns between the id and the centroid, as in "CD8", "CD8_cellRingMask" and
/// "CD8_gini_index".
std::optional<Measurement> parse_mcmicro(const TableFile& file, std::size_t column) {
  if (column <= file.find({"cellid"}) || column >= file.find({"xcentroid"}) ||
      !file.profile(column).is_numeric) {
    return std::nullopt;
  }
  Measurement measurement{file.names()[column]};
  std::string& marker = measurement.marker;
  for (const auto& [ending, statistic] : {std::pair("_intensity_median", "median"),
                                          {"_median_intensity", "median"},
                                          {"_intensity_sum", "sum"},
                                          {"_gini_index", "gini"}}) {
    if (const std::size_t at = lower_case(marker).find(ending); at != std::string::npos) {
      marker.erase(at, std::string_view(ending).size());
      measurement.statistic = statistic;
    }
  }
  if (const std::size_t at = marker.rfind('_');
      at != std::string::npos && at > 0 && matches(marker.substr(at), "_?*mask")) {
    measurement.compartment = lower_case(marker.substr(at + 1, marker.size() - at - 5));
    marker.resize(at);
  }
  return names_no_marker(marker) ? std::nullopt : std::optional(measurement);
}

/// "cyc002_ch003:CD8".
std::optional<Measurement> parse_codex(const TableFile& file, std::size_t column) {
  const std::string& name = file.names()[column];
  const std::size_t colon = name.find_first_of(":.");
  if (!matches_any(name, {"cyc[0-9_]*"}) || colon == std::string::npos) return std::nullopt;
  return Measurement{name.substr(colon + 1)};
}

/// Columns are given by their keys, and of several the first that is there counts.
struct Description {
  const char* format;
  std::vector<const char*> marks;  ///< All are there.
  std::vector<const char*> id;
  std::vector<std::vector<const char*>> x;  ///< The position is the mean of these.
  std::vector<std::vector<const char*>> y;
  std::vector<const char*> sample;
  Parse parse;                       ///< Where it finds nothing, the features are guessed.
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
       parse_words,
       {"autofluorescence"}},
      {"halo",
       {"xmin", "xmax", "objectid"},
       {"objectid"},
       {{"xmin"}, {"xmax"}},
       {{"ymin"}, {"ymax"}},
       {"imagelocation", "imagefilename"},
       parse_words},
      {"mcmicro",
       {"cellid", "xcentroid", "majoraxislength"},
       {"cellid"},
       {{"xcentroid"}},
       {{"ycentroid"}},
       {"imageid"},
       parse_mcmicro},
      {"codex",
       {"xx", "yy"},
       {"cellidcellid", "cellid"},
       {{"xx"}},
       {{"yy"}},
       {"regionregion", "samplextileytile"},
       parse_codex,
       {"blank*", "empty*"}},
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
       parse_words},
  };
  return all;
}

std::optional<std::size_t> find(const TableFile& file, const std::vector<const char*>& keys) {
  for (const char* key : keys) {
    if (const auto column = file.find({key})) return column;
  }
  return std::nullopt;
}

using Measurements = std::vector<std::pair<std::size_t, Measurement>>;

Measurements measurements_of(const TableFile& file, const Description& description) {
  Measurements found;
  for (std::size_t column = 0; description.parse != nullptr && column < file.width(); ++column) {
    if (auto measurement = description.parse(file, column))
      found.emplace_back(column, std::move(*measurement));
  }
  return found;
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
    const Measurements found = measurements_of(file, description);
    const auto has_colon = [&](const auto& entry) {
      return matches_any(file.names()[entry.first], {"*:*", "*..*"});
    };
    if (std::any_of(found.begin(), found.end(), has_colon) ||
        (has_key("image") && has_key("centroidx*")))
      return &description;
  }
  return nullptr;
}

/// Keeps the measurements of the wanted kind or else, of the preferred kinds, that of most markers.
std::string narrow(Measurements& measurements, std::string Measurement::*part,
                   const std::string& wanted, const Names& preferred, const char* option) {
  std::map<std::string, std::size_t> counts;
  for (const auto& [column, measurement] : measurements) ++counts[measurement.*part];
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
  std::erase_if(measurements, [&](const auto& entry) { return entry.second.*part != chosen; });
  return chosen;
}

void choose_measurements(const TableFile& file, const Measurements& all, TableLayout& layout,
                         Input& input) {
  Measurements chosen = all;
  const bool has_means = std::any_of(all.begin(), all.end(),
                                     [](auto& entry) { return entry.second.statistic == "mean"; });
  const std::string statistic =
      narrow(chosen, &Measurement::statistic,
             input.options.statistic.empty() && has_means ? "mean" : input.options.statistic,
             {"median", "num spots"}, "`statistic`");
  const std::string compartment =
      narrow(chosen, &Measurement::compartment, input.options.compartment,
             {"cell", "cellring", "nucleus", "nuclei", "cytoplasm", "membrane"}, "`compartment`");
  Names markers;
  for (const auto& [column, measurement] : chosen) {
    layout.features.emplace_back(column, measurement.marker);
    markers.push_back(measurement.marker);
  }
  Names others;
  Names lost;
  for (const auto& [column, measurement] : all) {
    if (measurement.statistic == statistic && measurement.compartment == compartment) continue;
    layout.skipped.push_back(column);
    others.push_back(file.names()[column]);
    if (!contains(markers, measurement.marker) && !contains(lost, measurement.marker))
      lost.push_back(measurement.marker);
  }
  if (others.empty() || !input.options.markers.empty()) return;
  input.notes.push_back(fmt::format(
      "features are the {} of the {} (see `statistic` and `compartment`)", statistic, compartment));
  input.omit("columns", std::move(others), "other statistics and compartments");
  if (!lost.empty()) {
    input.warnings.push_back(
        fmt::format("left out, as they have no {} of the {}: {}; choose columns with `markers`",
                    statistic, compartment, list_names(lost)));
  }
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
  const Measurements measurements = measurements_of(file, description);
  if (measurements.empty()) {
    guess_features(file, layout, input);
  } else {
    choose_measurements(file, measurements, layout, input);
  }
  name_dyes(file, layout);
  if (input.options.markers.empty()) drop_markers(description, layout, input);
  apply_selectors(file, layout, input);
  Dataset cells = read_cells(file, layout, input);
  mark_non_markers(cells);
  // Compensation leaves negative values, which would look normalised.
  if (input.format == "codex") cells.kind = ValueKind::intensities;
  return cells;
}

}  // namespace parcella
