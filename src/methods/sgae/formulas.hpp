#pragma once

// Scalar formulas that all back ends share. They are constexpr so that GPU kernels can call them.

#include <cstdint>

#include "parcella/core/random.hpp"

namespace parcella::autoencoder {

/// Keeps a row or column of zeros from dividing by zero.
inline constexpr float kLeastSquaredLength = 1e-12F;

/// Random bits for one row, from SplitMix64's finaliser. Rows share no state.
constexpr std::uint32_t row_bits(Seed seed, std::size_t row) {
  std::uint64_t bits = seed + (row + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return static_cast<std::uint32_t>(bits >> 32);
}

/// Hides a random share of the cells from the encoder. The decoder is then scored on those alone.
struct Mask {
  float share = 0;
  Seed seed = 0;

  constexpr bool hides(std::size_t row) const {
    return static_cast<float>(row_bits(seed, row) >> 8) < share * 0x1.0p24F;
  }
  constexpr bool scores(std::size_t row) const { return share == 0 || hides(row); }
  /// Visible cells make up for the hidden, so that a neighbourhood's mean keeps its expectation.
  constexpr float gain(std::size_t row) const { return hides(row) ? 0 : 1 / (1 - share); }
};

/// How edge weights A become the matrix (1 − mixing) · I + mixing · Â. With d = 1 + a node's sum of
/// weights, the paper's Â is D^-½ (A + I) D^-½, which makes a constant vary with the degree. The
/// one that keeps means has Metropolis weights Aᵢⱼ / max(dᵢ, dⱼ), and rows that sum to 1.
struct Normalization {
  float mixing = 1;
  bool keeps_means = false;
};

/// own · (c − 1)² − other · c², for a cosine c.
struct CosineLoss {
  float own;
  float other;

  constexpr float value(float c) const { return own * (c - 1) * (c - 1) - other * c * c; }
  constexpr float slope(float c) const { return 2 * (own * (c - 1) - other * c); }
};

}  // namespace parcella::autoencoder
