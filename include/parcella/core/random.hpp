#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "parcella/core/matrix.hpp"

namespace parcella {

using Seed = std::uint64_t;
inline constexpr Seed kDefaultSeed = 0;

/// SplitMix64. The standard library's distributions differ between its implementations, so they
/// could not give one result per seed. It still serves as their engine where that does not matter.
class Random {
 public:
  using result_type = std::uint64_t;
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return UINT64_MAX; }

  /// Streams of one seed are independent: give each block of a parallel loop its own.
  explicit Random(Seed seed, std::uint64_t stream = 0) : state_(mix(mix(seed + kStep) ^ stream)) {}

  std::uint64_t operator()() { return mix(state_ += kStep); }
  /// In [0, 1).
  double uniform() { return static_cast<double>((*this)() >> 11) * 0x1.0p-53; }
  /// In [0, bound).
  std::size_t below(std::size_t bound) {
    return static_cast<std::size_t>(uniform() * static_cast<double>(bound));
  }
  double normal();

  template <class T>
  void shuffle(std::vector<T>& values) {
    for (std::size_t i = values.size(); i > 1; --i) std::swap(values[i - 1], values[below(i)]);
  }
  /// min(count, population) distinct numbers below `population`, ascending.
  std::vector<Index> sample(std::size_t population, std::size_t count);

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15;
  static constexpr std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t state_;
};

}  // namespace parcella
