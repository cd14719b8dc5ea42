#include "store/run_json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "io/text/table_file.hpp"
#include "parcella/core/version.hpp"
#include "parcella/store/result_folder.hpp"
#include "parcella/store/staging.hpp"

namespace parcella {
namespace {

using Json = nlohmann::ordered_json;
using Entries = std::vector<std::pair<std::string, Journal::Value>>;

constexpr int kFormatVersion = 1;

Json new_record() {
  return {{"program", "parcella"}, {"format_version", kFormatVersion}, {"version", version()}};
}

std::optional<Json> find_record(const fs::path& folder) {
  if (!fs::is_regular_file(folder / kRunFile)) return std::nullopt;
  Json record = Json::parse(std::ifstream(folder / kRunFile), nullptr, false);
  const bool is_ours =
      record.is_object() && record.contains("program") && record["program"] == "parcella";
  return is_ours ? std::optional(std::move(record)) : std::nullopt;
}

std::string spell(const Json& record) {
  return record.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// Calls parse(record), and turns any surprise in the record into a message.
template <class Parse>
auto parse_record(const fs::path& folder, const Parse& parse) {
  const auto record = find_record(folder);
  if (!record) {
    throw FileError(folder,
                    "it is not a result folder, as it has no run.json by Parcella; give the "
                    "folder that was named with -o");
  }
  try {
    if (record->at("format_version") != kFormatVersion) {
      throw FileError(folder, "another version of Parcella wrote it; run the method again");
    }
    return parse(*record);
  } catch (const Json::exception& error) {
    throw FileError(folder / kRunFile,
                    fmt::format("it does not describe one run's domains ({}); give "
                                "the folder of one run, or run the method again",
                                error.what()));
  }
}

Json to_object(const Entries& entries) {
  Json object = Json::object();
  for (const auto& [key, value] : entries)
    object[key] = std::visit([](const auto& held) { return Json(held); }, value);
  return object;
}

double number_or_nan(const Json& value) {
  return value.is_null() ? std::nan("") : value.get<double>();
}

Journal::Value to_value(const Json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_array()) return number_or_nan(value);
  if (value.empty() || value[0].is_string()) return value.get<Names>();
  std::vector<double> numbers;
  for (const Json& number : value) numbers.push_back(number_or_nan(number));
  return numbers;
}

Entries to_entries(const Json& object) {
  Entries entries;
  for (const auto& [key, value] : object.items()) entries.emplace_back(key, to_value(value));
  return entries;
}

/// Calls visit(name, member) for each option that decides what is read.
template <class Options, class Visit>
void for_each_option(Options& read, const Visit& visit) {
  visit("features", read.features);
  visit("sample_key", read.sample_key);
  visit("um_per_unit", read.um_per_unit);
  visit("annotations", read.annotations);
  visit("coordinates", read.coordinates);
  visit("id_column", read.id_column);
  visit("markers", read.markers);
  visit("compartment", read.compartment);
  visit("statistic", read.statistic);
  visit("feature_types", read.feature_types);
  visit("table", read.table);
  visit("bin_size", read.bin_size);
  visit("min_tissue", read.min_tissue);
  visit("regions_scale", read.regions_scale);
  visit("segmented", read.segmented);
  visit("mask", read.mask);
  visit("channels", read.channels);
  visit("split_cores", read.split_cores);
  visit("exclude_regions", read.exclude_regions);
}

Json describe_reading(ReadOptions read) {
  for (std::string* file : {&read.mask, &read.channels, &read.exclude_regions}) {
    if (!file->empty()) *file = fs::absolute(*file);
  }
  Json object = Json::object();
  for_each_option(read, [&]<class T>(const char* name, const T& value) {
    if (value == T() && !std::is_same_v<T, double>) return;
    if constexpr (std::is_same_v<T, std::optional<double>>) {
      object[name] = *value;
    } else {
      object[name] = value;
    }
  });
  return object;
}

Json describe_result(const DomainResult& result) {
  Names embeddings;
  for (const auto& [name, matrix] : result.embeddings) embeddings.push_back(name);
  Json tables = Json::object();
  for (const auto& [name, table] : result.tables) {
    Names texts;
    for (const auto& [column_name, column] : table) {
      if (std::holds_alternative<Names>(column) || std::holds_alternative<Categorical>(column)) {
        texts.push_back(column_name);
      }
    }
    tables[name] = {{"text_columns", texts}};
  }
  return {{"domains", result.domains.levels},
          {"columns", result.columns.names()},
          {"embeddings", embeddings},
          {"tables", tables}};
}

}  // namespace

void write_run_json(const fs::path& folder, const RunRequest& request, const DomainResult& result,
                    const Journal& journal) {
  Json record = new_record();
  record["method"] = result.method;
  record["arguments"] = request.arguments;
  record["inputs"] = Json::array();
  for (const fs::path& input : request.inputs)
    record["inputs"].push_back(fs::absolute(input).string());
  record["read"] = describe_reading(request.read);
  record["settings"] = to_object(request.settings);
  record["choices"] = to_object(journal.choices());
  record["seconds"] = Json::object();
  for (const auto& [stage, seconds] : journal.seconds())
    record["seconds"][stage] = std::round(1e4 * seconds) / 1e4;
  record["warnings"] = journal.warnings();
  record["result"] = describe_result(result);
  write_file(folder / kRunFile, spell(record));
}

RunRecord read_run_json(const fs::path& folder) {
  return parse_record(folder, [](const Json& record) {
    RunRecord run;
    record.at("version").get_to(run.version);
    record.at("method").get_to(run.method);
    record.at("arguments").get_to(run.arguments);
    for (const Json& input : record.at("inputs")) run.inputs.emplace_back(input.get<std::string>());
    for_each_option(run.read, [&]<class T>(const char* name, T& value) {
      if (!record.at("read").contains(name)) return;
      using Stored = std::conditional_t<std::is_same_v<T, std::optional<double>>, double, T>;
      value = record.at("read").at(name).get<Stored>();
    });
    run.settings = to_entries(record.at("settings"));
    run.choices = to_entries(record.at("choices"));
    for (const auto& [stage, seconds] : record.at("seconds").items()) {
      run.seconds.emplace_back(stage, seconds.get<double>());
    }
    record.at("warnings").get_to(run.warnings);
    return run;
  });
}

ResultContents read_result_contents(const fs::path& folder) {
  return parse_record(folder, [](const Json& record) {
    const Json& result = record.at("result");
    ResultContents contents{result.at("domains").get<Names>(), result.at("columns").get<Names>(),
                            result.at("embeddings").get<Names>()};
    for (const auto& [name, table] : result.at("tables").items()) {
      contents.tables[name] = table.at("text_columns").get<Names>();
    }
    return contents;
  });
}

std::optional<Names> listed_files(const fs::path& folder) {
  const auto record = find_record(folder);
  if (!record) return std::nullopt;
  Names files;
  for (const Json& file : record->value("files", Json::array())) {
    if (file.is_string()) files.push_back(file.get<std::string>());
  }
  return files;
}

void list_files(const fs::path& folder, const Names& files) {
  Json record = find_record(folder).value_or(new_record());
  record["files"] = files;
  StagedFile file(folder / kRunFile, true);
  write_file(file.path(), spell(record));
  file.commit();
}

}  // namespace parcella
