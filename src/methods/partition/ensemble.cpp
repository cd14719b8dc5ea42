#include "methods/partition/ensemble.hpp"

#include <array>
#include <cmath>
#include <mutex>

#include "parcella/cluster/cleanup.hpp"
#include "parcella/cluster/consensus.hpp"
#include "parcella/cluster/sketch.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/diffusion.hpp"

namespace parcella {
namespace {

/// How one member looks at smoothed factors.
struct Recipe {
  std::size_t factors;
  double entropy_weight;
  /// Whether it sees only each row's direction, which keeps a few strong patches from taking the
  /// components that large, mild domains need.
  bool is_directional;
};
constexpr std::array<Recipe, 6> kRecipes{{{8, 0.1, false},
                                          {12, 0.1, false},
                                          {12, 0.6, false},
                                          {16, 0.1, false},
                                          {16, 0.6, false},
                                          {16, 0.3, true}}};

constexpr std::array kScaleMultiples{0.5, 1.0, 2.0, 4.0};
constexpr double kLeastDomainShare = 0.001;
constexpr double kRidge = 0.02;
constexpr double kSlack = 0.02;

/// Multiples of the scale, as long as the tissue holds some dozens of independent patches.
std::vector<int> smoothing_ladder(const FactorField& field) {
  constexpr double kNodesPerRound = 120;
  std::vector<int> ladder;
  for (const double multiple : kScaleMultiples) {
    const double longest = static_cast<double>(field.graph.size()) / kNodesPerRound;
    ladder.push_back(static_cast<int>(std::min(multiple * field.scale, longest)));
  }
  return ladder;
}

/// The factors of one island, smoothed in one way.
struct View {
  std::size_t number;
  Island island;
  const Matrix<float>& smoothed;
};

/// Two kinds of factors, each smoothed over two graphs at every scale.
constexpr std::size_t kViews = 4 * kScaleMultiples.size();

const SpatialFactors& factors_of_view(const FactorField& field, std::size_t view) {
  return view < kViews / 2 ? field.unit : field.capped;
}

const Graph& graph_of_view(const FactorField& field, std::size_t view) {
  return view / kScaleMultiples.size() % 2 == 0 ? field.graph : field.layers;
}

/// Islands are visited in parallel. Only one view of each exists at a time, so memory does not
/// grow with the members.
void for_each_view(const FactorField& field, const Journal::Stage& stage,
                   const std::function<void(const View&)>& visit) {
  const auto ladder = smoothing_ladder(field);
  const auto islands = find_islands(field.graph);
  std::mutex progress_lock;
  std::size_t visited = 0;
  parallel_for(islands.size(), [&](std::size_t i) {
    const auto [begin, end] = islands[i];
    for (std::size_t first = 0; first < kViews; first += ladder.size()) {
      Diffusion diffusion(graph_of_view(field, first),
                          Matrix(factors_of_view(field, first).scores, begin, end), begin);
      for (std::size_t step = 0; step < ladder.size(); ++step) {
        visit({first + step, islands[i], diffusion.after(ladder[step])});
        const std::scoped_lock lock(progress_lock);
        visited += end - begin;
        stage.progress(static_cast<double>(visited) /
                       static_cast<double>(kViews * field.graph.size()));
      }
    }
  });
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

/// Rows of a view, ready for the members to label.
class PackedRows {
 public:
  PackedRows(FloatView rows, const SpatialFactors& factors)
      : plain_(rows.transposed()),
        directional_(directions(Matrix<float>(rows), factors).view().transposed()) {}

  std::vector<Index> labels(const Recipe& recipe, const Discriminant& member) const {
    return member.labels(recipe.is_directional ? directional_ : plain_);
  }

 private:
  PackedMatrix plain_;
  PackedMatrix directional_;
};

/// The members for one number of domains.
struct Committee {
  std::vector<Discriminant> members;
  std::vector<std::vector<Index>> sketch_labels;
};

std::vector<Mixture> fit_member(const Recipe& recipe, const SpatialFactors& factors,
                                const Matrix<float>& sketch_rows, const Sketch& sketch,
                                const std::vector<std::size_t>& counts, std::size_t draws,
                                Random random) {
  const Sketch drawn = draw(sketch, draws, random);
  Matrix<float> rows = take_rows(sketch_rows, drawn.rows);
  if (recipe.is_directional) rows = directions(std::move(rows), factors);
  const std::size_t width = std::min(recipe.factors, factors.autocorrelations.size());
  return fit_by_merging(Matrix<float>(rows.view().slice_cols(0, width)), drawn.weights, counts,
                        {.ridge = kRidge,
                         .slack = kSlack,
                         .entropy_weight = recipe.entropy_weight,
                         .seed = random()});
}

std::vector<Committee> fit_committees(const FactorField& field, const Sketch& sketch,
                                      const std::vector<std::size_t>& counts, std::size_t draws,
                                      Seed seed, Journal& journal) {
  std::vector views(kViews, Matrix<float>(sketch.rows.size(), kFactorColumns));
  for_each_view(field, journal.stage("smoothing"), [&](const View& view) {
    const auto [begin, end] = view.island;
    const auto first = std::ranges::lower_bound(sketch.rows, static_cast<Index>(begin));
    const auto last = std::ranges::lower_bound(sketch.rows, static_cast<Index>(end));
    for (auto row = first; row != last; ++row) {
      std::ranges::copy(view.smoothed.row(*row - begin),
                        views[view.number].row(row - sketch.rows.begin()).begin());
    }
  });
  const auto stage = journal.stage("mixtures");
  const std::size_t size = views.size() * kRecipes.size();
  std::vector<Committee> committees(
      counts.size(), {std::vector<Discriminant>(size), std::vector<std::vector<Index>>(size)});
  parallel_for(views.size(), [&](std::size_t v) {
    const SpatialFactors& factors = factors_of_view(field, v);
    const PackedRows packed(views[v], factors);
    parallel_for(kRecipes.size(), [&](std::size_t r) {
      const std::size_t m = v * kRecipes.size() + r;
      const auto models =
          fit_member(kRecipes[r], factors, views[v], sketch, counts, draws, Random(seed, 1 + m));
      for (std::size_t k = 0; k < counts.size(); ++k) {
        committees[k].members[m] = Discriminant(models[k]);
        committees[k].sketch_labels[m] = packed.labels(kRecipes[r], committees[k].members[m]);
      }
    });
  });
  return committees;
}

/// Each node joins the domain whose mean labels are nearest to its own.
std::vector<Index> nearest_domains(const Matrix<float>& support, std::span<const float> cohesion) {
  std::vector<Index> labels(support.rows());
  parallel_for(
      labels.size(),
      [&](std::size_t node) {
        const auto closeness = [&](Index domain) {
          return 2 * support(node, domain) - cohesion[domain];
        };
        for (Index domain = 1; domain < static_cast<Index>(cohesion.size()); ++domain) {
          if (closeness(domain) > closeness(labels[node])) labels[node] = domain;
        }
      },
      kCellBlock);
  return labels;
}

/// A domain that won no node takes back its nodes in the sketch, so that the count stays exact.
void restore_lost_domains(std::vector<Index>& labels, const Sketch& sketch,
                          const Consensus& consensus) {
  while (true) {
    auto sizes = count_labels(labels);
    sizes.resize(consensus.cohesion.size());
    if (std::find(sizes.begin(), sizes.end(), 0) == sizes.end()) return;
    for (std::size_t i = 0; i < sketch.rows.size(); ++i) {
      if (sizes[consensus.labels[i]] == 0) labels[sketch.rows[i]] = consensus.labels[i];
    }
  }
}

}  // namespace

std::vector<Labelling> label_by_ensemble(const FactorField& field,
                                         const std::vector<std::size_t>& counts,
                                         std::size_t sketch_size, Seed seed, Journal& journal) {
  Random random(seed);
  const Sketch sketch =
      draw(whole_sketch(diffuse(field.graph, field.unit.scores, field.scale)), sketch_size, random);
  const auto own_factors = take_rows(field.unit.scores, sketch.rows);
  journal.record("sketch_size", sketch.rows.size());

  // Each member draws its own rows from the sketch, so together they see all of it.
  const std::size_t most = *std::max_element(counts.begin(), counts.end());
  const std::size_t draws = std::max({std::size_t{2048}, 64 * most, sketch_size / 16});
  const auto committees = fit_committees(field, sketch, counts, draws, seed, journal);
  const auto stage = journal.stage("consensus");
  const auto least_size = static_cast<double>(crumb_size(field.graph.size(), kLeastDomainShare));
  std::vector<Consensus> agreed;
  std::vector<Labelling> labellings;
  for (std::size_t k = 0; k < counts.size(); ++k) {
    agreed.push_back(
        find_consensus(committees[k].sketch_labels, sketch.weights, counts[k], least_size, seed));
    labellings.push_back(
        {.support = Matrix<float>(field.graph.size(), counts[k]),
         .profile = mixture_of_labels(own_factors, sketch.weights, agreed[k].labels)});
  }
  for_each_view(field, stage, [&](const View& view) {
    const std::size_t first = view.island.begin;
    parallel_blocks(view.smoothed.rows(), 256, [&](std::size_t begin, std::size_t end) {
      const PackedRows packed(view.smoothed.view().slice_rows(begin, end),
                              factors_of_view(field, view.number));
      for (std::size_t k = 0; k < counts.size(); ++k) {
        for (std::size_t r = 0; r < kRecipes.size(); ++r) {
          const std::size_t m = view.number * kRecipes.size() + r;
          add_votes(agreed[k].votes[m], packed.labels(kRecipes[r], committees[k].members[m]),
                    labellings[k].support.view().slice_rows(first + begin, first + end));
        }
      }
    });
  });
  for (std::size_t k = 0; k < counts.size(); ++k) {
    labellings[k].labels = nearest_domains(labellings[k].support, agreed[k].cohesion);
    restore_lost_domains(labellings[k].labels, sketch, agreed[k]);
  }
  return labellings;
}

}  // namespace parcella
