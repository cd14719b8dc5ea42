#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "parcella/core/dataset.hpp"
#include "parcella/core/journal.hpp"

namespace parcella {

/// A CRC-32 of all that a piece of work depends on, which tells whether it must be done again.
class Fingerprint {
 public:
  Fingerprint& add(std::string_view text);
  Fingerprint& add(const std::vector<std::string>& texts);
  Fingerprint& add(const Record& settings);
  Fingerprint& add(const Dataset& dataset);
  /// Covers what a result carries over from an input though no Dataset holds it, such as layers.
  Fingerprint& add_input(const std::filesystem::path& path);
  /// The reference's values, whenever and wherever its file was written.
  Fingerprint& add_reference(const std::filesystem::path& file);

  std::string text() const;

 private:
  template <class T>
  void add_numbers(std::span<const T> numbers);
  void add_column(const Column& column);

  std::uint32_t sum_ = 0;
};

/// Of each row's name, whatever the order of the levels, and whether or not some are unused.
std::string labels_checksum(const Categorical& labels);

}  // namespace parcella
