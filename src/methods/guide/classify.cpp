#include "methods/guide/classify.hpp"

#include <cmath>

#include "methods/guide/kernels.hpp"
#include "parcella/cluster/mixture.hpp"
#include "parcella/cluster/softmax.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

using Term = KernelRegression::Term;

// Scores are labels × nodes here, as `softmax_columns` takes them.

void softmax(Matrix<float>& scores) {
  softmax_columns(scores, std::vector<float>(scores.cols(), 1));
}

template <class T>
Matrix<T> times(double factor, Matrix<T> matrix) {
  for (T& value : matrix.flat()) value *= static_cast<T>(factor);
  return matrix;
}

/// The anchors that the others contradict, by the closed form of leave-one-out regression. None if
/// many are, since corrections are placed where the model is wrong, and slips then cannot be told.
std::vector<Index> find_slips(const KernelRegression& regression, std::span<const Index> labels,
                              const Matrix<double>& targets) {
  Matrix<double> gram = regression.gram(kGuideTuning.alike);
  const Matrix<double> mixed = regression.gram(kGuideTuning.mixed);
  for (std::size_t i = 0; i < gram.flat().size(); ++i) {
    gram.data()[i] = (gram.data()[i] + mixed.data()[i]) / 2;
  }
  const auto inverse = solve(gram, one_hot(first_indices(labels.size()), labels.size()));
  const auto coefficients = product(inverse, targets);
  const auto counts = count_labels(labels);
  std::vector<Index> slips;
  double agreeing = 0;
  std::vector<double> scores(targets.cols());
  for (Index i = 0; i < std::ssize(labels); ++i) {
    for (std::size_t j = 0; j < scores.size(); ++j) {
      scores[j] = targets(i, j) - coefficients(i, j) / inverse(i, i);
    }
    const double margin = std::ranges::max(scores) - scores[labels[i]];
    agreeing += margin > 0 ? 0 : 1;
    if (margin > kGuideTuning.slip_margin && counts[labels[i]] > 2) slips.push_back(i);
  }
  return agreeing >= kGuideTuning.least_agreement * static_cast<double>(labels.size())
             ? slips
             : std::vector<Index>();
}

/// Each label's mean anchor, as a mixture of spheres. A slip counts next to nothing.
Mixture mixture_of_anchors(const GuideSpace& space, const Anchors& anchors,
                           std::span<const Index> slips) {
  std::vector<float> weights(anchors.nodes.size(), 1);
  for (const Index slip : slips) weights[slip] = 1e-3F;
  Mixture model =
      mixture_of_labels(take_rows(space.factors, anchors.nodes), weights, anchors.labels);
  const std::size_t width = space.factors.cols();
  model.covariance =
      times(1 / kGuideTuning.nearest_sharpness, one_hot(first_indices(width), width));
  return model;
}

/// Expectation-maximisation on the sketch, with a prior for each node. The discriminant's scores
/// leave the shares out.
class GuidedMixture {
 public:
  /// `prior` has a column for each row of `points`: the sketch's nodes, and then the anchors.
  GuidedMixture(const GuideSpace& space, const Matrix<float>& points, const Matrix<float>& prior,
                const Mixture& of_anchors)
      : weights_(space.sketch_weights),
        points_(points.view().slice_rows(0, weights_.size())),
        of_anchors_(of_anchors),
        posteriors_(prior) {
    Matrix<float> weighted(points_);
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      for (float& value : weighted.row(i)) value *= weights_[i];
    }
    moments_ = cross_product(weighted, points_);
    const PackedMatrix columns(points.view().transposed());
    softmax(posteriors_);
    for (int round = 0; round < kGuideTuning.mixture_rounds; ++round) {
      maximize();
      posteriors_ = times(kGuideTuning.mixture_power, discriminant_.scores(columns));
      for (std::size_t label = 0; label < prior.rows(); ++label) {
        for (std::size_t i = 0; i < prior.cols(); ++i) {
          posteriors_(label, i) += prior(label, i) + log_shares_[label];
        }
      }
      softmax(posteriors_);
    }
  }

  const Discriminant& discriminant() const { return discriminant_; }
  std::span<const float> log_shares() const { return log_shares_; }
  float posterior_of_anchor(std::size_t anchor, std::size_t label) const {
    return posteriors_(label, weights_.size() + anchor);
  }

 private:
  void maximize() {
    const std::size_t count = posteriors_.rows();
    const std::size_t width = points_.cols;
    Matrix<float> shares(posteriors_.view().slice_cols(0, weights_.size()).transposed());
    std::vector<double> totals(count, 1e-12);
    for (std::size_t i = 0; i < shares.rows(); ++i) {
      for (std::size_t label = 0; label < count; ++label)
        totals[label] += shares(i, label) *= weights_[i];
    }
    const Matrix<double> sums = cross_product(shares, points_);
    Mixture model{Matrix<float>(count, width), moments_, std::vector<double>(count, 1)};
    log_shares_.clear();
    for (std::size_t label = 0; label < count; ++label) {
      const double pull = kGuideTuning.marks_weight * of_anchors_.weights[label];
      for (std::size_t i = 0; i < width; ++i) {
        model.means(label, i) = static_cast<float>(
            (sums(label, i) + pull * of_anchors_.means(label, i)) / (totals[label] + pull));
        for (std::size_t j = 0; j < width; ++j) {
          model.covariance(i, j) -= sums(label, i) * sums(label, j) / totals[label];
        }
      }
      // The floor keeps a domain that is too rare for the sketch.
      log_shares_.push_back(static_cast<float>(std::log(totals[label] + 1e-3)));
    }
    add_ridge(model.covariance, kGuideTuning.mixture_ridge);
    for (std::size_t i = 0; i < width; ++i) model.covariance(i, i) += 1e-6;
    discriminant_ = Discriminant(model);
  }

  std::span<const float> weights_;
  FloatView points_;
  const Mixture& of_anchors_;
  Matrix<double> moments_;
  Matrix<float> posteriors_;
  Discriminant discriminant_;
  std::vector<float> log_shares_;
};

/// `scores` has the kernels' part of the log-odds, nodes × labels.
Classified decide(const GuideSpace& space, const Matrix<float>& scores,
                  const GuidedMixture& mixture, const Discriminant& nearest) {
  Classified found{std::vector<Index>(space.size()), std::vector<float>(space.size())};
  parallel_blocks(space.size(), 256, [&](std::size_t begin, std::size_t end) {
    const PackedMatrix columns(space.factors.view().slice_rows(begin, end).transposed());
    Matrix<float> odds = times(kGuideTuning.mixture_power, mixture.discriminant().scores(columns));
    Matrix<float> nearness = nearest.scores(columns);
    softmax(odds);
    softmax(nearness);
    for (std::size_t label = 0; label < odds.rows(); ++label) {
      const float bias = kGuideTuning.share_slope * mixture.log_shares()[label];
      for (std::size_t i = 0; i < odds.cols(); ++i) {
        odds(label, i) =
            scores(begin + i, label) + bias + kGuideTuning.nearest_slope * nearness(label, i) +
            kGuideTuning.mixture_slope * std::log(odds(label, i) + kGuideTuning.mixture_floor);
      }
    }
    softmax(odds);
    const auto labels = top_rows(odds);
    for (std::size_t i = 0; i < labels.size(); ++i) {
      found.labels[begin + i] = labels[i];
      found.confidence[begin + i] = odds(labels[i], i);
    }
  });
  return found;
}

}  // namespace

Classified classify(const GuideSpace& space, std::vector<std::vector<Index>> marked_by_label) {
  const std::size_t count = marked_by_label.size();
  const Anchors anchors =
      choose_anchors(space, std::move(marked_by_label),
                     std::max(kGuideTuning.least_anchors, kGuideTuning.most_anchors / count));
  const KernelRegression regression(space, anchors.nodes);
  Matrix<double> targets = one_hot(anchors.labels, count);
  for (double& target : targets.flat()) target -= 1 / static_cast<double>(count);
  const auto slips = find_slips(regression, anchors.labels, targets);

  const MarkKernel local = local_kernel(space);
  const Matrix<double> mixed_gram = regression.gram(kGuideTuning.mixed, slips);
  std::array<Term, 3> terms{
      {{kGuideTuning.alike, solve(regression.gram(kGuideTuning.alike, slips), targets)},
       {kGuideTuning.mixed, solve(mixed_gram, targets)},
       {local, solve(regression.gram(local), targets)}}};
  for (std::size_t i = 0; i < terms.size(); ++i) {
    terms[i].coefficients = times(kGuideTuning.kernel_shares[i], std::move(terms[i].coefficients));
  }

  std::vector<Index> fitted = space.sketch_nodes;
  fitted.append_range(anchors.nodes);
  const Matrix<float> points = take_rows(space.factors, fitted);
  const Matrix<float> prior(regression.predict(fitted, terms).view().transposed());
  Mixture of_anchors = mixture_of_anchors(space, anchors, slips);
  const GuidedMixture mixture(space, points, times(kGuideTuning.prior_slope, prior), of_anchors);

  Matrix<double> errors = one_hot(anchors.labels, count);
  for (std::size_t i = 0; i < errors.rows(); ++i) {
    for (std::size_t j = 0; j < count; ++j) errors(i, j) -= mixture.posterior_of_anchor(i, j);
  }
  for (Term& term : terms) term.coefficients = times(kGuideTuning.kernel_slope, term.coefficients);
  const auto corrections = times(kGuideTuning.residual_slope, solve(mixed_gram, errors));
  std::ranges::transform(terms[1].coefficients.flat(), corrections.flat(),
                         terms[1].coefficients.data(), std::plus());
  std::ranges::fill(of_anchors.weights, 1);
  return decide(space, regression.predict(first_indices(space.size()), terms), mixture,
                Discriminant(of_anchors));
}

}  // namespace parcella
