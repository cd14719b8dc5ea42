#include "store/fingerprint.hpp"

#include <fmt/ranges.h>
#include <libdeflate.h>

#include <fstream>
#include <set>

#include "io/hdf5/hdf5.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {

namespace fs = std::filesystem;

template <class T>
void Fingerprint::add_numbers(std::span<const T> numbers) {
  const std::uint64_t size = numbers.size();
  sum_ = libdeflate_crc32(sum_, &size, sizeof size);
  if (size > 0) sum_ = libdeflate_crc32(sum_, numbers.data(), numbers.size_bytes());
}

Fingerprint& Fingerprint::add(std::string_view text) {
  add_numbers<char>(text);
  return *this;
}

Fingerprint& Fingerprint::add(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) add(text);
  return add(std::to_string(texts.size()));
}

Fingerprint& Fingerprint::add(const Record& settings) {
  for (const auto& [name, value] : settings) {
    add(name).add(std::visit([](const auto& held) { return fmt::format("{}", held); }, value));
  }
  return *this;
}

void Fingerprint::add_column(const Column& column) {
  std::visit(
      [this]<class T>(const T& values) {
        if constexpr (std::is_same_v<T, Categorical>) {
          add(values.levels).add_numbers(std::span<const Index>(values.codes));
        } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
          add(values);
        } else {
          add_numbers(std::span<const typename T::value_type>(values));
        }
      },
      column);
}

Fingerprint& Fingerprint::add(const Dataset& dataset) {
  add(dataset.cell_ids).add(dataset.feature_names).add(dataset.passive_features);
  add(fmt::format("{} {}", dataset.um_per_unit.value_or(0), static_cast<int>(dataset.kind)));
  add_column(dataset.samples);
  add_numbers<double>(dataset.coordinates.flat());
  add_numbers<float>(dataset.values.data);
  add_numbers<Index>(dataset.values.columns);
  add_numbers<std::int64_t>(dataset.values.offsets);
  for (const auto& [name, column] : dataset.annotations) add(name).add_column(column);
  for (const auto& [name, matrix] : dataset.embeddings) add(name).add_numbers<float>(matrix.flat());
  return *this;
}

Fingerprint& Fingerprint::add_input(const fs::path& path) {
  if (fs::is_regular_file(path)) {
    std::ifstream file(path, std::ios::binary);
    std::string block(1 << 18, '\0');
    while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
      check_interrupt();
      add(std::string_view(block).substr(0, file.gcount()));
    }
  } else if ((path / "").parent_path().extension() == ".zarr") {
    // A store may hold large images as well, so its files are not read.
    std::set<std::string> files;
    for (const auto& entry : fs::recursive_directory_iterator(path)) {
      if (!entry.is_regular_file()) continue;
      files.insert(
          fmt::format("{} {}", entry.path().lexically_relative(path).string(), entry.file_size()));
    }
    for (const std::string& file : files) add(file);
  }
  return *this;
}

Fingerprint& Fingerprint::add_reference(const fs::path& file) {
  const auto root = hdf5::Node::open(file);
  if (const auto colors = root.number_attribute("colors_checksum")) add(std::to_string(*colors));
  return add(std::to_string(root.number_attribute("checksum").value_or(0)));
}

std::string labels_checksum(const Categorical& labels) {
  std::vector<std::uint32_t> of_levels;
  of_levels.reserve(labels.levels.size());
  for (const std::string& level : labels.levels) {
    of_levels.push_back(libdeflate_crc32(0, level.data(), level.size()));
  }
  std::vector<std::uint32_t> of_rows;
  of_rows.reserve(labels.size());
  for (const Index code : labels.codes) of_rows.push_back(code < 0 ? 0 : of_levels[code]);
  return fmt::format("{:08x}",
                     libdeflate_crc32(0, of_rows.data(), std::span(of_rows).size_bytes()));
}

std::string Fingerprint::text() const {
  return fmt::format("{:08x}", sum_);
}

}  // namespace parcella
