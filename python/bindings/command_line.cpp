#include "host.hpp"

namespace parcella::python {

void bind_command_line(nb::module_& module) {
  module.def(
      "run_command_line",
      [](const std::vector<nb::bytes>& encoded) {
        Names arguments;  // They come as bytes, since file names need not be valid text.
        for (const nb::bytes& bytes : encoded) arguments.emplace_back(bytes.c_str(), bytes.size());
        const cli::Host host = python_host(nb::handle(Py_None));
        const nb::gil_scoped_release unlocked;
        return cli::run(arguments, host);
      },
      "arguments"_a);
  bind_cohort(module);
}

}  // namespace parcella::python
