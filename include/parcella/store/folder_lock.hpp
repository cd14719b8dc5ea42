#pragma once

#include <filesystem>
#include <memory>

#include "parcella/core/journal.hpp"

namespace parcella {

/// Keeps other commands out of a folder, so that none sees or leaves a mix of two results. A thread
/// that holds the lock may take it again. A missing folder, or one on a file system without locks,
/// is not locked.
class FolderLock {
 public:
  /// Waits for whoever holds it, and says so in `journal`.
  explicit FolderLock(const std::filesystem::path& folder, const Journal& journal = {});

  /// Throws FileError with that message instead of waiting.
  FolderLock(const std::filesystem::path& folder, std::string_view refusal);

 private:
  /// False if another holds it.
  bool take(const std::filesystem::path& folder);

  std::shared_ptr<void> held_;
};

}  // namespace parcella
