#include "bindings.hpp"
#include "cli/run.hpp"
#include "readers.hpp"

namespace parcella::python {

void bind_command_line(nb::module_& module) {
  module.def(
      "run_command_line",
      // File names need not be valid text, so the arguments come as bytes.
      [](const std::vector<nb::bytes>& encoded) {
        std::vector<std::string> arguments;
        arguments.reserve(encoded.size());
        for (const nb::bytes& bytes : encoded) arguments.emplace_back(bytes.c_str(), bytes.size());
        const cli::Host host{.readers = python_readers()};
        const nb::gil_scoped_release unlocked;
        return cli::run(arguments, host);
      },
      "arguments"_a);
}

}  // namespace parcella::python
