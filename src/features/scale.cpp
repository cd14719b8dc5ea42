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

/// Diffusions that each hide one fold. The folds ignore the seed, so that the scale does too.
class HidingDiffusion {
 public:
  HidingDiffusion(const SpatialFactors& factors, const Graph& graph)
      : width_(std::min(factors.autocorrelations.size(), kMask)),
        hidden_(std::min(kFolds, 1 + kEnoughHidden * kFolds / graph.size())) {
    Random random(kDefaultSeed);
    for (std::size_t node = 0; node < graph.size(); ++node) {
      const std::size_t fold = random.below(kFolds);
      if (fold < hidden_.size()) hidden_[fold].push_back(static_cast<Index>(node));
    }
    std::vector<Index> all;
    for (const auto& nodes : hidden_) {
      Matrix<float> visible = factors.scores;
      for (std::size_t node = 0; node < graph.size(); ++node) visible(node, kMask) = 1;
      for (const Index node : nodes) std::fill_n(visible.row(node).begin(), kFactorColumns, 0.0F);
      diffusions_.emplace_back(graph, std::move(visible));
      all.insert(all.end(), nodes.begin(), nodes.end());
    }
    own_ = Matrix<float>(take_rows(factors.scores, all).view().slice_cols(0, width_));
  }

  const Matrix<float>& own() const { return own_; }

  Matrix<float> predicted(int rounds) {
    parallel_for(diffusions_.size(), [&](std::size_t fold) { diffusions_[fold].after(rounds); });
    Matrix<float> predictions(own_.rows(), width_);
    float* out = predictions.data();
    for (std::size_t fold = 0; fold < hidden_.size(); ++fold) {
      const auto& smoothed = diffusions_[fold].after(rounds);
      for (const Index node : hidden_[fold]) {
        const float scale = 1 / std::max(smoothed(node, kMask), 1e-20F);
        for (std::size_t j = 0; j < width_; ++j) *out++ = scale * smoothed(node, j);
      }
    }
    return predictions;
  }

 private:
  std::size_t width_;
  std::vector<std::vector<Index>> hidden_;
  std::vector<Diffusion> diffusions_;
  Matrix<float> own_;
};

}  // namespace

int choose_scale(const SpatialFactors& factors, const Graph& graph) {
  HidingDiffusion diffusion(factors, graph);
  const auto weights = factors.signal_weights();
  double least = INFINITY;
  int best = 1;
  for (const int rounds : {1, 2, 3, 4, 6, 8, 12, 16, 24, kLongestScale}) {
    const auto predicted = diffusion.predicted(rounds);
    double error = 0;
    for (std::size_t i = 0; i < predicted.rows(); ++i) {
      for (std::size_t j = 0; j < predicted.cols(); ++j) {
        const float miss = weights[j] * (predicted(i, j) - diffusion.own()(i, j));
        error += miss * miss;
      }
    }
    if (error >= least) break;
    least = error;
    best = rounds;
  }
  return best;
}

HiddenCells predict_hidden(const SpatialFactors& factors, const Graph& graph, int rounds) {
  HidingDiffusion diffusion(factors, graph);
  return {diffusion.own(), diffusion.predicted(rounds)};
}

}  // namespace parcella
