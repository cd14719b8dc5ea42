#include "parcella/graph/neighbors.hpp"

#include <cmath>

#include "graph/nearest_scan.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/core/table.hpp"

namespace parcella {
namespace {

constexpr std::size_t kLargestExact = 12'000;
constexpr double kRecall = 0.97;

Neighbors empty_neighbors(std::size_t queries, std::size_t count) {
  return {Matrix<Index>(queries, count), Matrix<float>(queries, count)};
}

/// Scores suffer from cancellation, so the distances are computed afresh and sorted again.
void copy_shortlist(const Matrix<float>& queries, const Matrix<float>& points,
                    const Shortlists& lists, std::size_t slot, Neighbors& found, std::size_t row) {
  const auto query = queries.row(lists.query_rows[slot]);
  for (std::size_t j = 0; j < lists.rows.cols(); ++j) {
    const Index point = lists.rows(slot, j);
    const float distance = std::sqrt(squared_distance(query, points.row(point)));
    std::size_t place = j;
    for (; place > 0 && found.distances(row, place - 1) > distance; --place) {
      found.distances(row, place) = found.distances(row, place - 1);
      found.indices(row, place) = found.indices(row, place - 1);
    }
    found.distances(row, place) = distance;
    found.indices(row, place) = point;
  }
}

std::vector<PointBlock> pack_blocks(const Matrix<float>& points,
                                    const std::vector<std::vector<Index>>& groups,
                                    std::span<const double> origin) {
  std::vector<PointBlock> blocks(groups.size());
  parallel_for(groups.size(), [&](std::size_t i) { blocks[i] = {points, groups[i], origin}; });
  return blocks;
}

void append_pieces(std::span<const Index> rows, std::size_t size,
                   std::vector<std::vector<Index>>& pieces) {
  const std::size_t count = (rows.size() + size - 1) / size;
  for (std::size_t i = 0; i < count; ++i) {
    pieces.emplace_back(rows.begin() + rows.size() * i / count,
                        rows.begin() + rows.size() * (i + 1) / count);
  }
}

Neighbors search_all(const Matrix<float>& queries, std::span<const Index> query_rows,
                     const Matrix<float>& points, const std::vector<PointBlock>& blocks,
                     std::size_t count, bool skip_self) {
  Neighbors found = empty_neighbors(query_rows.size(), count);
  if (count == 0) return found;
  parallel_blocks(query_rows.size(), 192, [&](std::size_t begin, std::size_t end) {
    Shortlists lists(query_rows.subspan(begin, end - begin), count, skip_self);
    const auto slots = first_indices(end - begin);
    for (const PointBlock& block : blocks) scan_block(queries, slots, block, lists);
    for (const Index slot : slots)
      copy_shortlist(queries, points, lists, slot, found, begin + slot);
  });
  return found;
}

Neighbors search_exactly(const Matrix<float>& queries, std::span<const Index> query_rows,
                         const Matrix<float>& points, std::size_t count, bool skip_self) {
  std::vector<std::vector<Index>> pieces;
  append_pieces(first_indices(points.rows()), 1024, pieces);
  return search_all(queries, query_rows, points, pack_blocks(points, pieces, column_means(points)),
                    count, skip_self);
}

/// A few of Lloyd's rounds on a sample. The lists only have to be compact, not optimal.
Matrix<float> rough_centers(const Matrix<float>& points, std::size_t count, Random& random) {
  const auto sample = take_rows(points, random.sample(points.rows(), 32 * count));
  auto centers = take_rows(sample, random.sample(sample.rows(), count));
  for (int round = 0; round < 4; ++round) {
    centers = group_means(sample, nearest_rows(sample, centers, 1).indices.flat(), count);
  }
  return centers;
}

/// The points in lists around k-means centres. A query scans its own list, and then each list whose
/// centre c has ‖q − c‖² − ‖q − own centre‖² below `reach` times the squared distance to its last
/// neighbour so far. So queries near a border scan more lists than those deep inside their own.
class ListIndex {
 public:
  ListIndex(const Matrix<float>& points, std::size_t count, Seed seed)
      : points_(points), count_(count), origin_(column_means(points)), random_(seed) {
    const auto lists = static_cast<std::size_t>(1.5 * std::sqrt(points.rows()));
    const auto centers = rough_centers(points, lists, random_);
    // Equal rows would make one list as long as they are many.
    const std::size_t longest = 8 * points.rows() / lists;
    std::vector<std::vector<Index>> members;
    std::vector<Index> center_of_list;
    const auto cells = rows_by_code(nearest_rows(points, centers, 1).indices.flat(), lists);
    for (const Index center : chain_order(centers)) {
      append_pieces(cells[center], longest, members);
      center_of_list.resize(members.size(), center);
    }
    centers_ = take_rows(centers, center_of_list);
    center_block_ = {centers_, first_indices(members.size()), origin_};
    lists_ = pack_blocks(points, members, origin_);
    list_of_.resize(points.rows());
    for (std::size_t list = 0; list < members.size(); ++list) {
      for (const Index row : members[list]) list_of_[row] = static_cast<Index>(list);
      order_.insert(order_.end(), members[list].begin(), members[list].end());
    }
  }

  Neighbors search(std::span<const Index> queries) {
    const float reach = calibrate_reach();
    std::vector<Index> place(points_.rows(), -1);
    for (Index at = 0; at < std::ssize(queries); ++at) place[queries[at]] = at;
    auto order = order_;
    std::erase_if(order, [&](Index row) { return place[row] < 0; });
    Neighbors found = empty_neighbors(queries.size(), count_);
    const std::size_t batch = std::clamp<std::size_t>(points_.rows() / 64, 2048, 8192);
    parallel_blocks(order.size(), batch, [&](std::size_t begin, std::size_t end) {
      const auto rows = std::span(order).subspan(begin, end - begin);
      Shortlists lists = scan_own_lists(rows);
      const auto visitors = choose_visits(lists, reach);
      for (std::size_t list = 0; list < lists_.size(); ++list) {
        scan_block(points_, visitors[list], lists_[list], lists);
      }
      for (std::size_t slot = 0; slot < rows.size(); ++slot) {
        copy_shortlist(points_, points_, lists, slot, found, place[rows[slot]]);
      }
    });
    return found;
  }

 private:
  /// Each centre follows the nearest one before it, so that a batch of queries visits few lists.
  static std::vector<Index> chain_order(const Matrix<float>& centers) {
    auto order = first_indices(centers.rows());
    for (auto at = order.begin() + 1; at < order.end(); ++at) {
      float least = INFINITY;
      auto nearest = at;
      for (auto other = at; other < order.end(); ++other) {
        const float distance = squared_distance(centers.row(*(at - 1)), centers.row(*other));
        if (distance < least) std::tie(least, nearest) = std::pair(distance, other);
      }
      std::iter_swap(at, nearest);
    }
    return order;
  }

  Shortlists scan_own_lists(std::span<const Index> rows) const {
    Shortlists lists(rows, count_, true);
    const auto slots = first_indices(rows.size());
    for (std::size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
      while (end < rows.size() && list_of_[rows[end]] == list_of_[rows[begin]]) ++end;
      scan_block(points_, std::span(slots).subspan(begin, end - begin),
                 lists_[list_of_[rows[begin]]], lists);
    }
    return lists;
  }

  /// Infinite while the shortlist is not full.
  float squared_radius(const Shortlists& lists, std::size_t slot) const {
    if (std::isinf(lists.scores.row(slot).back())) return INFINITY;
    return squared_distance(points_.row(lists.query_rows[slot]),
                            points_.row(lists.rows.row(slot).back()));
  }

  /// Per list, the slots that have yet to scan it.
  std::vector<std::vector<Index>> choose_visits(const Shortlists& lists, float reach) const {
    constexpr std::size_t kBatch = 24;
    std::vector<std::vector<Index>> visitors(lists_.size());
    Matrix<float> products(kBatch, center_block_.biases.size());
    for (std::size_t begin = 0; begin < lists.query_rows.size(); begin += kBatch) {
      const auto rows =
          lists.query_rows.subspan(begin, std::min(kBatch, lists.query_rows.size() - begin));
      multiply_block(take_rows(points_, rows), center_block_.packed,
                     products.view().slice_cols(0, lists_.size()));
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const Index own = list_of_[rows[i]];
        const float least = products(i, own) + center_block_.biases[own] -
                            reach * squared_radius(lists, begin + i) / 2;
        products(i, own) = -INFINITY;
        visit_above(products.row(i), center_block_, least, static_cast<Index>(begin + i), visitors);
      }
    }
    return visitors;
  }

  /// The reach that finds kRecall of a sample's true neighbours. In pure noise that would mean
  /// scanning everything, so the work per query is capped.
  float calibrate_reach() {
    const auto rows =
        take(order_, random_.sample(order_.size(), 1536 / std::min<std::size_t>(count_, 4)));
    const auto truth = search_all(points_, rows, points_, lists_, count_, true).indices;
    const Shortlists lists = scan_own_lists(rows);
    std::vector<float> needed;
    for (std::size_t slot = 0; slot < rows.size(); ++slot) {
      const auto to_center_of = [&](Index row) {
        return squared_distance(points_.row(rows[slot]), centers_.row(list_of_[row]));
      };
      const float radius = squared_radius(lists, slot);
      for (const Index neighbor : truth.row(slot)) {
        const float margin = to_center_of(neighbor) - to_center_of(rows[slot]);
        needed.push_back(radius > 0 ? margin / radius : 0);
      }
    }
    auto reach = static_cast<float>(std::max(quantile(needed, kRecall), 0.01));
    const double most_per_query = std::max(16'000.0, 16 * std::sqrt(points_.rows()));
    for (int attempt = 0; attempt < 30; ++attempt, reach *= 0.85F) {
      const auto visitors = choose_visits(lists, reach);
      double scanned = 0;
      for (std::size_t list = 0; list < lists_.size(); ++list) {
        scanned += static_cast<double>(visitors[list].size() * lists_[list].rows.size());
      }
      if (scanned <= most_per_query * static_cast<double>(rows.size())) break;
    }
    return reach;
  }

  const Matrix<float>& points_;
  std::size_t count_;
  std::vector<double> origin_;
  Random random_;
  Matrix<float> centers_;
  PointBlock center_block_;
  std::vector<PointBlock> lists_;
  std::vector<Index> list_of_;
  std::vector<Index> order_;  ///< All rows, list by list.
};

}  // namespace

Neighbors feature_neighbors(const Matrix<float>& points, std::size_t count, Seed seed) {
  return feature_neighbors(points, first_indices(points.rows()), count, seed);
}

Neighbors feature_neighbors(const Matrix<float>& points, std::span<const Index> queries,
                            std::size_t count, Seed seed) {
  count = std::min(count, std::max<std::size_t>(points.rows(), 1) - 1);
  if (points.rows() <= kLargestExact || count == 0) {
    return search_exactly(points, queries, points, count, true);
  }
  return ListIndex(points, count, seed).search(queries);
}

Neighbors nearest_rows(const Matrix<float>& queries, const Matrix<float>& points,
                       std::size_t count) {
  return search_exactly(queries, first_indices(queries.rows()), points,
                        std::min(count, points.rows()), false);
}

std::vector<Edge> neighbor_edges(const Neighbors& neighbors, std::size_t count) {
  count = std::min(count, neighbors.indices.cols());
  std::vector<Edge> edges;
  edges.reserve(neighbors.indices.rows() * count);
  for (Index row = 0; row < static_cast<Index>(neighbors.indices.rows()); ++row) {
    for (std::size_t j = 0; j < count; ++j) edges.push_back({row, neighbors.indices(row, j)});
  }
  return edges;
}

}  // namespace parcella
