#include "methods/partition/ensemble.hpp"

#include <array>
#include <cmath>
#include <mutex>

#include "methods/partition/tuning.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/features/diffusion.hpp"

namespace parcella {
namespace {

constexpr std::size_t kScales = std::tuple_size_v<decltype(PartitionTuning::scale_multiples)>;

/// The factors of one island, smoothed in one way.
struct View {
  std::size_t number;
  Island island;
  const Matrix<float>& smoothed;
};

/// A full field has two kinds of factors, each smoothed over two graphs at every scale.
std::size_t count_views(const FactorField& field) {
  return field.capped.scores.empty() ? kScales : 4 * kScales;
}

const SpatialFactors& factors_of_view(const FactorField& field, std::size_t view) {
  return view < 2 * kScales ? field.unit : field.capped;
}

const Graph& graph_of_view(const FactorField& field, std::size_t view) {
  return view / kScales % 2 == 0 ? field.graph : field.layers;
}

/// Islands are visited in parallel. Only one view of each exists at a time, so memory does not
/// grow with the members.
void for_each_view(const FactorField& field, const Journal::Stage& stage,
                   const std::function<void(const View&)>& visit) {
  const auto islands = find_islands(field.graph);
  const std::size_t views = count_views(field);
  std::mutex progress_lock;
  std::size_t visited = 0;
  parallel_for(islands.size(), [&](std::size_t i) {
    const auto [begin, end] = islands[i];
    for (std::size_t first = 0; first < views; first += kScales) {
      Diffusion diffusion(graph_of_view(field, first),
                          Matrix(factors_of_view(field, first).scores, begin, end), begin);
      for (std::size_t step = 0; step < kScales; ++step) {
        const int rounds = smoothing_rounds(field, kTuning.scale_multiples[step]);
        visit({first + step, islands[i], diffusion.after(rounds)});
        const std::scoped_lock lock(progress_lock);
        visited += end - begin;
        stage.progress(static_cast<double>(visited) /
                       static_cast<double>(views * field.graph.size()));
      }
    }
  });
}

/// Every second fit of a view sees only each row's direction, which keeps a few strong patches from
/// taking the components that large, mild domains need.
bool is_directional(std::size_t fit, std::size_t views) {
  return fit / views % 2 == 1;
}

Matrix<float> directions(Matrix<float> rows, const SpatialFactors& factors) {
  const auto weights = factors.signal_weights();
  const std::array<float, kFactorColumns> origin{};
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    // A copy of fixed size, which the compiler keeps in vectors.
    std::array<float, kFactorColumns> row;
    for (std::size_t j = 0; j < kFactorColumns; ++j) row[j] = rows(i, j) * weights[j];
    const float scale = 1 / std::sqrt(squared_distance(row, origin) + 1e-20F);
    for (std::size_t j = 0; j < kFactorColumns; ++j) rows(i, j) = row[j] * scale;
  }
  return rows;
}

/// What a fit sees of its view's rows.
Matrix<float> rows_for_fit(FloatView rows, const SpatialFactors& factors, bool is_directional) {
  const std::size_t width = factors.autocorrelations.size();
  if (!is_directional) {
    return Matrix<float>(rows.slice_cols(0, std::min(width, kTuning.plain_factors)));
  }
  return Matrix<float>(directions(Matrix<float>(rows), factors).view().slice_cols(0, width));
}

/// The same as columns, ready to be labelled.
PackedMatrix pack_for_fit(FloatView rows, const SpatialFactors& factors, bool is_directional) {
  if (!is_directional) return PackedMatrix(rows.slice_cols(0, kTuning.plain_factors).transposed());
  return PackedMatrix(directions(Matrix<float>(rows), factors).view().transposed());
}

}  // namespace

int smoothing_rounds(const FactorField& field, double multiple) {
  const double longest = static_cast<double>(field.graph.size()) / kTuning.nodes_per_round;
  return static_cast<int>(std::min(multiple * field.scale, longest));
}

Ensemble::Ensemble(const FactorField& field, Sketch sketch, Journal& journal)
    : field_(field),
      sketch_(std::move(sketch)),
      views_(count_views(field), Matrix<float>(sketch_.rows.size(), kFactorColumns)),
      fits_(std::max(2 * views_.size(), kTuning.least_fits)) {
  const auto& rows = sketch_.rows;
  for_each_view(field, journal.stage("smoothing"), [&](const View& view) {
    const auto [begin, end] = view.island;
    const auto last = std::ranges::lower_bound(rows, static_cast<Index>(end));
    for (auto row = std::ranges::lower_bound(rows, static_cast<Index>(begin)); row != last; ++row) {
      std::ranges::copy(view.smoothed.row(*row - begin),
                        views_[view.number].row(row - rows.begin()).begin());
    }
  });
}

void Ensemble::fit(std::size_t components, Seed seed, Journal& journal) {
  const auto stage = journal.stage("mixtures");
  ladder_.clear();
  for (const std::size_t rung : kTuning.ladder) {
    ladder_.push_back(rung);
    if (rung >= components) break;
  }
  models_.assign(ladder_.size() * fits_, {});
  labels_.assign(models_.size(), {});
  // Each fit draws its own rows from the sketch, so together they see all of it.
  const std::size_t draws =
      std::max({kTuning.least_draws, kTuning.draws_per_component * ladder_.back(),
                sketch_.rows.size() / 16});
  parallel_for(fits_, [&](std::size_t fit) {
    const Matrix<float>& view = views_[fit % views_.size()];
    const SpatialFactors& factors = factors_of_view(field_, fit % views_.size());
    const bool directional = is_directional(fit, views_.size());
    Random random(seed, 1 + fit);
    const Sketch drawn = draw(sketch_, draws, random);
    const auto mixtures = fit_by_merging(
        rows_for_fit(take_rows(view, drawn.rows), factors, directional), drawn.weights, ladder_,
        {.ridge = kTuning.ridge,
         .slack = kTuning.slack,
         .entropy_weight = kTuning.entropy_weight,
         .seed = random()});
    for (std::size_t rung = 0; rung < ladder_.size(); ++rung) {
      models_[rung * fits_ + fit] = Discriminant(mixtures[rung]);
      labels_[rung * fits_ + fit].resize(view.rows());
    }
    parallel_blocks(view.rows(), 512, [&](std::size_t begin, std::size_t end) {
      const auto columns = pack_for_fit(view.view().slice_rows(begin, end), factors, directional);
      for (std::size_t m = fit; m < models_.size(); m += fits_) {
        std::ranges::copy(models_[m].labels(columns), &labels_[m][begin]);
      }
    });
  });
}

Matrix<float> Ensemble::shares(std::size_t member, std::span<const Index> groups) const {
  return label_shares(labels_[member], models_[member].components(), groups, sketch_.weights);
}

Matrix<float> Ensemble::tally(std::span<const Matrix<float>> votes, std::size_t groups,
                              Journal& journal) const {
  Matrix<float> sums(field_.graph.size(), groups);
  for_each_view(field_, journal.stage("consensus"), [&](const View& view) {
    const std::size_t first = view.island.begin;
    parallel_blocks(view.smoothed.rows(), 256, [&](std::size_t begin, std::size_t end) {
      for (std::size_t fit = view.number; fit < fits_; fit += views_.size()) {
        const auto columns =
            pack_for_fit(view.smoothed.view().slice_rows(begin, end),
                         factors_of_view(field_, view.number), is_directional(fit, views_.size()));
        for (std::size_t m = fit; m < models_.size(); m += fits_) {
          if (votes[m].empty()) continue;
          add_votes(votes[m], models_[m].labels(columns),
                    sums.view().slice_rows(first + begin, first + end));
        }
      }
    });
  });
  return sums;
}

}  // namespace parcella
