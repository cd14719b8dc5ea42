#include "parcella/store/folder_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <map>
#include <thread>

#include "io/files.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {

FolderLock::FolderLock(const fs::path& folder, const Journal& journal) {
  if (take(folder)) return;
  journal.note(fmt::format("Waiting for another command that uses {}", folder.string()));
  while (!take(folder)) {
    check_interrupt();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

FolderLock::FolderLock(const fs::path& folder, std::string_view refusal) {
  if (!take(folder)) throw FileError(folder, refusal);
}

bool FolderLock::take(const fs::path& folder) {
  thread_local std::map<fs::path, std::weak_ptr<void>> own;
  std::erase_if(own, [](const auto& entry) { return entry.second.expired(); });
  std::error_code missing;
  std::weak_ptr<void>& known = own[fs::canonical(folder, missing)];
  if (!missing && known.expired()) {
    const int descriptor = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC);
    const std::shared_ptr<int> lock(new int(descriptor), [](const int* held) {
      ::close(*held);
      delete held;
    });
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
    known = held_ = lock;
  }
  held_ = known.lock();
  return true;
}

}  // namespace parcella
