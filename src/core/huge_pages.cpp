#include "parcella/core/huge_pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

namespace parcella {

void advise_huge_pages(void* block, std::size_t bytes) {
  constexpr std::size_t kLeastBytes = 3 << 20;
  if (bytes < kLeastBytes) return;
  // From the page's start, since `realloc` cannot move a mapping that the advice has split.
  const std::size_t skew = reinterpret_cast<std::uintptr_t>(block) % sysconf(_SC_PAGESIZE);
  madvise(static_cast<char*>(block) - skew, bytes + skew, MADV_HUGEPAGE);
}

}  // namespace parcella
