#include "parcella/core/journal.hpp"

#include <algorithm>
#include <chrono>

namespace parcella {
namespace {

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

Journal::Stage::Stage(Journal& journal, std::string name)
    : journal_(journal), name_(std::move(name)), start_(now()) {
  progress(0);
}

Journal::Stage::~Stage() {
  auto& seconds = journal_.seconds_;
  const auto earlier = std::find_if(seconds.begin(), seconds.end(),
                                    [&](const auto& entry) { return entry.first == name_; });
  (earlier != seconds.end() ? *earlier : seconds.emplace_back(name_, 0)).second += now() - start_;
  progress(1);
}

void Journal::Stage::progress(double done, const std::string& detail) const {
  if (journal_.listener_.progress) journal_.listener_.progress(name_, done, detail);
}

void Journal::record(std::string key, Value value, const std::string& message) {
  choices_.set(std::move(key), std::move(value));
  if (!message.empty()) note(message);
}

void Journal::note(const std::string& message) const {
  if (listener_.note) listener_.note(message);
}

void Journal::warn(std::string message) {
  if (listener_.warning) listener_.warning(message);
  warnings_.push_back(std::move(message));
}

}  // namespace parcella
