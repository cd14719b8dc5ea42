// Python's keywords as the library's options, and the library's messages in Python's terms.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>

#include "bindings.hpp"
#include "parcella/cohort/cohort.hpp"
#include "parcella/core/error.hpp"
#include "parcella/simulate/simulate.hpp"
#include "parcella/workflow/analyses.hpp"
#include "parcella/workflow/edit.hpp"
#include "parcella/workflow/reference.hpp"
#include "parcella/workflow/view.hpp"

namespace parcella::python {
namespace {

template <class Options>
OptionTable default_table() {
  static Options defaults;
  return options_of(defaults);
}

/// By command. Of options that share a name, messages spell the one in the earliest table.
const std::vector<std::pair<std::string, OptionTable>>& all_tables() {
  static const std::vector<Method> methods = all_methods();
  static const auto tables = [] {
    std::vector<std::pair<std::string, OptionTable>> all = {
        {"read", default_table<ReadOptions>()},
        {"tissue", default_table<TissueOptions>()},
        {"cohort", default_table<CohortOptions>()},
        {"reference", default_table<MakeReferenceOptions>()},
        {"describe", default_table<DescribeOptions>()},
        {"compare", default_table<CompareResultOptions>()},
        {"evaluate", default_table<EvaluateOptions>()},
        {"report", default_table<ReportOptions>()}};
    for (const Method& method : methods) all.emplace_back(method.name, method.options);
    all.emplace_back("edit", default_table<EditOptions>());
    all.emplace_back("guide", default_table<GuideOptions>());
    all.emplace_back("view", default_table<ViewOptions>());
    all.emplace_back("simulate", default_table<SimulationOptions>());
    return all;
  }();
  return tables;
}

bool is_list(nb::handle object) {
  return !nb::isinstance<nb::str>(object) && nb::hasattr(object, "__len__");
}

/// Labels are often numbers, and files are often paths.
std::string to_text(nb::handle object) {
  if (PyIndex_Check(object.ptr()) != 0) return nb::str(object).c_str();
  return nb::cast<std::filesystem::path>(object).string();
}

Value to_value(const Option& option, nb::handle object) {
  const auto& target = option.target;
  if (std::holds_alternative<bool*>(target)) return static_cast<bool>(nb::bool_(object));
  if (std::holds_alternative<std::uint64_t*>(target)) {
    return static_cast<std::int64_t>(nb::cast<std::uint64_t>(object));
  }
  if (!std::holds_alternative<std::string*>(target) && !std::holds_alternative<Names*>(target) &&
      !std::holds_alternative<Choice>(target)) {
    if (!is_list(object)) return nb::cast<double>(object);
    return nb::cast<std::vector<double>>(nb::list(object));
  }
  if (!is_list(object)) return to_text(object);
  Names texts;
  for (const nb::handle item : object) texts.push_back(to_text(item));
  return texts;
}

void raise_error(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto text = [](const std::exception& error) {
    const std::string message = with_keywords(error.what());
    return nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "replace"));
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const OptionTypeError& error) {
    PyErr_SetObject(PyExc_TypeError, text(error).ptr());
  } catch (const InputError& error) {
    const auto* of_file = dynamic_cast<const FileError*>(&error);
    const int number = of_file != nullptr ? static_cast<int>(of_file->cause()) : 0;
    if (number == 0) return PyErr_SetObject(PyExc_ValueError, text(error).ptr());
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(number, text(error)).ptr());
  } catch (const std::filesystem::filesystem_error& error) {
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), text(error)).ptr());
  }
}

}  // namespace

std::string with_keywords(std::string_view message, const OptionTable& table) {
  return spell_options(message, table, [](const Option& option, std::string_view value) {
    if (std::holds_alternative<bool*>(option.target)) {
      return fmt::format("`{}={}`", option.keyword(), value == "false" ? "False" : "True");
    }
    if (value.empty()) return fmt::format("`{}`", option.keyword());
    const bool is_number = value.find_first_not_of("0123456789.") == value.npos;
    return fmt::format("`{0}={1}{2}{1}`", option.keyword(), is_number ? "" : "\"", value);
  });
}

std::string with_keywords(std::string_view message) {
  static const OptionTable known = [] {
    OptionTable all;
    for (const auto& entry : all_tables()) all = std::move(all) + entry.second;
    return all;
  }();
  return with_keywords(message, known);
}

Names set_options(const OptionTable& table, const Keywords& keywords) {
  Names given;
  for (const auto [key, object] : keywords) {
    const auto keyword = nb::cast<std::string>(key);
    const auto found = std::find_if(table.begin(), table.end(), [&](const Option& option) {
      return option.keyword() == keyword;
    });
    const Option* option = found != table.end() ? &*found : find_option(table, keyword);
    if (option == nullptr) {
      throw OptionTypeError(fmt::format("unexpected keyword argument '{}'", keyword));
    }
    if (object.is_none()) continue;
    try {
      option->set(to_value(*option, object));
    } catch (const nb::cast_error&) {
      throw OptionTypeError(fmt::format("{} cannot be {}", keyword, nb::repr(object).c_str()));
    }
    given.emplace_back(option->name);
  }
  return given;
}

void bind_options(nb::module_& module) {
  nb::register_exception_translator(raise_error);
  module.def("with_keywords", [](const std::string& message) { return with_keywords(message); });
  module.def("option_help", [](const std::string& command) {
    std::map<std::string, std::string> help;
    for (const auto& [name, table] : all_tables()) {
      if (name != command) continue;
      for (const Option& option : table) help.emplace(option.keyword(), option.help);
    }
    return help;
  });
}

}  // namespace parcella::python
