#include "store/run_json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "io/text/table_file.hpp"
#include "parcella/core/version.hpp"
#include "parcella/store/result_folder.hpp"
#include "parcella/store/staging.hpp"
#include "store/fingerprint.hpp"
#include "store/record_json.hpp"

namespace parcella {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kRunFormat = 1;
constexpr Key<Names> kAnnotations{"annotations"};

Json new_record() {
  return {{"program", "parcella"}, {"format_version", kRunFormat}, {"version", version()}};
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
                    "folder that was named with `output`");
  }
  try {
    if (record->at("format_version") != kRunFormat) {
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

double number_or_nan(const Json& value) {
  return value.is_null() ? std::nan("") : value.get<double>();
}

Value to_value(const Json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_array()) return number_or_nan(value);
  if (value.empty() || value[0].is_string()) return value.get<Names>();
  std::vector<double> numbers;
  for (const Json& number : value) numbers.push_back(number_or_nan(number));
  return numbers;
}

Record describe_reading(ReadOptions read) {
  make_paths_absolute(options_of(read));
  Record settings = changed_settings(read);
  if (!read.annotations.empty()) settings.set(kAnnotations.name, read.annotations);
  return settings;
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

void to_json(Json& object, const Record& record) {
  object = Json::object();
  for (const auto& [key, value] : record)
    object[key] = std::visit([](const auto& held) { return Json(held); }, value);
}

void from_json(const Json& object, Record& record) {
  for (const auto& [key, value] : object.items()) record.set(key, to_value(value));
}

void write_run_json(const fs::path& folder, const RunRequest& request, const DomainResult& result,
                    const Journal& journal) {
  Json record = new_record();
  record["method"] = result.method;
  record["arguments"] = request.arguments;
  record["inputs"] = Json::array();
  for (const fs::path& input : request.inputs)
    record["inputs"].push_back(fs::absolute(input).string());
  record["read"] = describe_reading(request.read);
  record["settings"] = request.settings;
  record["choices"] = journal.choices();
  record["seconds"] = Json::object();
  for (const auto& [stage, seconds] : journal.seconds())
    record["seconds"][stage] = std::round(1e4 * seconds) / 1e4;
  record["warnings"] = journal.warnings();
  record["result"] = describe_result(result);
  record["result"]["labels_checksum"] = labels_checksum(result.domains);
  record["result"]["cells_checksum"] = Fingerprint().add_input(folder / kCellsFile).text();
  write_file(folder / kRunFile, spell(record));
}

RunRecord read_run_json(const fs::path& folder) {
  return parse_record(folder, [](const Json& record) {
    RunRecord run;
    record.at("version").get_to(run.version);
    record.at("method").get_to(run.method);
    record.at("arguments").get_to(run.arguments);
    for (const Json& input : record.at("inputs")) run.inputs.emplace_back(input.get<std::string>());
    const Record reading = record.at("read");
    run.read = options_from<ReadOptions>(reading);
    run.read.annotations = reading[kAnnotations].value_or(Names());
    record.at("settings").get_to(run.settings);
    record.at("choices").get_to(run.choices);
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
    contents.labels_checksum = result.value("labels_checksum", "");
    contents.cells_checksum = result.value("cells_checksum", "");
    return contents;
  });
}

std::optional<ListedFiles> listed_files(const fs::path& folder) {
  const auto record = find_record(folder);
  if (!record) return std::nullopt;
  ListedFiles files;
  for (const Json& file : record->value("files", Json::array())) {
    if (file.is_string()) files[file.get<std::string>()];
  }
  const Json checksums = record->value("checksums", Json::object());
  for (const auto& [file, checksum] : checksums.items()) {
    if (checksum.is_string()) files[file] = checksum;
  }
  return files;
}

void list_files(const fs::path& folder, const ListedFiles& files) {
  Json record = find_record(folder).value_or(new_record());
  Names names;
  for (const auto& entry : files) names.push_back(entry.first);
  ListedFiles checked = files;
  std::erase_if(checked, [](const auto& entry) { return entry.second.empty(); });
  record["files"] = names;
  record["checksums"] = checked;
  StagedFile file(folder / kRunFile, true);
  write_file(file.path(), spell(record));
  file.commit();
}

}  // namespace parcella
