#include "parcella/features/scale.hpp"

#include <cmath>

#include "parcella/core/parallel.hpp"
#include "parcella/core/random.hpp"
#include "parcella/features/diffusion.hpp"

namespace parcella {
namespace {

constexpr std::size_t kFolds = 8;
constexpr std::size_t kEnoughHidden = 20'000;
/// The last column diffuses a 1 for each visible cell, by which the others are then divided.
constexpr std::size_t kMask = kFactorColumns - 1;

/// The nodes of one island that are hidden together.
struct Trial {
  Island island;
  std::vector<Index> hidden;
};

/// Fold after fold. The folds ignore the seed, so that the scale does too.
std::vector<Trial> plan_trials(const Graph& graph) {
  const std::size_t folds = std::min(kFolds, 1 + kEnoughHidden * kFolds / graph.size());
  const auto islands = find_islands(graph);
  std::vector<Trial> trials(folds * islands.size());
  Random random(kDefaultSeed);
  for (std::size_t i = 0; i < islands.size(); ++i) {
    const auto trial = [&](std::size_t fold) -> Trial& {
      return trials[fold * islands.size() + i];
    };
    for (std::size_t fold = 0; fold < folds; ++fold) trial(fold).island = islands[i];
    for (std::size_t node = islands[i].begin; node < islands[i].end; ++node) {
      const std::size_t fold = random.below(kFolds);
      if (fold < folds) trial(fold).hidden.push_back(static_cast<Index>(node));
    }
  }
  return trials;
}

std::size_t predicted_width(const SpatialFactors& factors) {
  return std::min(factors.autocorrelations.size(), kMask);
}

class Predictor {
 public:
  Predictor(const SpatialFactors& factors, const Graph& graph, const Trial& trial)
      : trial_(trial),
        diffusion_(graph, visible_scores(factors), trial.island.begin),
        predictions_(trial.hidden.size(), predicted_width(factors)) {}

  /// A row per hidden node. The rounds must not be fewer than in the last call.
  const Matrix<float>& after(int rounds) {
    const Matrix<float>& smoothed = diffusion_.after(rounds);
    for (std::size_t i = 0; i < predictions_.rows(); ++i) {
      const auto row = smoothed.row(trial_.hidden[i] - trial_.island.begin);
      const float scale = 1 / std::max(row[kMask], 1e-20F);
      for (std::size_t j = 0; j < predictions_.cols(); ++j) predictions_(i, j) = scale * row[j];
    }
    return predictions_;
  }

 private:
  Matrix<float> visible_scores(const SpatialFactors& factors) const {
    const auto [begin, end] = trial_.island;
    Matrix<float> visible(factors.scores, begin, end);
    for (std::size_t i = 0; i < visible.rows(); ++i) visible(i, kMask) = 1;
    for (const Index node : trial_.hidden) std::ranges::fill(visible.row(node - begin), 0.0F);
    return visible;
  }

  const Trial& trial_;
  Diffusion diffusion_;
  Matrix<float> predictions_;
};

/// One for each of the rising `scales`.
std::vector<double> prediction_errors(const SpatialFactors& factors, const Graph& graph,
                                      const std::vector<Trial>& trials,
                                      const std::vector<int>& scales) {
  const auto weights = factors.signal_weights();
  const auto add_errors = [&](std::size_t begin, std::size_t end, double* errors) {
    for (const Trial& trial : std::span(trials).subspan(begin, end - begin)) {
      Predictor predictor(factors, graph, trial);
      for (std::size_t s = 0; s < scales.size(); ++s) {
        const Matrix<float>& predicted = predictor.after(scales[s]);
        double error = 0;
        for (std::size_t i = 0; i < predicted.rows(); ++i) {
          for (std::size_t j = 0; j < predicted.cols(); ++j) {
            const float miss = weights[j] * (predicted(i, j) - factors.scores(trial.hidden[i], j));
            error += miss * miss;
          }
        }
        errors[s] += error;
      }
    }
  };
  return parallel_sum(trials.size(), scales.size(), add_errors, 1);
}

}  // namespace

int choose_scale(const SpatialFactors& factors, const Graph& graph) {
  // Each group starts afresh, which costs less than keeping all islands' values between scales.
  const std::vector<std::vector<int>> groups{{1, 2, 3, 4}, {6, 8, 12}, {16, 24, kLongestScale}};
  const auto trials = plan_trials(graph);
  double least = INFINITY;
  int best = 1;
  for (const auto& scales : groups) {
    const auto errors = prediction_errors(factors, graph, trials, scales);
    for (std::size_t s = 0; s < scales.size(); ++s) {
      if (errors[s] >= least) return best;
      least = errors[s];
      best = scales[s];
    }
  }
  return best;
}

}  // namespace parcella
