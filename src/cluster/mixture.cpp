#include "parcella/cluster/mixture.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "parcella/cluster/kmeans.hpp"
#include "parcella/cluster/softmax.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

constexpr std::size_t kBlock = 256;

/// Σ⁻¹·μ for each component, as columns.
Matrix<double> slopes_of(const Mixture& model) {
  return solve(model.covariance, Matrix<double>(model.means.view().transposed()));
}

void add_outer_product(Matrix<double>& matrix, std::span<const double> vector, double factor) {
  for (std::size_t i = 0; i < vector.size(); ++i) {
    for (std::size_t j = 0; j < vector.size(); ++j) matrix(i, j) += factor * vector[i] * vector[j];
  }
}

/// Calls visit(first row, components × rows) with the mixture's scores for each block of rows.
template <class Visit>
void for_each_scored_block(const Mixture& model, const Matrix<float>& points, Visit&& visit) {
  const Discriminant discriminant(model);
  parallel_blocks(points.rows(), kCellBlock, [&](std::size_t begin, std::size_t end) {
    visit(begin,
          discriminant.scores(PackedMatrix(points.view().slice_rows(begin, end).transposed())));
  });
}

/// Expectation-maximisation on centred rows. With a shared covariance, the quadratic part of the
/// likelihood depends on the rows only through their scatter, so a step is two thin products.
class Fitter {
 public:
  /// No `weights` means equal ones.
  Fitter(Matrix<float> points, std::span<const float> weights, double ridge, double slack = 0)
      : width_(points.cols()), shares_(weights.begin(), weights.end()) {
    shares_.resize(points.rows(), 1);
    const auto total = static_cast<float>(std::accumulate(shares_.begin(), shares_.end(), 0.0));
    for (float& share : shares_) share /= total;
    center_ = cross_product(FloatView{shares_.data(), shares_.size(), 1, 1}, points);
    Matrix<float> weighted(points.rows(), width_ + 1);
    for (std::size_t i = 0; i < points.rows(); ++i) {
      for (std::size_t j = 0; j < width_; ++j) {
        points(i, j) -= static_cast<float>(center_(0, j));
        weighted(i, j) = shares_[i] * points(i, j);
      }
      weighted(i, width_) = shares_[i];
    }
    scatter_ = cross_product(points, weighted.view().slice_cols(0, width_));
    padded_scatter_ = scatter_;
    for (double& value : padded_scatter_.flat()) value *= 1 + slack;
    add_ridge(padded_scatter_, ridge);
    // This outweighs the rounding of what `maximize` subtracts.
    for (std::size_t j = 0; j < width_; ++j) padded_scatter_(j, j) *= 1 + 1e-5;
    for (std::size_t begin = 0; begin < points.rows(); begin += kBlock) {
      const std::size_t end = std::min(points.rows(), begin + kBlock);
      blocks_.push_back({PackedMatrix(points.view().slice_rows(begin, end).transposed()),
                         PackedMatrix(weighted.view().slice_rows(begin, end))});
    }
  }

  Mixture from_labels(std::span<const Index> labels, std::size_t count) const {
    return maximize(count, [&](std::size_t block) {
      Matrix<float> memberships(count, blocks_[block].columns.cols());
      for (std::size_t i = 0; i < memberships.cols(); ++i) {
        memberships(labels[block * kBlock + i], i) = 1;
      }
      return memberships;
    });
  }

  /// Returns the mean log-likelihood before the last step.
  double improve(Mixture& model, int steps, double tolerance) const {
    check_interrupt();
    double likelihood = -INFINITY;
    for (int step = 0; step < steps; ++step) {
      const double before = std::exchange(likelihood, shared_log_likelihood(model));
      const Discriminant discriminant(model);
      model = maximize(model.weights.size(), [&](std::size_t block) {
        Matrix<float> memberships = discriminant.scores(blocks_[block].columns);
        likelihood += softmax_columns(memberships, std::span(shares_).subspan(block * kBlock));
        return memberships;
      });
      if (std::abs(likelihood - before) < tolerance) break;
    }
    return likelihood;
  }

  Mixture uncentered(Mixture model) const {
    for (std::size_t c = 0; c < model.means.rows(); ++c) {
      for (std::size_t j = 0; j < width_; ++j)
        model.means(c, j) += static_cast<float>(center_(0, j));
    }
    return model;
  }

 private:
  struct Block {
    PackedMatrix columns;
    PackedMatrix weighted_rows;  ///< Each row times its share, and then that share.
  };

  double shared_log_likelihood(const Mixture& model) const {
    const auto root = cholesky(model.covariance);
    const auto ratio = solve(model.covariance, scatter_);
    double sum = 0;
    for (std::size_t j = 0; j < width_; ++j) {
      sum -= std::log(root(j, j)) + (ratio(j, j) + std::log(2 * std::numbers::pi)) / 2;
    }
    return sum;
  }

  /// memberships(block) gives components × the block's rows.
  template <class Memberships>
  Mixture maximize(std::size_t count, Memberships&& memberships) const {
    Matrix<double> sums(count, width_ + 1);
    Matrix<float> part(count, width_ + 1);
    for (std::size_t block = 0; block < blocks_.size(); ++block) {
      multiply_block(memberships(block), blocks_[block].weighted_rows, part.view());
      for (std::size_t j = 0; j < part.flat().size(); ++j) sums.data()[j] += part.data()[j];
    }
    Mixture model{Matrix<float>(count, width_), padded_scatter_, std::vector<double>(count)};
    for (std::size_t c = 0; c < count; ++c) {
      model.weights[c] = std::max(sums(c, width_), 1e-12);
      const auto mean = sums.row(c).first(width_);
      for (double& value : mean) value /= model.weights[c];
      std::copy(mean.begin(), mean.end(), model.means.row(c).begin());
      add_outer_product(model.covariance, mean, -model.weights[c]);
    }
    return model;
  }

  std::size_t width_;
  std::vector<float> shares_;
  Matrix<double> center_;
  Matrix<double> scatter_;
  Matrix<double> padded_scatter_;
  std::vector<Block> blocks_;
};

/// The log-likelihood per row that is lost by joining two components of weights `a` and `b`.
double merge_cost(double a, double b, double squared_distance, double entropy_weight) {
  const double both = a + b;
  const double entropy = a * std::log(both / a) + b * std::log(both / b);
  return std::log1p(a * b / both * squared_distance) / 2 - entropy_weight * entropy;
}

/// Merges the cheapest pairs, each component at most once, until `count` components are left.
void merge_down_to(Mixture& model, std::size_t count, double entropy_weight) {
  const auto distances = squared_distances(model);
  const auto weights = model.weights;
  std::vector<Merge> merges;
  for (std::size_t b = 1; b < weights.size(); ++b) {
    for (std::size_t a = 0; a < b; ++a) {
      merges.push_back({a, b, merge_cost(weights[a], weights[b], distances(a, b), entropy_weight)});
    }
  }
  auto left = first_indices(weights.size());
  const auto place = [&](std::size_t component) {
    return static_cast<std::size_t>(std::ranges::find(left, component) - left.begin());
  };
  while (left.size() > count) {
    const Merge best = std::ranges::min(merges, {}, &Merge::cost);
    apply_merge(model, {place(best.kept), place(best.dropped)});
    std::erase(left, best.dropped);
    std::erase_if(merges, [&](const Merge& other) {
      return other.kept == best.kept || other.kept == best.dropped || other.dropped == best.kept ||
             other.dropped == best.dropped;
    });
  }
}

}  // namespace

Discriminant::Discriminant(const Mixture& model) : biases_(model.weights.size()) {
  const auto slopes = slopes_of(model);
  slopes_ = Matrix<float>(slopes.view().transposed());
  for (std::size_t c = 0; c < biases_.size(); ++c) {
    double bias = std::log(model.weights[c]);
    for (std::size_t j = 0; j < slopes.rows(); ++j) bias -= slopes(j, c) * model.means(c, j) / 2;
    biases_[c] = static_cast<float>(bias);
  }
}

Matrix<float> Discriminant::scores(const PackedMatrix& columns) const {
  Matrix<float> slopes(components(), columns.rows());
  Matrix<float> scores(components(), columns.cols());
  for (std::size_t c = 0; c < components(); ++c) {
    std::copy_n(slopes_.row(c).begin(), slopes_.cols(), slopes.row(c).begin());
    std::fill_n(scores.row(c).begin(), scores.cols(), biases_[c]);
  }
  multiply_block(slopes, columns, scores.view(), Accumulate::yes);
  return scores;
}

std::vector<Index> Discriminant::labels(const PackedMatrix& columns) const {
  return top_rows(scores(columns));
}

std::vector<Index> likeliest_components(const Mixture& model, const Matrix<float>& points) {
  std::vector<Index> labels(points.rows());
  for_each_scored_block(model, points, [&](std::size_t first, const Matrix<float>& scores) {
    const std::vector<Index> top = top_rows(scores);
    std::copy(top.begin(), top.end(), &labels[first]);
  });
  return labels;
}

Matrix<float> posteriors(const Mixture& model, const Matrix<float>& points) {
  Matrix<float> probabilities(points.rows(), model.weights.size());
  const std::vector<float> equal(kCellBlock, 1);
  for_each_scored_block(model, points, [&](std::size_t first, Matrix<float> scores) {
    softmax_columns(scores, equal);
    for (std::size_t i = 0; i < scores.cols(); ++i) {
      for (std::size_t j = 0; j < scores.rows(); ++j) probabilities(first + i, j) = scores(j, i);
    }
  });
  return probabilities;
}

Matrix<double> squared_distances(const Mixture& model) {
  const auto inner = product(Matrix<double>(model.means.view()), slopes_of(model));
  Matrix<double> distances(inner.rows(), inner.cols());
  for (std::size_t a = 0; a < inner.rows(); ++a) {
    for (std::size_t b = 0; b < inner.cols(); ++b) {
      distances(a, b) = std::max(inner(a, a) + inner(b, b) - 2 * inner(a, b), 0.0);
    }
  }
  return distances;
}

MixtureResult fit_mixture(const Matrix<float>& points, std::size_t count,
                          const MixtureOptions& options) {
  const auto sample = take_rows(
      points,
      Random(options.seed).sample(points.rows(), std::max(options.sample_size, 20 * count)));
  const Fitter fitter(sample, {}, options.ridge);
  std::vector<MixtureResult> fits(std::max(options.starts, 1));
  parallel_for(fits.size(), [&](std::size_t start) {
    const Seed seed = Random(options.seed, start)();
    auto& fit = fits[start];
    fit.model = fitter.from_labels(
        kmeans(sample, count, {.starts = 1, .max_iterations = 20, .seed = seed}).labels, count);
    fit.log_likelihood =
        fitter.improve(fit.model, std::max(options.max_iterations, 1), options.tolerance);
  });
  MixtureResult best = *std::max_element(
      fits.begin(), fits.end(),
      [](const auto& a, const auto& b) { return a.log_likelihood < b.log_likelihood; });
  best.model = fitter.uncentered(std::move(best.model));
  best.labels = likeliest_components(best.model, points);
  return best;
}

std::vector<Mixture> fit_by_merging(const Matrix<float>& points, std::span<const float> weights,
                                    std::span<const std::size_t> counts,
                                    const MergingOptions& options) {
  constexpr double kTolerance = 1e-3;
  const auto [fewest, most] = std::minmax_element(counts.begin(), counts.end());
  const std::size_t first = std::min(2 * *most + 4, points.rows());
  const auto start =
      kmeans(points, first, {.starts = 1, .max_iterations = 3, .seed = options.seed});
  const Fitter fitter(points, weights, options.ridge, options.slack);
  Mixture model = fitter.from_labels(start.labels, first);
  fitter.improve(model, 6, kTolerance);
  std::vector<Mixture> models(counts.size());
  for (std::size_t count = first;;) {
    const bool is_wanted = std::find(counts.begin(), counts.end(), count) != counts.end();
    fitter.improve(model, is_wanted ? 15 : 2, kTolerance);
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (std::min(counts[i], first) == count) models[i] = fitter.uncentered(model);
    }
    if (count <= *fewest) return models;
    // A fixed share of the components goes between refits, so the steps grow as log(count).
    std::size_t next = count - std::max<std::size_t>(count / 12, 1);
    for (const std::size_t wanted : counts) next = wanted < count ? std::max(next, wanted) : next;
    count = next;
    merge_down_to(model, count, options.entropy_weight);
  }
}

Merge merge_of(const Mixture& model, std::size_t kept, std::size_t dropped) {
  return {kept, dropped,
          merge_cost(model.weights[kept], model.weights[dropped],
                     squared_distances(model)(kept, dropped), 0)};
}

void apply_merge(Mixture& model, const Merge& merge) {
  const double both = model.weights[merge.kept] + model.weights[merge.dropped];
  const double share = model.weights[merge.dropped] / both;
  std::vector<double> difference(model.means.cols());
  for (std::size_t j = 0; j < difference.size(); ++j) {
    difference[j] = model.means(merge.dropped, j) - model.means(merge.kept, j);
    model.means(merge.kept, j) += static_cast<float>(share * difference[j]);
  }
  add_outer_product(model.covariance, difference, both * share * (1 - share));
  model.weights[merge.kept] = both;
  auto others = first_indices(model.weights.size());
  std::erase(others, static_cast<Index>(merge.dropped));
  model.weights = take(model.weights, others);
  model.means = take_rows(model.means, others);
}

Mixture join_components(const Mixture& model, std::span<const Index> groups) {
  const std::size_t count = std::ranges::max(groups) + 1;
  const std::size_t width = model.means.cols();
  Mixture joined{Matrix<float>(count, width), model.covariance, std::vector<double>(count)};
  for (std::size_t c = 0; c < groups.size(); ++c) joined.weights[groups[c]] += model.weights[c];
  for (std::size_t c = 0; c < groups.size(); ++c) {
    const auto share = static_cast<float>(model.weights[c] / joined.weights[groups[c]]);
    for (std::size_t j = 0; j < width; ++j) joined.means(groups[c], j) += share * model.means(c, j);
  }
  std::vector<double> difference(width);
  for (std::size_t c = 0; c < groups.size(); ++c) {
    std::ranges::transform(model.means.row(c), joined.means.row(groups[c]), difference.begin(),
                           std::minus());
    add_outer_product(joined.covariance, difference, model.weights[c]);
  }
  return joined;
}

Mixture mixture_of_labels(const Matrix<float>& points, std::span<const float> weights,
                          std::span<const Index> labels) {
  const Fitter fitter(points, weights, MergingOptions().ridge);
  return fitter.uncentered(fitter.from_labels(labels, count_labels(labels).size()));
}

}  // namespace parcella
