#include "cohort/inputs.hpp"

#include "cohort/split.hpp"
#include "io/files.hpp"
#include "readers/reader.hpp"

namespace parcella {
namespace {

constexpr std::size_t kMostReads = 4;
constexpr std::size_t kSmallFileBytes = 100'000'000;

void refuse_rereading(const fs::path& file, std::size_t rows) {
  if (rows <= kMostReads || !fs::is_regular_file(file) || fs::file_size(file) <= kSmallFileBytes)
    return;
  throw FileError(file,
                  fmt::format("each of {} rows of the sheet would read all of it; name a file per "
                              "sample, or the h5ad file that `parcella convert` makes of this one",
                              rows));
}

}  // namespace

std::vector<SharedInput> split_shared_inputs(const std::vector<SheetRow>& rows, const Names& names,
                                             const CohortFolder& folder, const ReadOptions& options,
                                             Journal& journal) {
  std::map<fs::path, std::vector<std::size_t>> users;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::error_code missing;
    const fs::path file = fs::canonical(rows[row].path, missing);
    if (!missing) users[file].push_back(row);
  }
  std::erase_if(users, [](const auto& entry) { return entry.second.size() < 2; });
  std::vector<SharedInput> inputs(rows.size());
  for (const auto& [file, own] : users) {
    if (find_anndata(file, options).empty()) {
      refuse_rereading(file, own.size());
      continue;
    }
    std::map<std::string, fs::path> parts;
    for (const std::size_t row : own) parts[rows[row].sample] = folder.part(names[row]);
    Names held;
    try {
      held = split_anndata(file, options, parts, journal);
    } catch (const FileError&) {
      throw;  // A part could not be written, which is not the samples' fault.
    } catch (const InputError& error) {
      for (const std::size_t row : own)
        inputs[row].error = fmt::format("{}: {}", file.string(), error.what());
    }
    if (held.size() < 2) continue;
    for (const std::size_t row : own) {
      inputs[row].is_split = contains(held, rows[row].sample);
      if (inputs[row].is_split) continue;
      inputs[row].error = fmt::format("{} has no sample of this name; name one of: {}",
                                      file.string(), list_names(held));
    }
  }
  return inputs;
}

}  // namespace parcella
