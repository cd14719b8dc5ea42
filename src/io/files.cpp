#include "io/files.hpp"

#include <algorithm>
#include <cerrno>

namespace parcella {

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

bool starts_with_bytes(const fs::path& file, std::string_view bytes) {
  std::string start(bytes.size(), '\0');
  return std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start)) &&
         start == bytes;
}

void fail_without_python(std::string_view format) {
  fail(
      "reading {} needs Parcella's Python package, and this is the plain program; install the "
      "package with `pip install .` in Parcella's folder, and use the `parcella` that comes with "
      "it",
      format);
}

std::string stem_of(const fs::path& file) {
  fs::path name = file.filename();
  while (matches_any(name.extension().string(),
                     {".gz", ".zip", ".csv", ".tsv", ".txt", ".parquet", ".h5ad", ".h5", ".zarr",
                      ".gem", ".gef", ".tif", ".tiff", ".qptiff", ".btf", ".ome"})) {
    name = name.stem();
  }
  return name.string();
}

std::vector<fs::path> find_files(const fs::path& folder, std::string_view pattern) {
  std::vector<fs::path> found;
  std::error_code no_folder;
  for (const auto& entry : fs::directory_iterator(folder, no_folder)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with('.') && matches(name, pattern)) found.push_back(entry.path());
  }
  std::sort(found.begin(), found.end());
  return found;
}

std::optional<fs::path> find_file(const fs::path& folder, Patterns patterns) {
  for (const char* pattern : patterns) {
    if (const auto found = find_files(folder, pattern); !found.empty()) return found[0];
  }
  return std::nullopt;
}

void fail_to_write(const fs::path& path, std::error_code cause) {
  throw FileError(path,
                  fmt::format("it cannot be written ({}); check the free space and the "
                              "permissions, or choose another output",
                              cause.message()),
                  static_cast<std::errc>(cause.value()));
}

OutputFile::OutputFile(fs::path path) : path_(std::move(path)), stream_(path_, std::ios::binary) {
  check();
}

void OutputFile::write(std::string_view bytes) {
  stream_ << bytes;
  check();
}

void OutputFile::close() {
  stream_.close();
  check();
}

void OutputFile::check() const {
  if (stream_.fail()) fail_to_write(path_.filename(), {errno, std::generic_category()});
}

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.close();
}

}  // namespace parcella
