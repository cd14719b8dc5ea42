#include "parcella/core/names.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <unordered_map>

namespace parcella {

std::string_view trim(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    if (text.starts_with(' ')) text.remove_prefix(1);
    if (text.ends_with(' ')) text.remove_suffix(1);
    if (text.starts_with(kNoBreakSpace)) text.remove_prefix(2);
    if (text.ends_with(kNoBreakSpace)) text.remove_suffix(2);
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lowered;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string fold(std::string_view name) {
  std::string folded;
  char previous = 0;
  for (const char c : lower_case(name)) {
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) folded += c;
    if ((previous == '\xC2' && c == '\xB5') || (previous == '\xCE' && c == '\xBC')) folded += 'u';
    previous = c;
  }
  return folded;
}

bool matches(const std::string& text, std::string_view pattern) {
  std::string escaped;
  for (const char c : pattern) {
    if (c == '[' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return fnmatch(escaped.c_str(), text.c_str(), FNM_CASEFOLD) == 0;
}

bool matches_any(const std::string& text, Patterns patterns) {
  return std::any_of(patterns.begin(), patterns.end(), [&](const char* pattern) {
    return fnmatch(pattern, text.c_str(), FNM_CASEFOLD) == 0;
  });
}

bool contains(const Names& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

Names make_distinct(Names& names) {
  std::unordered_map<std::string, std::size_t> uses;
  for (const std::string& name : names) uses.emplace(name, 0);
  Names repeated;
  if (uses.size() == names.size()) return repeated;
  for (std::string& name : names) {
    std::size_t& number = uses[name];
    if (number == 1) repeated.push_back(name);
    if (number++ == 0) continue;
    while (uses.contains(fmt::format("{}-{}", name, number - 1))) ++number;
    name = fmt::format("{}-{}", name, number - 1);
    uses.emplace(name, 1);
  }
  return repeated;
}

std::string unused_name(std::string name, const Names& taken, std::string_view prefix) {
  while (contains(taken, name)) name.insert(0, prefix);
  return name;
}

}  // namespace parcella
