#include "parcella/core/error.hpp"

namespace parcella {

FileError::FileError(const std::filesystem::path& file, std::string_view message, std::errc cause)
    : InputError(fmt::format("{}: {}", file.string(), message)), cause_(cause) {}

std::string list_names(std::span<const std::string> names, std::size_t most) {
  if (names.empty()) return "none";
  std::string text = names[0];
  for (std::size_t i = 1; i < std::min(names.size(), most); ++i) text += ", " + names[i];
  if (names.size() > most) text += fmt::format(" and {} more", names.size() - most);
  return text;
}

}  // namespace parcella
