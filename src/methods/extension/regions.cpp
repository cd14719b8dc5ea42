#include "methods/extension/regions.hpp"

#include "methods/extension/discriminant.hpp"
#include "methods/extension/tuning.hpp"
#include "parcella/cluster/cleanup.hpp"
#include "parcella/cluster/kmeans.hpp"
#include "parcella/cluster/softmax.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {

std::vector<Index> cut_into_regions(const Matrix<float>& smoothed, const Matrix<float>& stacked,
                                    std::size_t domains, std::size_t least_size, Seed seed) {
  const std::size_t wanted = std::clamp(domains + kExtension.spare_regions,
                                        kExtension.least_regions, kExtension.most_regions);
  const std::size_t count = std::clamp<std::size_t>(smoothed.rows() / (2 * least_size), 1, wanted);
  const auto start = kmeans(smoothed, count,
                            {.starts = 2, .max_iterations = 15, .sample_size = 8000, .seed = seed});
  auto regions =
      top_rows(self_train(stacked, start.labels, count, {.rounds = 8, .keeps_shares = false}));
  drop_small(regions, least_size);
  number_by_size(regions);
  return regions;
}

RegionProfiles profile_regions(
    std::span<const Index> regions,
    const std::function<Matrix<float>(std::span<const Index>, std::size_t)>& means_of) {
  const std::size_t count = count_labels(regions).size();
  std::vector<Index> seen(count);
  std::vector<Index> halves(regions.begin(), regions.end());
  for (Index& label : halves) {
    if (label >= 0) label = 2 * label + seen[label]++ % 2;
  }
  const Matrix<float> means = means_of(halves, 2 * count);
  RegionProfiles profiles{{count, means.cols()}, {count, means.cols()}, {seen.begin(), seen.end()}};
  for (std::size_t r = 0; r < count; ++r) {
    for (std::size_t j = 0; j < means.cols(); ++j) {
      profiles.means(r, j) = (means(2 * r, j) + means(2 * r + 1, j)) / 2;
      profiles.errors(r, j) = (means(2 * r, j) - means(2 * r + 1, j)) / 2;
    }
  }
  return profiles;
}

}  // namespace parcella
