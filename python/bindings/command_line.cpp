#include "host.hpp"

namespace parcella::python {

std::vector<std::string> to_arguments(const std::vector<nb::bytes>& encoded) {
  std::vector<std::string> arguments;
  arguments.reserve(encoded.size());
  for (const nb::bytes& bytes : encoded) arguments.emplace_back(bytes.c_str(), bytes.size());
  return arguments;
}

void bind_command_line(nb::module_& module) {
  module.def(
      "run_command_line",
      [](const std::vector<nb::bytes>& encoded) {
        const std::vector<std::string> arguments = to_arguments(encoded);
        const cli::Host host = python_host(nb::handle(Py_None));
        const nb::gil_scoped_release unlocked;
        return cli::run(arguments, host);
      },
      "arguments"_a);
  bind_cohort(module);
}

}  // namespace parcella::python
