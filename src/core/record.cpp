#include "parcella/core/record.hpp"

namespace parcella {

void Record::set(std::string name, Value value) {
  for (auto& entry : entries_) {
    if (entry.first != name) continue;
    entry.second = std::move(value);
    return;
  }
  entries_.emplace_back(std::move(name), std::move(value));
}

void Record::update(const Record& other) {
  for (const auto& [name, value] : other) set(name, value);
}

void Record::erase(std::string_view name) {
  std::erase_if(entries_, [&](const auto& entry) { return entry.first == name; });
}

const Value* Record::find(std::string_view name) const {
  for (const auto& entry : entries_) {
    if (entry.first == name) return &entry.second;
  }
  return nullptr;
}

}  // namespace parcella
