#pragma once

// The autoencoder as its formulas read, with cells × cells matrices in double precision.

#include <cmath>

#include "methods/sgae/model.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella::autoencoder::dense {

using Dense = Matrix<double>;

template <class Entry>
Dense tabulate(std::size_t rows, std::size_t cols, Entry&& entry) {
  Dense matrix(rows, cols);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < cols; ++j) matrix(i, j) = entry(i, j);
  }
  return matrix;
}

template <class Entry>
double sum(std::size_t rows, std::size_t cols, Entry&& entry) {
  double total = 0;
  const Dense entries = tabulate(rows, cols, entry);
  for (const double value : entries.flat()) total += value;
  return total;
}

inline Dense weights_of(const Graph& graph) {
  Dense matrix(graph.size(), graph.size());
  for (std::size_t i = 0; i < graph.size(); ++i) {
    graph.for_each_edge(i, [&](Index j, float weight) { matrix(i, j) = weight; });
  }
  return matrix;
}

inline Dense renumbered(const Dense& a, std::span<const Index> to) {
  const std::size_t n = a.rows();
  Dense matrix(n, n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) matrix(to[i], to[j]) = a(i, j);
  }
  return matrix;
}

inline Dense normalized(const Dense& a, const Normalization& normalization) {
  const std::size_t n = a.rows();
  const Dense degrees = tabulate(
      n, 1, [&](auto i, auto) { return 1 + sum(1, n, [&](auto, auto j) { return a(i, j); }); });
  const auto metropolis = [&](std::size_t i, std::size_t j) {
    return a(i, j) / std::max(degrees(i, 0), degrees(j, 0));
  };
  return tabulate(n, n, [&](auto i, auto j) {
    const double own = i == j ? 1 : 0;
    double entry = (a(i, j) + own) / std::sqrt(degrees(i, 0) * degrees(j, 0));
    if (normalization.keeps_means) {
      entry =
          i != j ? metropolis(i, j) : 1 - sum(1, n, [&](auto, auto k) { return metropolis(i, k); });
    }
    return (1 - normalization.mixing) * own + normalization.mixing * entry;
  });
}

inline Dense page_rank(const Dense& adjacency, double teleport, int rounds) {
  const std::size_t size = adjacency.rows();
  Dense y = tabulate(size, size, [](auto i, auto j) { return i == j; });
  for (int round = 0; round < rounds; ++round) {
    const Dense moved = product(adjacency, y);
    y = tabulate(size, size, [&](auto i, auto j) {
      return teleport * (i == j) + (1 - teleport) * moved(i, j);
    });
  }
  return y;
}

/// Only the last `convolutions` layers use the graph.
inline Dense convolve(const Dense& graph, Dense h, const std::vector<Dense>& layers,
                      std::size_t convolutions) {
  for (const Dense& layer : layers) {
    if (&layer >= layers.data() + layers.size() - convolutions) h = product(graph, h);
    const Dense y = product(h, layer.view().slice_rows(0, h.cols()));
    h = tabulate(y.rows(), y.cols(), [&](auto i, auto j) {
      const double value = y(i, j) + layer(layer.rows() - 1, j);
      return &layer == &layers.back() ? value : std::tanh(value);
    });
  }
  return h;
}

inline Dense row_cosines(MatrixView<const double> a, MatrixView<const double> b) {
  const Dense ab = product(a, b.transposed());
  const Dense aa = product(a, a.transposed());
  const Dense bb = product(b, b.transposed());
  return tabulate(a.rows, b.rows,
                  [&](auto i, auto j) { return ab(i, j) / std::sqrt(aa(i, i) * bb(j, j)); });
}

inline double redundancy(const Dense& s) {
  const auto n = static_cast<double>(s.rows());
  return sum(s.rows(), s.cols(), [&](auto i, auto j) {
    return i == j ? std::pow(s(i, j) - 1, 2) / n : std::pow(s(i, j), 2) / (n * (n - 1));
  });
}

inline Dense rows_to_shares(const Dense& a) {
  return tabulate(a.rows(), a.cols(), [&](auto i, auto j) {
    return a(i, j) / sum(1, a.cols(), [&](auto, auto k) { return a(i, k); });
  });
}

inline Dense without_least_alike(const Dense& a, const Dense& z, double share) {
  const Dense cosines = row_cosines(z, z);
  std::vector<float> of_edges;
  for (std::size_t i = 0; i < a.rows(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (a(i, j) > 0) of_edges.push_back(static_cast<float>(cosines(i, j)));
    }
  }
  std::ranges::sort(of_edges);
  const float floor = of_edges[static_cast<std::size_t>(share * of_edges.size())];
  return tabulate(a.rows(), a.cols(), [&](auto i, auto j) {
    return static_cast<float>(cosines(i, j)) < floor ? 0 : a(i, j);
  });
}

struct Problem {
  Recipe recipe;
  Mask mask;
  Dense features, pruned_input, diffused_input, edges, random_pairs;
  std::vector<Dense> encoder, decoder;
  Dense centers;
  // These count as constants, so the first evaluation fixes them.
  Dense adjacency, diffusion, pruned, target;

  Loss loss() {
    const ViewSettings& views = recipe.views;
    if (adjacency.empty()) {
      adjacency = normalized(edges, views.normalization);
      diffusion = page_rank(adjacency, views.teleport, views.diffusion_rounds);
    }
    const std::size_t convolutions = views.convolves_hidden ? encoder.size() : 1;
    const Dense z2 = convolve(diffusion, diffused_input, encoder, convolutions);
    if (pruned.empty()) {
      const Dense kept = without_least_alike(edges, z2, views.edge_removal);
      pruned = page_rank(normalized(kept, views.normalization), 0, views.pruned_rounds);
    }
    const Dense z1 = convolve(pruned, pruned_input, encoder, convolutions);
    const std::size_t n = z1.rows();
    const Dense z =
        tabulate(n, z1.cols(), [&](auto i, auto j) { return (z1(i, j) + z2(i, j)) / 2; });

    Loss loss;
    const Dense rebuilt =
        convolve(adjacency, z, decoder, recipe.mirrors_encoder ? decoder.size() : 0);
    loss.reconstruction = sum(n, features.cols(), [&](auto i, auto j) {
      const double weight = mask.share == 0 ? 1 : mask.hides(i) / mask.share;
      return weight * std::pow(rebuilt(i, j) - features(i, j), 2) / features.flat().size();
    });
    const Dense logits = product(z, z.view().transposed());
    const double pairs =
        sum(n, n, [&](auto i, auto j) { return edges(i, j) + random_pairs(i, j); });
    loss.adjacency = sum(n, n, [&](auto i, auto j) {
      const double p = 1 / (1 + std::exp(-logits(i, j)));
      return -(edges(i, j) * std::log(p) + random_pairs(i, j) * std::log(1 - p)) / pairs;
    });
    loss.cell_redundancy = redundancy(row_cosines(z1, z2));
    loss.feature_redundancy =
        redundancy(row_cosines(z1.view().transposed(), z2.view().transposed()));
    loss.guidance = divergence(z);
    loss.total = recipe.reconstruction_weight * loss.reconstruction +
                 recipe.adjacency_weight * loss.adjacency +
                 recipe.cell_redundancy_weight * loss.cell_redundancy +
                 recipe.feature_redundancy_weight * loss.feature_redundancy +
                 recipe.guidance_weight * loss.guidance;
    return loss;
  }

  double divergence(const Dense& z) {
    const Dense q = rows_to_shares(tabulate(z.rows(), centers.rows(), [&](auto i, auto j) {
      return 1 / (1 + sum(1, z.cols(),
                          [&](auto, auto k) { return std::pow(z(i, k) - centers(j, k), 2); }));
    }));
    if (target.empty()) {
      target = rows_to_shares(tabulate(q.rows(), q.cols(), [&](auto i, auto j) {
        return q(i, j) * q(i, j) / sum(q.rows(), 1, [&](auto k, auto) { return q(k, j); });
      }));
    }
    return sum(q.rows(), q.cols(), [&](auto i, auto j) {
      return target(i, j) * std::log(target(i, j) / q(i, j)) / q.rows();
    });
  }
};

}  // namespace parcella::autoencoder::dense
