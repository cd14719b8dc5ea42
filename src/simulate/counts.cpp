#include "simulate/counts.hpp"

#include <bit>
#include <numeric>

namespace parcella {
namespace {

/// The gene in which a `share` of the row's total falls, searching on from `gene`.
Index gene_at(std::span<const float> sums, double share, Index gene) {
  const double reached = share * sums.back();
  while (gene + 1 < std::ssize(sums) && sums[gene] <= reached) ++gene;
  return gene;
}

}  // namespace

GeneLottery::GeneLottery(Matrix<float> levels) : sums_(std::move(levels)) {
  // A power of two, so that no rounding puts a draw in the next stretch.
  const std::size_t stretches = std::bit_ceil(std::clamp<std::size_t>(4 * genes(), 64, 1 << 15));
  guides_ = Matrix<Index>(sums_.rows(), stretches);
  for (std::size_t row = 0; row < sums_.rows(); ++row) {
    const auto sums = sums_.row(row);
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    for (std::size_t at = 1; at < stretches; ++at) {
      guides_(row, at) = gene_at(sums, static_cast<double>(at) / stretches, guides_(row, at - 1));
    }
  }
}

Index GeneLottery::draw(std::size_t row, Random& random) const {
  const double share = random.uniform();
  return gene_at(sums_.row(row), share, guides_(row, static_cast<Index>(share * guides_.cols())));
}

void MoleculeCounter::finish_cell(CountRows& rows) {
  const std::size_t before = rows.genes.size();
  for (std::size_t word = 0; word < seen_.size(); ++word) {
    for (auto bits = std::exchange(seen_[word], 0); bits != 0; bits &= bits - 1) {
      const auto gene = static_cast<Index>(64 * word + std::countr_zero(bits));
      rows.genes.push_back(gene);
      rows.counts.push_back(std::exchange(counts_[gene], 0));
    }
  }
  rows.sizes.push_back(rows.genes.size() - before);
}

Values join_rows(std::vector<CountRows> blocks, std::size_t genes) {
  std::size_t entries = 0;
  for (const CountRows& block : blocks) entries += block.genes.size();
  CountRows all{.sizes = {0}};
  all.genes.reserve(entries);
  all.counts.reserve(entries);
  for (CountRows& block : blocks) {
    all.sizes.insert(all.sizes.end(), block.sizes.begin(), block.sizes.end());
    all.genes.insert(all.genes.end(), block.genes.begin(), block.genes.end());
    all.counts.insert(all.counts.end(), block.counts.begin(), block.counts.end());
    block = {};
  }
  std::partial_sum(all.sizes.begin(), all.sizes.end(), all.sizes.begin());
  return Values::sparse(genes, std::move(all.sizes), std::move(all.genes), std::move(all.counts));
}

}  // namespace parcella
