#include "cluster/local_moving.hpp"

#include <atomic>

#include "parcella/core/huge_pages.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

constexpr std::size_t kWindow = 256;
constexpr Index kAlone = -1;

/// On a large level, a few lanes choose their moves at once. Each sees the moves within its current
/// window, and otherwise the labels from before the batch. The lanes are fixed in number, and their
/// moves are made in order, so threads cannot change the result.
class LocalMoving {
 public:
  LocalMoving(const Level& level, std::vector<Index>& labels)
      : level_(level),
        labels_(labels),
        mass_(large_array<double>(level.size())),
        size_(level.size()),
        is_due_(level.size(), 1) {
    for (std::size_t node = 0; node < level.size(); ++node) {
      mass_[labels[node]] += level.masses[node];
      ++size_[labels[node]];
    }
    for (Index label = 0; label < static_cast<Index>(level.size()); ++label) {
      if (size_[label] == 0) unused_.push_back(label);
    }
  }

  void run(std::span<const Index> order, int most_sweeps) {
    constexpr std::size_t kLeastForLanes = 30'000;
    constexpr std::size_t kLanes = 4;
    std::vector<Lane> lanes(level_.size() >= kLeastForLanes ? kLanes : 1);
    for (Lane& lane : lanes) lane.sums = large_array<float>(level_.size());
    if (lanes.size() > 1) tentative_ = labels_;
    for (int sweep = 0; sweep < most_sweeps; ++sweep) {
      check_interrupt();
      const auto due = static_cast<std::size_t>(std::count(is_due_.begin(), is_due_.end(), 1));
      if (due == 0) return;
      if (lanes.size() > 1 && due > level_.size() / 50) {
        sweep_in_lanes(order, lanes);
      } else {
        sweep_alone(order, lanes[0]);
      }
    }
  }

 private:
  struct alignas(64) Lane {
    std::vector<float> sums;
    std::vector<Index> due;
    std::vector<std::pair<Index, Index>> moves;
  };

  /// Whether the node is due and free to move. It is then no longer due.
  bool claim(Index node) {
    if (is_due_[node] == 0) return false;
    is_due_[node] = 0;
    return !level_.is_fixed(node);
  }

  void sweep_alone(std::span<const Index> order, Lane& lane) {
    WeightTally tally(lane.sums);
    for (const Index node : order) {
      if (!claim(node)) continue;
      tally.add_edges(level_.graph, node, [&](Index other) { return labels_[other]; });
      const Index best = best_community(node, tally);
      if (best == labels_[node]) continue;
      move(node, best);
      wake_neighbors(node);
    }
  }

  void sweep_in_lanes(std::span<const Index> order, std::vector<Lane>& lanes) {
    const std::size_t share = kWindow * std::min<std::size_t>(16, 1 + level_.size() / 32'768);
    for (std::size_t batch = 0; batch < order.size(); batch += share * lanes.size()) {
      parallel_for(lanes.size(), [&](std::size_t index) {
        const std::size_t begin = std::min(order.size(), batch + index * share);
        propose(order.subspan(begin, std::min(share, order.size() - begin)), lanes[index]);
      });
      for (const Lane& lane : lanes) {
        for (const auto& [node, to] : lane.moves) move(node, to);
      }
      parallel_for(lanes.size(), [&](std::size_t index) {
        for (const auto& [node, to] : lanes[index].moves) wake_neighbors(node);
      });
    }
  }

  void propose(std::span<const Index> nodes, Lane& lane) {
    WeightTally tally(lane.sums);
    lane.moves.clear();
    const Index* const views[] = {labels_.data(), tentative_.data()};
    lane.due.clear();
    std::copy_if(nodes.begin(), nodes.end(), std::back_inserter(lane.due),
                 [&](Index node) { return claim(node); });
    for (std::size_t i = 0; i < lane.due.size(); ++i) {
      const Index node = lane.due[i];
      prefetch_ahead(std::span(lane.due).subspan(i), lane);
      tally.add_edges(level_.graph, node, [&](Index other) {
        return views[std::size_t{(other ^ node) < static_cast<Index>(kWindow)}][other];
      });
      const Index best = best_community(node, tally);
      if (best == labels_[node]) continue;
      lane.moves.emplace_back(node, best);
      if (best != kAlone) tentative_[node] = best;
    }
  }

  /// Feature edges lead anywhere, so each step of looking up a node's communities is started early.
  void prefetch_ahead(std::span<const Index> coming, const Lane& lane) const {
    constexpr std::size_t kLeastToMiss = 200'000;
    if (level_.size() < kLeastToMiss || coming.size() <= 6) return;
    const Graph& graph = level_.graph;
    __builtin_prefetch(graph.targets.data() + graph.offsets[coming[6]]);
    __builtin_prefetch(graph.targets.data() + graph.offsets[coming[6] + 1]);
    __builtin_prefetch(graph.weights.data() +
                       (graph.weights.empty() ? 0 : graph.offsets[coming[3]]));
    for (const Index other : graph.neighbors(coming[3])) __builtin_prefetch(&labels_[other]);
    for (const Index other : graph.neighbors(coming[1])) {
      __builtin_prefetch(&lane.sums[labels_[other]]);
      __builtin_prefetch(&mass_[labels_[other]]);
    }
  }

  /// Clears the tally of the node's edges.
  Index best_community(Index node, WeightTally& tally) const {
    // Sums of floats are inexact; without a margin two equal choices could keep swapping.
    constexpr double kMargin = 1 + 1e-6;
    const Index own = labels_[node];
    const double mass = level_.masses[node];
    const double cost = level_.penalty * mass;
    Index best = own;
    double best_gain = tally.sum(own) * kMargin - cost * (mass_[own] - mass);
    if (best_gain < 0 && size_[own] > 1) {
      best = kAlone;
      best_gain = 0;
    }
    for (const Index label : tally.labels()) {
      const double gain = tally.sum(label) - cost * mass_[label];
      best = gain > best_gain ? label : best;
      best_gain = std::max(gain, best_gain);
    }
    tally.clear();
    return best;
  }

  void move(Index node, Index to) {
    const Index from = labels_[node];
    // Another lane may have emptied the community since it was chosen.
    if (to == kAlone ? size_[from] == 1 : size_[to] == 0) {
      to = from;
      is_due_[node] = 1;
    } else if (to == kAlone) {
      to = unused_.back();
      unused_.pop_back();
    }
    labels_[node] = to;
    if (!tentative_.empty()) tentative_[node] = to;
    ++size_[to];
    if (--size_[from] == 0) unused_.push_back(from);
    mass_[from] -= level_.masses[node];
    mass_[to] += level_.masses[node];
  }

  void wake_neighbors(Index node) {
    const Index* const labels = labels_.data();
    std::uint8_t* const is_due = is_due_.data();
    const Index own = labels[node];
    std::uint8_t spare = 0;  // Writing here instead spares a branch that is hard to predict.
    for (const Index other : level_.graph.neighbors(node)) {
      std::uint8_t* const flag = labels[other] != own ? is_due + other : &spare;
      std::atomic_ref(*flag).store(1, std::memory_order_relaxed);
    }
  }

  const Level& level_;
  std::vector<Index>& labels_;
  std::vector<Index> tentative_;
  std::vector<double> mass_;
  std::vector<Index> size_;
  std::vector<Index> unused_;
  std::vector<std::uint8_t> is_due_;
};

}  // namespace

std::vector<Index> visiting_order(std::size_t nodes, Random& random) {
  // A last, short window stays last, so that every other starts at a multiple of the width.
  const std::size_t whole = nodes / kWindow;
  auto windows = first_indices(whole);
  random.shuffle(windows);
  windows.push_back(static_cast<Index>(whole));
  std::vector<Index> order;
  order.reserve(nodes);
  for (const Index window : windows) {
    auto inside = first_indices(std::min(kWindow, nodes - window * kWindow));
    random.shuffle(inside);
    for (const Index offset : inside)
      order.push_back(window * static_cast<Index>(kWindow) + offset);
  }
  return order;
}

void move_nodes(const Level& level, std::span<const Index> order, int most_sweeps,
                std::vector<Index>& labels) {
  LocalMoving(level, labels).run(order, most_sweeps);
}

}  // namespace parcella
