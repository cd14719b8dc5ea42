#include <nanobind/stl/filesystem.h>

#include "host.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella::python {
namespace {

std::filesystem::path write_example(const std::string& name, const std::filesystem::path& folder,
                                    Journal& journal) {
  const nb::gil_scoped_acquire lock;
  // The command handles Ctrl-C itself, so Python hears of it only here, between two files.
  const auto note = nb::cpp_function([&](const std::string& text) {
    check_interrupt();
    journal.note(text);
  });
  try {
    const nb::module_ examples = nb::module_::import_("parcella._example");
    return nb::cast<std::filesystem::path>(examples.attr("write_example")(name, folder, note));
  } catch (const nb::python_error& error) {
    check_interrupt();
    fail("{}", nb::str(error.value()).c_str());
  }
}

}  // namespace

void bind_command_line(nb::module_& module) {
  module.def(
      "run_command_line",
      [](const std::vector<nb::bytes>& encoded) {
        Names arguments;  // They come as bytes, since file names need not be valid text.
        for (const nb::bytes& bytes : encoded) arguments.emplace_back(bytes.c_str(), bytes.size());
        cli::Host host = python_host(nb::handle(Py_None));
        host.write_example = write_example;
        const nb::gil_scoped_release unlocked;
        return cli::run(arguments, host);
      },
      "arguments"_a);
  bind_cohort(module);
}

}  // namespace parcella::python
