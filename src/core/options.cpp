#include "parcella/core/options.hpp"

#include <algorithm>
#include <cmath>

#include "parcella/core/error.hpp"

namespace parcella {
namespace {

using Numbers = std::vector<double>;

struct Getter {
  template <class T>
  std::optional<Value> operator()(const T* value) const {
    return *value;
  }
  template <class T>
  std::optional<Value> operator()(std::optional<T>* value) const {
    return *value ? (*this)(&**value) : std::nullopt;
  }
  std::optional<Value> operator()(std::uint64_t* value) const {
    return static_cast<std::int64_t>(*value);
  }
  std::optional<Value> operator()(std::vector<int>* list) const {
    return Numbers(list->begin(), list->end());
  }
  std::optional<Value> operator()(const Choice& choice) const { return choice.names[choice.get()]; }
};

/// The numbers of a value, be it one or a list. Nothing for texts.
std::optional<Numbers> numbers_in(const Value& value) {
  if (const auto* list = std::get_if<Numbers>(&value)) return *list;
  if (const auto* real = std::get_if<double>(&value)) return Numbers{*real};
  if (const auto* whole = std::get_if<std::int64_t>(&value)) {
    return Numbers{static_cast<double>(*whole)};
  }
  // A file does not tell what an empty list is a list of.
  return value == Value(Names()) ? std::optional(Numbers()) : std::nullopt;
}

class Setter {
 public:
  Setter(const char* name, const Value& value) : name_(name), value_(value) {}

  void operator()(bool* target) const { *target = as<bool>("true or false"); }
  void operator()(std::string* target) const { *target = as<std::string>("a text"); }
  void operator()(std::uint64_t* target) const { *target = as<std::int64_t>("a whole number"); }
  void operator()(int* target) const { *target = whole(number()); }
  void operator()(double* target) const { *target = number(); }
  template <class T>
  void operator()(std::optional<T>* target) const {
    (*this)(&target->emplace());
  }
  void operator()(std::vector<int>* target) const {
    const auto numbers = numbers_in(value_);
    if (!numbers) refuse("whole numbers");
    target->clear();
    for (const double number : *numbers) target->push_back(whole(number));
  }
  void operator()(Names* target) const {
    const auto* text = std::get_if<std::string>(&value_);
    *target = text != nullptr ? Names{*text} : as<Names>("texts");
  }
  void operator()(const Choice& choice) const {
    choice.set(find_choice(choice.names, as<std::string>("a text"), fmt::format("`{}`", name_)));
  }

 private:
  [[noreturn]] void refuse(const char* wanted) const {
    throw OptionTypeError(fmt::format("`{}` takes {}", name_, wanted));
  }
  template <class T>
  const T& as(const char* wanted) const {
    if (!std::holds_alternative<T>(value_)) refuse(wanted);
    return std::get<T>(value_);
  }
  double number() const {
    const auto numbers = numbers_in(value_);
    if (!numbers || numbers->size() != 1) refuse("one number");
    return numbers->front();
  }
  int whole(double number) const {
    if (!(std::abs(number) <= std::numeric_limits<int>::max()) || number != std::rint(number)) {
      refuse("whole numbers");
    }
    return static_cast<int>(number);
  }

  const char* name_;
  const Value& value_;
};

std::string describe(const Range& range) {
  const bool is_bounded = std::isfinite(range.most);
  if (range.excludes_least) {
    return fmt::format("a number above {}{}", range.least,
                       is_bounded ? fmt::format(", up to {}", range.most) : "");
  }
  if (!std::isfinite(range.least)) return "a number";
  return is_bounded ? fmt::format("{} to {}", range.least, range.most)
                    : fmt::format("{} or more", range.least);
}

/// Calls visit(text) for each path that an option holds.
void for_each_path(const OptionTable& table, const std::function<void(std::string&)>& visit) {
  for (const Option& option : table) {
    if (!option.traits.is_path) continue;
    const auto* list = std::get_if<Names*>(&option.target);
    for (std::string& path : list != nullptr
                                 ? std::span(**list)
                                 : std::span(std::get<std::string*>(option.target), 1)) {
      if (!path.empty()) visit(path);
    }
  }
}

}  // namespace

std::optional<Value> Option::get() const {
  return std::visit(Getter(), target);
}

void Option::set(const Value& value) const {
  std::visit(Setter(name, value), target);
}

OptionTable operator+(OptionTable table, const OptionTable& more) {
  table.insert(table.end(), more.begin(), more.end());
  return table;
}

OptionTable in_group(const char* group, OptionTable table) {
  for (Option& option : table) option.group = group;
  return table;
}

OptionTable select(const OptionTable& table, const Names& names) {
  OptionTable selected;
  for (const std::string& name : names) {
    const Option* option = find_option(table, name);
    if (option == nullptr) throw std::logic_error("there is no option " + name);
    selected.push_back(*option);
  }
  return selected;
}

const Option* find_option(const OptionTable& table, std::string_view name) {
  const auto found = std::find_if(table.begin(), table.end(),
                                  [&](const Option& option) { return option.name == name; });
  return found == table.end() ? nullptr : &*found;
}

Record settings_of(const OptionTable& table) {
  Record settings;
  for (const Option& option : table) {
    if (auto value = option.get()) settings.set(option.name, std::move(*value));
  }
  return settings;
}

std::vector<std::filesystem::path> paths_in(const OptionTable& table) {
  std::vector<std::filesystem::path> paths;
  for_each_path(table, [&](const std::string& path) { paths.emplace_back(path); });
  return paths;
}

void make_paths_absolute(const OptionTable& table) {
  for_each_path(table, [](std::string& path) { path = std::filesystem::absolute(path); });
}

void configure(const OptionTable& table, const Record& settings) {
  for (const Option& option : table) {
    if (const Value* value = settings.find(option.name)) option.set(*value);
  }
}

void check_ranges(const OptionTable& table) {
  for (const Option& option : table) {
    const Range& range = option.traits.range;
    const Value value = option.get().value_or(false);
    for (const double number : numbers_in(value).value_or(Numbers())) {
      const bool is_above = range.excludes_least ? number > range.least : number >= range.least;
      if (is_above && number <= range.most) continue;
      fail("`{}` is {}; give {}", option.name, number, describe(range));
    }
    if (option.traits.among.empty()) continue;
    for (const std::string& text : std::get<Names>(value)) {
      find_choice(option.traits.among, text, fmt::format("`{}`", option.name));
    }
  }
}

std::string spell_options(std::string_view message, const OptionTable& table, const Spell& spell) {
  std::string spelt;
  for (std::size_t open = message.find('`'); open != message.npos; open = message.find('`')) {
    const std::size_t close = message.find('`', open + 1);
    if (close == message.npos) break;
    const std::string_view inside = message.substr(open + 1, close - open - 1);
    const std::size_t sign = std::min(inside.find('='), inside.size());
    const Option* option = find_option(table, inside.substr(0, sign));
    if (option == nullptr) {
      spelt += message.substr(0, close + 1);
    } else {
      spelt += message.substr(0, open);
      spelt += spell(*option, inside.substr(std::min(sign + 1, inside.size())));
    }
    message.remove_prefix(close + 1);
  }
  return spelt += message;
}

}  // namespace parcella
