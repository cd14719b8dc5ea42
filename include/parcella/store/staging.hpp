#pragma once

#include <filesystem>
#include <vector>

namespace parcella {

/// An output that is written under a hidden name, and appears whole or not at all. It keeps the
/// mode and group of what it replaces. Make it before the work, so that a target that cannot be
/// written is refused at once.
class Staged {
 public:
  Staged(const Staged&) = delete;
  Staged& operator=(const Staged&) = delete;

  /// Where to write.
  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& target() const { return target_; }

 protected:
  Staged(const std::filesystem::path& target, bool force, bool joins_result);
  /// Removes what was not committed, and the parent folders made for it.
  ~Staged();
  void make_workspace();
  void finish();

  std::filesystem::path target_;
  std::filesystem::path workspace_;
  std::filesystem::path path_;
  std::vector<std::filesystem::path> made_parents_;
  bool force_;
  bool joins_result_;

 private:
  void replace_contents();
};

class StagedFolder : public Staged {
 public:
  /// A folder that the user named. `force` allows replacing an earlier result, but never a folder
  /// that holds one of `inputs` or a file that Parcella did not write.
  StagedFolder(const std::filesystem::path& target, bool force,
               const std::vector<std::filesystem::path>& inputs = {});
  /// A command's own folder inside a result folder, such as "meshes". It replaces only what
  /// such a command wrote.
  explicit StagedFolder(const std::filesystem::path& target);

  /// Lists the files in the folder's run.json, which is how a later run knows them as its own.
  void commit();

 private:
  void check_target() const;
};

/// Refuses an output that is in the way, for a command that stages it only after its work.
inline void check_output_folder(const std::filesystem::path& target, bool force,
                                const std::vector<std::filesystem::path>& inputs) {
  const StagedFolder discarded(target, force, inputs);
}

class StagedFile : public Staged {
 public:
  /// A file that the user named. `force` allows replacing it, unless it is one of `inputs`.
  StagedFile(const std::filesystem::path& target, bool force,
             const std::vector<std::filesystem::path>& inputs = {});
  /// A command's own file inside a result folder, such as "report.html". It replaces only what
  /// such a command wrote.
  explicit StagedFile(const std::filesystem::path& target);

  void commit();

 private:
  void check_target() const;
};

}  // namespace parcella
