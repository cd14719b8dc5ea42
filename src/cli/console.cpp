#include "cli/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <memory>

#include "cli/command.hpp"

namespace parcella::cli {
namespace {

class Console {
 public:
  void print(const std::string& line) {
    fmt::print(stderr, "{}{}\n", is_terminal_ ? kClearLine : "", printable(line));
    last_shown_ = Clock::now();
  }

  void progress(const std::string& stage, double done, const std::string& detail) {
    const auto now = Clock::now();
    const auto interval = std::chrono::milliseconds(is_terminal_ ? 50 : 2000);
    const bool is_due = now - last_shown_ >= interval;
    if (is_terminal_ && done >= 1) {
      fmt::print(stderr, "{}", kClearLine);
    } else if (is_terminal_ && (is_due || done == 0)) {
      const std::string bar(static_cast<std::size_t>(done * kBarWidth), '=');
      fmt::print(stderr, "{}{:<18} [{:<{}}] {}", kClearLine, stage, bar, kBarWidth,
                 printable(detail));
    } else if (is_due && done < 1) {
      print(done == 0 ? stage + ": started"
                      : fmt::format("{}: {:.0f}%{}{}", stage, 100 * done, detail.empty() ? "" : " ",
                                    detail));
    } else {
      return;
    }
    last_shown_ = now;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr int kBarWidth = 24;
  static constexpr const char* kClearLine = "\r\033[K";

  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point last_shown_ = Clock::now();
};

}  // namespace

Journal::Listener console_listener(bool quiet, const OptionTable& options) {
  const auto console = std::make_shared<Console>();
  Journal::Listener listener;
  listener.warning = [console, &options](const std::string& text) {
    console->print("warning: " + with_flags(text, options));
  };
  if (quiet) return listener;
  listener.note = [console, &options](const std::string& text) {
    console->print(with_flags(text, options));
  };
  listener.progress = [console](const std::string& stage, double done, const std::string& detail) {
    console->progress(stage, done, detail);
  };
  return listener;
}

std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c != '\n' && std::iscntrl(c) != 0; },
      '?');
  return text;
}

}  // namespace parcella::cli
