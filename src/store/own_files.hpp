#pragma once

#include "io/files.hpp"

// Parcella replaces only what it wrote. A result's run.json lists those files, with the checksums
// of the ones that later commands replace unasked.
namespace parcella {

/// What file managers leave behind, and the remains of a run that was killed.
bool is_ignorable(const fs::path& entry);

/// The files under `folder`, relative to `base`.
Names files_under(const fs::path& folder, const fs::path& base);

/// The files under `folder` that no run.json in it lists.
Names foreign_files(const fs::path& folder);

/// Whether `file` is as a command left it in the result folder above it.
bool is_own_file(const fs::path& file);

/// Throws FileError unless that holds for `path`, or for all files under it, or nothing is there.
void require_own(const fs::path& path);

/// Lists the file, or the files under the folder, in the result above it.
void add_own_files(const fs::path& path);

/// Throws FileError if `target` is or holds one of `inputs`, or a sample that a sheet names.
void spare_inputs(const fs::path& target, const std::vector<fs::path>& inputs);

}  // namespace parcella
