#include "analysis/draw.hpp"

#include <numeric>

#include "parcella/core/random.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {

std::vector<std::size_t> even_quotas(std::vector<std::size_t> sizes, std::size_t most) {
  auto ascending = sizes;
  std::sort(ascending.begin(), ascending.end());
  std::size_t limit = 0;
  for (std::size_t i = 0; i < ascending.size(); ++i) {
    limit = std::max<std::size_t>(1, most / (ascending.size() - i));
    if (ascending[i] > limit) break;
    most -= std::min(most, ascending[i]);
  }
  for (std::size_t& size : sizes) size = std::min(size, limit);
  return sizes;
}

std::vector<Index> draw_by_group(std::span<const Index> codes, std::vector<std::size_t> quotas) {
  auto left = count_labels(codes);
  std::vector<std::size_t> ends(quotas.size());
  std::partial_sum(quotas.begin(), quotas.end(), ends.begin());
  std::vector<Index> drawn(ends.empty() ? 0 : ends.back());
  Random random(kDefaultSeed);
  for (std::size_t row = 0; row < codes.size(); ++row) {
    const Index group = codes[row];
    if (group < 0 || random.below(left[group]--) >= quotas[group]) continue;
    drawn[ends[group] - quotas[group]--] = static_cast<Index>(row);
  }
  return drawn;
}

}  // namespace parcella
