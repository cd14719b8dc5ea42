#pragma once

#include <bit>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "parcella/core/table.hpp"

namespace parcella {

/// Finds texts in a list that it does not own. Open addressing, since a node per text would take
/// most of a large read's time and memory.
class TextIndex {
 public:
  /// Of repeated texts, the first is found.
  explicit TextIndex(const std::vector<std::string>& texts) : texts_(texts) { rebuild(); }

  /// The position, or kUnassigned.
  Index find(std::string_view text) const { return slots_[slot_of(text)]; }
  /// Call it after appending a new text to the list.
  void add_last() {
    if (2 * texts_.size() > slots_.size()) return rebuild();
    slots_[slot_of(texts_.back())] = static_cast<Index>(texts_.size() - 1);
  }
  /// A text that occurs more than once, or null.
  const std::string* repeated() const { return repeated_ < 0 ? nullptr : &texts_[repeated_]; }

 private:
  std::size_t slot_of(std::string_view text) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = std::hash<std::string_view>()(text) & mask;
    while (slots_[slot] >= 0 && texts_[slots_[slot]] != text) slot = (slot + 1) & mask;
    return slot;
  }
  void rebuild() {
    slots_.assign(std::bit_ceil(2 * texts_.size() + 16), kUnassigned);
    for (std::size_t i = 0; i < texts_.size(); ++i) {
      Index& slot = slots_[slot_of(texts_[i])];
      (slot < 0 ? slot : repeated_) = static_cast<Index>(i);
    }
  }

  const std::vector<std::string>& texts_;
  std::vector<Index> slots_;
  Index repeated_ = kUnassigned;
};

/// Numbers texts in order of appearance.
class Dictionary {
 public:
  Dictionary() = default;
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;

  Index code(std::string_view text) {
    if (last_ >= 0 && levels_[last_] == text) return last_;
    last_ = index_.find(text);
    if (last_ >= 0) return last_;
    levels_.emplace_back(text);
    index_.add_last();
    return last_ = static_cast<Index>(levels_.size() - 1);
  }
  /// Appends the column's codes, in this dictionary's numbering.
  void append(const Categorical& column, std::vector<Index>& codes) {
    std::vector<Index> recoded;
    recoded.reserve(column.levels.size());
    for (const std::string& level : column.levels) recoded.push_back(code(level));
    for (const Index old : column.codes) codes.push_back(old < 0 ? kUnassigned : recoded[old]);
  }
  const std::vector<std::string>& levels() const { return levels_; }
  std::vector<std::string> release() { return std::move(levels_); }

 private:
  std::vector<std::string> levels_;
  TextIndex index_{levels_};
  Index last_ = kUnassigned;
};

}  // namespace parcella
