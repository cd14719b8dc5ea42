#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "parcella/core/record.hpp"

namespace parcella {

/// What a run chose, warned of and spent its time on. One thread at a time may write to it; work
/// whose notes are of no interest gets a Journal of its own.
class Journal {
 public:
  /// Shows a run to its user as it happens. Each part is optional.
  struct Listener {
    std::function<void(const std::string& message)> note;
    std::function<void(const std::string& message)> warning;
    /// `done` runs from 0, as a stage starts, to 1, as it ends. Any thread may call it, one at a
    /// time.
    std::function<void(const std::string& stage, double done, const std::string& detail)> progress;
  };

  /// Times a stage of the work for as long as it lives.
  class Stage {
   public:
    Stage(Journal& journal, std::string name);
    Stage(const Stage&) = delete;
    Stage& operator=(const Stage&) = delete;
    ~Stage();
    void progress(double done, const std::string& detail = {}) const;

   private:
    Journal& journal_;
    std::string name_;
    double start_;
  };

  Journal() = default;
  explicit Journal(Listener listener) : listener_(std::move(listener)) {}

  /// Stores a choice that code reads back, and shows `message` if there is one.
  template <class T>
  void record(Key<T> key, std::type_identity_t<T> value, const std::string& message = {}) {
    record(key.name, Value(std::move(value)), message);
  }
  /// The same for a choice or a count that only people read, under a snake_case key.
  void record(std::string key, Value value, const std::string& message = {});
  void record(std::string key, std::size_t count, const std::string& message = {}) {
    record(std::move(key), Value(static_cast<std::int64_t>(count)), message);
  }
  // A narrower number would otherwise convert to the count above.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  void record(std::string key, Number number, const std::string& message = {}) {
    record(std::move(key), Value(number), message);
  }
  void note(const std::string& message) const;
  void warn(std::string message);
  [[nodiscard]] Stage stage(std::string name) { return {*this, std::move(name)}; }

  const Record& choices() const { return choices_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  const std::vector<std::pair<std::string, double>>& seconds() const { return seconds_; }

 private:
  Listener listener_;
  Record choices_;
  std::vector<std::string> warnings_;
  std::vector<std::pair<std::string, double>> seconds_;
};

}  // namespace parcella
