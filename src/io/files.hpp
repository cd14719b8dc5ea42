#pragma once

#include <filesystem>
#include <fstream>
#include <optional>

#include "parcella/core/error.hpp"
#include "parcella/core/names.hpp"

namespace parcella {

namespace fs = std::filesystem;

/// Runs `work`, and puts the file's name before the message of its InputError.
template <class Work>
auto naming_file(const fs::path& file, Work&& work) {
  try {
    return work();
  } catch (const FileError&) {
    throw;
  } catch (const InputError& error) {
    throw FileError(file, error.what());
  }
}

/// Whether `path` is `folder` or lies under it. Both must be in their normal form.
bool is_within(const fs::path& path, const fs::path& folder);

bool starts_with_bytes(const fs::path& file, std::string_view bytes);

[[noreturn]] void fail_without_python(std::string_view format);

/// The file's name without endings such as ".csv.gz" and ".ome.tiff".
std::string stem_of(const fs::path& file);

/// The entries of `folder` whose names match, sorted. Hidden ones are left out.
std::vector<fs::path> find_files(const fs::path& folder, std::string_view pattern);
/// An entry that matches the earliest pattern.
std::optional<fs::path> find_file(const fs::path& folder, Patterns patterns);

[[noreturn]] void fail_to_write(const fs::path& path, std::error_code cause);

/// A new file whose every failure to write, a full disk included, is an error.
class OutputFile {
 public:
  explicit OutputFile(fs::path path);
  void write(std::string_view bytes);
  /// Must be called: the last bytes are written here.
  void close();

 private:
  void check() const;

  fs::path path_;
  std::ofstream stream_;
};

void write_file(const fs::path& path, std::string_view bytes);

}  // namespace parcella
