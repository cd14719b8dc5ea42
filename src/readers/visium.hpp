#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace parcella {

/// The file of Space Ranger's with `name` in its own that belongs to a matrix.
std::optional<std::filesystem::path> find_visium_file(const std::filesystem::path& matrix,
                                                      const std::string& name);

}  // namespace parcella
