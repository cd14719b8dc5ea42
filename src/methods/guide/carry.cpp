#include "methods/guide/carry.hpp"

#include <cmath>
#include <ranges>
#include <set>

#include "methods/guide/kernels.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

/// The factors and the consensus, side by side.
Matrix<float> rows_of(const GuideSpace& space, std::span<const Index> nodes) {
  Matrix<float> rows(nodes.size(), space.factors.cols() + space.consensus.cols());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto rest = std::ranges::copy(space.factors.row(nodes[i]), rows.row(i).begin()).out;
    std::ranges::transform(space.consensus.row(nodes[i]), rest,
                           [](float value) { return kGuideTuning.consensus_weight * value; });
  }
  return rows;
}

/// Each row's nearest centre. `certainty`, if given, gets a figure from a half, for a tie, to 1.
std::vector<Index> nearest_centers(const Matrix<float>& rows, const Matrix<float>& centers,
                                   float* certainty = nullptr) {
  std::vector<Index> nearest(rows.rows());
  const auto assign = [&](std::size_t i) {
    float first = INFINITY;
    float second = INFINITY;
    for (Index center = 0; center < static_cast<Index>(centers.rows()); ++center) {
      const float distance = squared_distance(rows.row(i), centers.row(center)) + 1e-12F;
      second = std::min(second, std::max(first, distance));
      if (distance < first) nearest[i] = center;
      first = std::min(first, distance);
    }
    if (certainty != nullptr) certainty[i] = 1 / (1 + first * first / (second * second));
  };
  parallel_for(rows.rows(), assign, kCellBlock);
  return nearest;
}

/// The distance between two parts' means, in standard deviations along the line that joins them.
double contrast(const Matrix<float>& rows, std::span<const Index> parts, const Matrix<float>& means,
                Index one, Index other) {
  const double gap = squared_distance(means.row(one), means.row(other));
  double squares = 1e-30;
  std::array<double, 2> sizes{};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i] != one && parts[i] != other) continue;
    float along = 0;
    for (std::size_t j = 0; j < rows.cols(); ++j) {
      along += (rows(i, j) - means(parts[i], j)) * (means(one, j) - means(other, j));
    }
    squares += along * along;
    ++sizes[parts[i] == one ? 0 : 1];
  }
  if (sizes[0] == 0 || sizes[1] == 0) return 0;
  // The means of few cells lie apart by chance, in each of the factors.
  const double chance = static_cast<double>(rows.cols()) * (1 / sizes[0] + 1 / sizes[1]);
  return std::sqrt(std::max(gap * gap * (sizes[0] + sizes[1]) / squares - chance, 0.0));
}

/// One domain that marks contradict. Its parts are numbered from 0, which is what stays.
class TouchedDomain {
 public:
  /// `cells` are those with a node.
  TouchedDomain(const GuideSpace& space, Index domain, std::vector<Index> cells,
                std::span<const Index> marked)
      : space_(space), codes_{domain}, marked_(1), cells_(std::move(cells)) {
    std::ranges::stable_sort(cells_, {}, [&](Index cell) { return space.node_of_cells[cell]; });
    nodes_ = take(space.node_of_cells, cells_);
    parts_.resize(cells_.size());
    certainty_.resize(cells_.size(), 1);
    std::map<Index, std::vector<Index>> by_code;
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      if (marked[cells_[i]] >= 0) by_code[marked[cells_[i]]].push_back(nodes_[i]);
    }
    for (auto& [code, nodes] : by_code) {
      if (code != domain) codes_.push_back(code);
      (code == domain ? marked_.front() : marked_.emplace_back()) = std::move(nodes);
    }
  }

  /// Per code of the result: its cells so far, and its marked cells.
  void split(std::span<const std::size_t> sizes, std::span<const std::size_t> marks) {
    const auto is_new = [&](Index part) { return sizes[codes_[part]] == 0; };
    std::vector<Index> active{0};
    for (Index part = 1; part < std::ssize(codes_); ++part) {
      const auto share =
          static_cast<double>(marked_[part].size()) / static_cast<double>(marks[codes_[part]]);
      if (share >= kGuideTuning.least_stroke_share) active.push_back(part);
    }
    const auto nodes =
        take(nodes_, Random(kDefaultSeed).sample(nodes_.size(), kGuideTuning.split_rows));
    const Matrix<float> rows = rows_of(space_, nodes);
    const Matrix<float> unsmoothed = take_rows(space_.unsmoothed, nodes);
    // Where the user has given several new names and none of the old, the parts get only those.
    if (marked_.front().empty() && active.size() > 2 &&
        std::ranges::all_of(active | std::views::drop(1), is_new)) {
      std::vector named(active.begin() + 1, active.end());
      if (split_among(named, rows, unsmoothed, nodes, is_new, true)) return;
    }
    split_among(active, rows, unsmoothed, nodes, is_new, false);
  }

  /// Adds the regression of what the marks still contradict to the parts.
  void correct_locally() {
    const Anchors anchors = choose_anchors(
        space_, marked_,
        std::max(kGuideTuning.least_anchors, kGuideTuning.local_anchors / codes_.size()));
    Matrix<double> errors = one_hot(anchors.labels, codes_.size());
    std::set<Index> samples;
    for (std::size_t i = 0; i < errors.rows(); ++i) {
      const Index part =
          parts_[std::ranges::lower_bound(nodes_, anchors.nodes[i]) - nodes_.begin()];
      errors(i, part) -= 1;
      if (part != anchors.labels[i]) samples.insert(space_.samples[anchors.nodes[i]]);
    }
    auto near = first_indices(nodes_.size());
    std::erase_if(near, [&](Index i) { return !samples.contains(space_.samples[nodes_[i]]); });
    const KernelRegression regression(space_, anchors.nodes);
    const MarkKernel kernel = local_kernel(space_);
    const KernelRegression::Term terms[] = {{kernel, solve(regression.gram(kernel), errors)}};
    Matrix<float> scores = regression.predict(take(nodes_, near), terms);
    for (std::size_t i = 0; i < near.size(); ++i) {
      const auto row = scores.row(i);
      row[parts_[near[i]]] += 1;
      const auto best = std::ranges::max_element(row);
      parts_[near[i]] = static_cast<Index>(best - row.begin());
      certainty_[near[i]] = std::clamp(*best, 0.0F, certainty_[near[i]]);
    }
  }

  void store(DomainResult& result) const {
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      float& confidence = result.confidence[cells_[i]];
      confidence = parts_[i] == 0 ? std::min(confidence, certainty_[i]) : certainty_[i];
      result.domains.codes[cells_[i]] = codes_[parts_[i]];
    }
  }

 private:
  /// K-means in which each centre is tied to its part's marks.
  Matrix<float> fit_centers(const Matrix<float>& rows, std::span<const Index> active) const {
    Matrix<float> ties(active.size(), rows.cols());
    for (std::size_t i = 0; i < active.size(); ++i) {
      const auto& own = marked_[active[i]];
      const auto drawn =
          take(own, Random(kDefaultSeed).sample(own.size(), kGuideTuning.split_rows));
      const auto mean = own.empty() ? column_means(rows) : column_means(rows_of(space_, drawn));
      std::ranges::copy(mean, ties.row(i).begin());
    }
    Matrix<float> centers = ties;
    for (int round = 0; round < kGuideTuning.split_rounds; ++round) {
      const auto nearest = nearest_centers(rows, centers);
      const Matrix<float> means = group_means(rows, nearest, active.size());
      const auto sizes = count_labels(nearest);
      for (std::size_t i = 0; i < sizes.size(); ++i) {
        const float tie = marked_[active[i]].empty() ? 0 : kGuideTuning.stroke_weight;
        for (std::size_t j = 0; sizes[i] > 0 && j < rows.cols(); ++j) {
          centers(i, j) = tie * ties(i, j) + (1 - tie) * means(i, j);
        }
      }
    }
    return centers;
  }

  /// The share of the edges of some of a part's nodes that lead to nodes which would join it too.
  double coherence(std::span<const Index> nodes, const Matrix<float>& centers, Index center) const {
    constexpr std::size_t kProbes = 200;
    std::vector<Index> inside;
    double edges = 1e-9;
    for (const Index i : Random(kDefaultSeed).sample(nodes.size(), kProbes)) {
      for (const Index other : space_.graph.neighbors(nodes[i])) {
        if (std::ranges::binary_search(nodes_, other)) inside.push_back(other);
        ++edges;
      }
    }
    const auto nearest = nearest_centers(rows_of(space_, inside), centers);
    return static_cast<double>(std::ranges::count(nearest, center)) / edges;
  }

  /// Drops the weakest part until each stands out from the first or, if `needs_all`, gives up at a
  /// weak one. Returns whether the domain was split.
  bool split_among(std::vector<Index> active, const Matrix<float>& rows,
                   const Matrix<float>& unsmoothed, const std::vector<Index>& nodes,
                   const std::function<bool(Index)>& is_new, bool needs_all) {
    while (active.size() > 1) {
      const Matrix<float> centers = fit_centers(rows, active);
      const auto nearest = nearest_centers(rows, centers);
      const Matrix<float> means = group_means(unsmoothed, nearest, active.size());
      const auto members = rows_by_code(nearest, active.size());
      std::vector<double> strengths{INFINITY};
      for (Index i = 1; i < std::ssize(active); ++i) {
        const auto bar = is_new(active[i]) ? kGuideTuning.new_domain : kGuideTuning.known_domain;
        const bool is_coherent = coherence(take(nodes, members[i]), centers, i) >= bar.coherence;
        strengths.push_back(is_coherent ? contrast(unsmoothed, nearest, means, i, 0) / bar.contrast
                                        : 0);
      }
      const auto weakest = std::ranges::min_element(strengths);
      if (*weakest >= 1) {
        assign(active, centers);
        return true;
      }
      if (needs_all) return false;
      active.erase(active.begin() + (weakest - strengths.begin()));
    }
    return false;
  }

  void assign(const std::vector<Index>& active, const Matrix<float>& centers) {
    parallel_blocks(nodes_.size(), 512, [&](std::size_t begin, std::size_t end) {
      const Matrix<float> rows = rows_of(space_, std::span(nodes_).subspan(begin, end - begin));
      std::ranges::copy(take(active, nearest_centers(rows, centers, &certainty_[begin])),
                        &parts_[begin]);
    });
  }

  const GuideSpace& space_;
  std::vector<Index> codes_;                ///< Per part, its domain.
  std::vector<std::vector<Index>> marked_;  ///< Per part, its marked nodes.
  // Per cell, by ascending node.
  std::vector<Index> cells_;
  std::vector<Index> nodes_;
  std::vector<Index> parts_;
  std::vector<float> certainty_;
};

}  // namespace

void carry_marks(const GuideSpace& space, std::span<const Index> marked, DomainResult& result) {
  auto members = rows_by_level(result.domains);
  auto sizes = count_labels(result.domains.codes);
  auto marks = count_labels(marked);
  sizes.resize(members.size());
  marks.resize(members.size());
  for (Index domain = 0; domain < std::ssize(members); ++domain) {
    auto& cells = members[domain];
    std::erase_if(cells, [&](Index cell) { return space.node_of_cells[cell] < 0; });
    const auto contradicts = [&](Index cell) {
      return marked[cell] >= 0 && marked[cell] != domain;
    };
    if (std::ranges::none_of(cells, contradicts)) continue;
    TouchedDomain touched(space, domain, std::move(cells), marked);
    touched.split(sizes, marks);
    touched.correct_locally();
    touched.store(result);
  }
}

}  // namespace parcella
