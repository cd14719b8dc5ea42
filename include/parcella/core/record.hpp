#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <variant>

#include "parcella/core/names.hpp"

namespace parcella {

using Value = std::variant<bool, std::int64_t, double, std::string, Names, std::vector<double>>;

/// The name and type of an entry that code reads back, so that writer and reader cannot disagree.
template <class T>
struct Key {
  const char* name;
};

/// Values under snake_case names, in the order in which they were first set: a run's settings, or
/// what it chose from the data.
class Record {
 public:
  void set(std::string name, Value value);
  void update(const Record& other);
  void erase(std::string_view name);
  const Value* find(std::string_view name) const;

  /// Nothing if the entry is absent or of another type. A whole number is a double too.
  template <class T>
  std::optional<T> operator[](Key<T> key) const {
    const Value* value = find(key.name);
    if (const T* held = std::get_if<T>(value)) return *held;
    if constexpr (std::is_same_v<T, double>) {
      if (const auto* whole = std::get_if<std::int64_t>(value)) return static_cast<double>(*whole);
    }
    return std::nullopt;
  }

  bool empty() const { return entries_.empty(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  bool operator==(const Record&) const = default;

 private:
  std::vector<std::pair<std::string, Value>> entries_;
};

}  // namespace parcella
