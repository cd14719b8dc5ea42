#include "readers/measurement_names.hpp"

#include <cctype>

#include "readers/cell_table.hpp"

namespace parcella {
namespace {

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

std::string trim_punctuation(const std::string& text) {
  const std::size_t start = text.find_first_not_of(" :._");
  if (start == std::string::npos) return {};
  return text.substr(start, text.find_last_not_of(" :._") + 1 - start);
}

/// A name that ends in a statistic, and the ways to read what precedes it.
struct Readings {
  Measurement whole;                   ///< With all of it as the marker.
  std::optional<Measurement> leading;  ///< With a compartment before the marker.
  std::optional<Measurement> trailing;
};

/// QuPath's "Add intensity features": "ROI: 0.50 µm per pixel: CD8: Mean", or a circle or square
/// around the cell in place of "ROI".
std::optional<Measurement> parse_added_feature(Measurement measurement) {
  const std::string name = measurement.marker;
  const std::vector<Word> words = words_of(name);
  for (std::size_t i = 1; i + 2 < words.size(); ++i) {
    if (words[i].text != "per" || words[i + 1].text != "pixel") continue;
    measurement.marker = trim_punctuation(name.substr(words[i + 1].end));
    measurement.compartment =
        words[0].text == "roi" ? "roi" : lower_case(name.substr(0, words[i + 1].end));
    return measurement;
  }
  return std::nullopt;
}

std::optional<Readings> read_name(const std::string& name, std::size_t column) {
  const std::vector<Word> words = words_of(name);
  const auto statistic = find_statistic(name, words);
  if (!statistic || matches_any(words[0].text, {"smoothed", "delaunay", "cluster", "subcellular",
                                                "distance", "nearest"})) {
    return std::nullopt;
  }
  const std::size_t end = words[*statistic].begin;
  Measurement whole{column, trim_punctuation(name.substr(0, end)), "cell", words[*statistic].text};
  if (matches(whole.marker, "*area*")) return std::nullopt;
  if (whole.statistic == "intensity") whole.statistic = "mean";
  if (whole.statistic == "std" || whole.statistic == "num")
    whole.statistic += " " + words[*statistic + 1].text;
  if (const auto added = parse_added_feature(whole)) return Readings{*added};

  Readings readings{whole};
  const std::size_t first = words[0].text == "entire" ? 1 : 0;
  const std::size_t last = *statistic - 1;
  if (last <= first) return readings;
  // Where colons part the fields, a compartment is a whole field, unlike the "Cell" of "Mast Cell".
  const auto has_colon_after = [&](std::size_t word) { return name[words[word].end] == ':'; };
  const auto reading = [&](const Word& compartment, std::size_t from, std::size_t to) {
    return Measurement{column, trim_punctuation(name.substr(from, to - from)), compartment.text,
                       whole.statistic};
  };
  if (is_compartment(words[first]) && (!has_colon_after(last) || has_colon_after(first)))
    readings.leading = reading(words[first], words[first].end, end);
  if (is_compartment(words[last]) && (!has_colon_after(last) || has_colon_after(last - 1)))
    readings.trailing = reading(words[last], 0, words[last].begin);
  return readings;
}

std::optional<Measurement> parse_mcmicro(const TableFile& file, std::size_t column) {
  Measurement measurement{column, file.names()[column]};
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

std::optional<Measurement> parse_codex(const TableFile& file, std::size_t column) {
  const std::string& name = file.names()[column];
  const std::size_t colon = name.find_first_of(":.");
  if (matches_any(name, {"cyc[0-9_]*"}) && colon != std::string::npos)
    return Measurement{column, name.substr(colon + 1)};
  if (matches_any(file.key(column), {"*cyc[0-9]*ch[0-9]*"})) return Measurement{column, name};
  return std::nullopt;
}

std::optional<Measurement> parse_cellprofiler(const TableFile& file, std::size_t column) {
  const std::string& name = file.names()[column];
  constexpr std::string_view kModule = "intensity_";
  const std::string lowered = lower_case(name);
  const std::size_t module = lowered.find(kModule);
  if (module == std::string::npos || (module > 0 && name[module - 1] != '_')) return std::nullopt;
  const std::size_t begin = module + kModule.size();
  const std::size_t end = lowered.find('_', begin);
  std::string statistic = lowered.substr(begin, end - begin);
  if (end == std::string::npos || !matches_any(statistic, {"?*intensity*", "massdisplacement"}))
    return std::nullopt;
  if (statistic.ends_with("intensity")) statistic.erase(statistic.rfind("intensity"));
  Measurement measurement{column, name.substr(end + 1), "cell", statistic};
  if (module > 0) measurement.compartment = lowered.substr(0, module - 1);
  return measurement;
}

MeasuredColumns parse_all(const TableFile& file,
                          std::optional<Measurement> (*parse)(const TableFile&, std::size_t)) {
  MeasuredColumns found;
  for (std::size_t column = 0; column < file.width(); ++column) {
    if (auto measurement = parse(file, column)) found.push_back(std::move(*measurement));
  }
  return found;
}

}  // namespace

MeasuredColumns worded_measurements(const TableFile& file) {
  std::vector<Readings> all;
  std::size_t leading = 0;
  std::size_t trailing = 0;
  for (std::size_t column = 0; column < file.width(); ++column) {
    auto readings = read_name(file.names()[column], column);
    if (!readings) continue;
    leading += readings->leading ? 1 : 0;
    trailing += readings->trailing ? 1 : 0;
    all.push_back(std::move(*readings));
  }
  // A channel may be called "Membrane", so the other columns tell which end names the compartment.
  MeasuredColumns found;
  for (const Readings& readings : all) {
    const auto& usual = leading > trailing ? readings.leading : readings.trailing;
    const auto& other = leading > trailing ? readings.trailing : readings.leading;
    const Measurement& measurement = usual ? *usual : other ? *other : readings.whole;
    const bool names_no_channel =
        !usual && !other && leading + trailing > 0 &&
        matches_any(fold(measurement.marker),
                    {"cell", "entirecell", "nucleus", "cytoplasm", "membrane"}) &&
        measurement.compartment == "cell";
    if (!names_no_channel) found.push_back(measurement);
  }
  return found;
}

MeasuredColumns mcmicro_measurements(const TableFile& file) {
  MeasuredColumns found = parse_all(file, parse_mcmicro);
  const std::size_t id = file.find({"cellid"}).value_or(0);
  const std::size_t x = file.find({"xcentroid"}).value_or(0);
  const bool has_own_order = id <= 1 && x > id + 1 && file.find({"ycentroid"}) == x + 1 &&
                             file.find({"majoraxislength"}) > x;
  if (has_own_order)
    std::erase_if(found,
                  [&](const Measurement& each) { return each.column < id || each.column > x; });
  std::vector<std::size_t> columns;
  for (const Measurement& measurement : found) columns.push_back(measurement.column);
  const auto profiles = survey_columns(file, columns);
  std::erase_if(found, [&](const Measurement& each) { return !profiles[each.column].is_numeric; });
  return found;
}

MeasuredColumns codex_measurements(const TableFile& file) {
  return parse_all(file, parse_codex);
}

MeasuredColumns cellprofiler_measurements(const TableFile& file) {
  return parse_all(file, parse_cellprofiler);
}

}  // namespace parcella
