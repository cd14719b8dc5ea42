#include "parcella/simulate/simulate.hpp"

#include "bindings.hpp"
#include "parcella/core/error.hpp"

namespace parcella::python {

void bind_simulate(nb::module_& module) {
  module.def("simulate", [](const Keywords& keywords, const Job& job) {
    SimulationOptions options;
    set_options(options_of(options), keywords);
    try {
      return job.compute([&] { return simulate(options); });
    } catch (const InputError& error) {
      // Names such as "features" mean something else in the other tables.
      throw InputError(with_keywords(error.what(), options_of(options)));
    }
  });
}

}  // namespace parcella::python
