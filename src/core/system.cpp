// All that Parcella asks of Linux in particular. Elsewhere there are no control groups to find, and
// no huge pages to ask for.

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <vector>

#include "parcella/core/error.hpp"
#include "parcella/core/huge_pages.hpp"
#include "parcella/core/resources.hpp"

namespace parcella {
namespace {

/// The folders of this process's control group and its ancestors, any of which may set a limit.
/// Version 1 mounts each controller apart; version 2 lists none and mounts them together.
std::vector<std::string> control_groups(const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream listing("/proc/self/cgroup");
  for (std::string line; std::getline(listing, line);) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    const std::string controllers = line.substr(first + 1, second - first - 1);
    const bool listed = ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
    if (!listed && !controllers.empty()) continue;
    const std::string root = listed ? "/sys/fs/cgroup/" + controller : "/sys/fs/cgroup";
    for (std::string path = line.substr(second + 1); !path.empty(); path.resize(path.rfind('/'))) {
      folders.push_back(root + path + "/");
    }
    folders.push_back(root + "/");
  }
  return folders;
}

std::size_t memory_limit() {
  std::size_t least = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  for (const std::string& folder : control_groups("memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      std::size_t limit = 0;
      if (std::ifstream(folder + name) >> limit) least = std::min(least, limit);
    }
  }
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  return std::min<std::size_t>(least, address_space.rlim_cur);
}

}  // namespace

std::optional<int> processor_quota() {
  std::optional<int> least;
  for (const std::string& folder : control_groups("cpu")) {
    double quota = 0;
    double period = 0;
    std::ifstream(folder + "cpu.max") >> quota >> period;
    std::ifstream(folder + "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "cpu.cfs_period_us") >> period;
    if (quota <= 0 || period <= 0) continue;
    const int processors = static_cast<int>(std::ceil(quota / period));
    least = std::min(processors, least.value_or(processors));
  }
  return least;
}

void require_memory(double bytes, std::string_view what, std::string_view remedy) {
  constexpr double kNeverDoubted = 8 << 20;
  if (bytes < kNeverDoubted) return;
  const auto limit = static_cast<double>(memory_limit());
  if (bytes <= limit) return;
  fail("{} would take about {:.1f} GB of memory, and this process may use {:.1f} GB; {}", what,
       bytes / 1e9, limit / 1e9, remedy);
}

void advise_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kLeastBytes = 3 << 20;
  if (bytes < kLeastBytes) return;
  // From the page's start, since `realloc` cannot move a mapping that the advice has split.
  const std::size_t skew = reinterpret_cast<std::uintptr_t>(block) % sysconf(_SC_PAGESIZE);
  madvise(static_cast<char*>(block) - skew, bytes + skew, MADV_HUGEPAGE);
#endif
}

}  // namespace parcella
