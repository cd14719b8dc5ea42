#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "parcella/core/matrix.hpp"

namespace parcella {

/// Numbers keys in order of appearance.
class KeyIndex {
 public:
  Index number(std::uint64_t key) {
    Slot& slot = slots_[slot_of(key)];
    if (slot.number >= 0) return slot.number;
    slot = {key, static_cast<Index>(keys_.size())};
    keys_.push_back(key);
    if (2 * keys_.size() > slots_.size()) reserve(keys_.size());
    return static_cast<Index>(keys_.size() - 1);
  }
  void reserve(std::size_t count) {
    slots_.assign(std::bit_ceil(2 * count + 2), {});
    shift_ = std::countl_zero(slots_.size()) + 1;
    for (std::size_t i = 0; i < keys_.size(); ++i)
      slots_[slot_of(keys_[i])] = {keys_[i], static_cast<Index>(i)};
  }
  /// The number, or -1.
  Index find(std::uint64_t key) const { return slots_[slot_of(key)].number; }
  /// After this, only `keys` may be called.
  void forget_slots() { slots_ = std::vector<Slot>(); }
  const std::vector<std::uint64_t>& keys() const { return keys_; }

 private:
  struct Slot {
    std::uint64_t key = 0;
    Index number = -1;
  };

  std::size_t slot_of(std::uint64_t key) const {
    const std::size_t mask = slots_.size() - 1;
    // The halves are the steps of the R2 sequence, which spreads a grid's squares evenly.
    std::size_t at = key * 0xC13FA9A991E10DA5 >> shift_;
    while (slots_[at].number >= 0 && slots_[at].key != key) at = (at + 1) & mask;
    return at;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);
  int shift_ = 64 - 6;
  std::vector<std::uint64_t> keys_;
};

}  // namespace parcella
