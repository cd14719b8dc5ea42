#pragma once

#include <filesystem>

#include "parcella/methods/extension.hpp"

namespace parcella {

inline constexpr const char* kReferenceFile = "reference.h5";

/// The layout is in docs/extension.md.
void write_reference(const std::filesystem::path& file, const Reference& reference);

/// Throws InputError, naming the file, if it is no reference, is damaged or is of a newer format.
Reference read_reference(const std::filesystem::path& file);

/// A sample's extension before its discoveries are named, which a cohort keeps between its steps.
void write_extension(const std::filesystem::path& file, const Extension& extension);
Extension read_extension(const std::filesystem::path& file);

}  // namespace parcella
