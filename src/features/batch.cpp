#include "parcella/features/batch.hpp"

#include <cmath>
#include <numeric>

#include "parcella/cluster/kmeans.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/core/table.hpp"
#include "parcella/graph/neighbors.hpp"

namespace parcella {
namespace {

constexpr std::size_t kStates = 24;
/// What a squared shift costs beside a squared residual. It only decides between near ties.
constexpr double kShiftCost = 0.05;

struct Alignment {
  Matrix<float> shifts;
  std::vector<double> costs;  ///< Per batch.
};

/// Matches each row to its nearest state, and moves each batch by its mean residual, in turn.
Alignment align(const Matrix<float>& points, std::span<const Index> batches,
                const Matrix<float>& states, Matrix<float> shifts, int rounds) {
  std::vector<double> costs(shifts.rows());
  const auto sizes = count_labels(batches);
  for (int round = 0; round < rounds; ++round) {
    Matrix<float> moved = points;
    subtract_rows(moved, batches, shifts);
    const Neighbors nearest = nearest_rows(moved, states, 1);
    moved = points;
    subtract_rows(moved, nearest.indices.flat(), states);
    shifts = group_means(moved, batches, shifts.rows());
    std::fill(costs.begin(), costs.end(), 0);
    for (std::size_t i = 0; i < points.rows(); ++i) {
      costs[batches[i]] +=
          std::pow(nearest.distances(i, 0), 2) / static_cast<double>(sizes[batches[i]]);
    }
  }
  for (std::size_t batch = 0; batch < shifts.rows(); ++batch) {
    for (const float shift : shifts.row(batch)) costs[batch] += kShiftCost * shift * shift;
  }
  return {std::move(shifts), std::move(costs)};
}

void center_columns(Matrix<float>& matrix) {
  const auto means = column_means(matrix);
  for (std::size_t i = 0; i < matrix.rows(); ++i) {
    for (std::size_t j = 0; j < means.size(); ++j) matrix(i, j) -= static_cast<float>(means[j]);
  }
}

Matrix<float> find_states(const Matrix<float>& points, Seed seed) {
  return kmeans(points, std::min(kStates, 1 + points.rows() / 50),
                {.starts = 1, .max_iterations = 8, .sample_size = 4000, .seed = seed})
      .centers;
}

/// For each batch, the better of two alignments: from `shifts`, and from no shift.
Alignment align_twice(const Matrix<float>& points, std::span<const Index> batches,
                      const Matrix<float>& states, const Matrix<float>& shifts) {
  Alignment best = align(points, batches, states, shifts, 4);
  const Alignment afresh = align(points, batches, states, {shifts.rows(), shifts.cols()}, 4);
  for (std::size_t batch = 0; batch < shifts.rows(); ++batch) {
    if (afresh.costs[batch] >= best.costs[batch]) continue;
    best.costs[batch] = afresh.costs[batch];
    std::copy_n(afresh.shifts.row(batch).begin(), points.cols(), best.shifts.row(batch).begin());
  }
  return best;
}

/// Finds the states of all batches and their shifts in turn.
Alignment settle(const Matrix<float>& points, std::span<const Index> batches, Matrix<float> shifts,
                 Seed seed) {
  Alignment alignment{std::move(shifts), {}};
  for (int round = 0; round < 3; ++round) {
    center_columns(alignment.shifts);
    Matrix<float> aligned = points;
    subtract_rows(aligned, batches, alignment.shifts);
    alignment = align_twice(points, batches, find_states(aligned, seed), alignment.shifts);
  }
  center_columns(alignment.shifts);
  return alignment;
}

/// Per batch and feature, the line by which a state's value gives the batch's own.
struct Contrasts {
  Matrix<float> means;        ///< Of the batch's rows.
  Matrix<float> state_means;  ///< Of the states that they match.
  Matrix<float> slopes;

  void undo(Matrix<float>& points, std::span<const Index> batches) const {
    parallel_for(
        points.rows(),
        [&](std::size_t i) {
          const Index batch = batches[i];
          for (std::size_t j = 0; j < points.cols(); ++j) {
            points(i, j) =
                (points(i, j) - means(batch, j)) / slopes(batch, j) + state_means(batch, j);
          }
        },
        kCellBlock);
  }
};

/// Regresses each batch's standardised rows on the states that they match.
Contrasts fit_contrasts(const Matrix<float>& points, std::span<const Index> batches,
                        std::size_t count, const Matrix<float>& matched) {
  // A batch that is small, or whose states hardly differ in a feature, keeps a slope near 1.
  constexpr double kPriorPerRow = 0.05;
  constexpr double kPriorRows = 20;
  // A stain that failed in one batch must not have its noise blown up.
  constexpr double kLeastSlope = 0.5;
  Contrasts fit{group_means(points, batches, count), group_means(matched, batches, count),
                Matrix<float>(count, points.cols())};
  const auto members = rows_by_code(batches, count);
  parallel_for(count, [&](std::size_t batch) {
    const double prior = kPriorRows + kPriorPerRow * static_cast<double>(members[batch].size());
    for (std::size_t j = 0; j < points.cols(); ++j) {
      double products = prior;
      double squares = prior;
      for (const Index i : members[batch]) {
        const double state = matched(i, j) - fit.state_means(batch, j);
        products += state * (points(i, j) - fit.means(batch, j));
        squares += state * state;
      }
      fit.slopes(batch, j) = static_cast<float>(std::max(kLeastSlope, products / squares));
    }
  });
  return fit;
}

}  // namespace

std::vector<Index> balanced_rows(std::span<const Index> batches, std::size_t count, Seed seed) {
  const std::size_t per_batch = std::max<std::size_t>(500, 8000 / count);
  std::vector<Index> rows;
  Random random(seed);
  for (const auto& members : rows_by_code(batches, count)) {
    for (const Index i : random.sample(members.size(), per_batch)) rows.push_back(members[i]);
  }
  std::sort(rows.begin(), rows.end());
  return rows;
}

Matrix<float> batch_shifts(const Matrix<float>& points, std::span<const Index> batches,
                           std::size_t count, Seed seed) {
  // Equal means are the best start for like samples, but they blend cores of different single
  // domains so that nothing can part them. So a second search starts from no shift.
  std::vector<Alignment> ends{{group_means(points, batches, count)}, {{count, points.cols()}}};
  parallel_for(ends.size(),
               [&](std::size_t i) { ends[i] = settle(points, batches, ends[i].shifts, seed); });
  const auto cost = [](const Alignment& end) {
    return std::accumulate(end.costs.begin(), end.costs.end(), 0.0);
  };
  return std::move(ends[cost(ends[1]) < cost(ends[0]) ? 1 : 0].shifts);
}

void remove_batch_shifts(Matrix<float>& points, std::span<const Index> batches, std::size_t count,
                         Seed seed) {
  const auto rows = balanced_rows(batches, count, seed);
  const auto batch_of_row = take(std::vector(batches.begin(), batches.end()), rows);
  subtract_rows(points, batches, batch_shifts(take_rows(points, rows), batch_of_row, count, seed));
}

void equalize_contrasts(Matrix<float>& points, std::span<const Index> batches, std::size_t count,
                        Seed seed) {
  constexpr int kRounds = 8;
  const auto rows = balanced_rows(batches, count, seed);
  const auto batch_of_row = take(std::vector(batches.begin(), batches.end()), rows);
  const Matrix<float> drawn = take_rows(points, rows);
  Contrasts contrasts;
  for (int round = 0; round < kRounds; ++round) {
    Matrix<float> aligned = drawn;
    if (round > 0) contrasts.undo(aligned, batch_of_row);
    const Matrix<float> states = find_states(aligned, seed);
    const Neighbors nearest = nearest_rows(aligned, states, 1);
    contrasts =
        fit_contrasts(drawn, batch_of_row, count, take_rows(states, nearest.indices.flat()));
  }
  contrasts.undo(points, batches);
}

}  // namespace parcella
