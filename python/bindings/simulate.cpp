#include "parcella/simulate/simulate.hpp"

#include "bindings.hpp"

namespace parcella::python {

void bind_simulate(nb::module_& module) {
  nb::class_<SimulationOptions> options(module, "SimulationOptions");
  options.def(nb::init<>())
      .def_rw("n_samples", &SimulationOptions::samples)
      .def_rw("n_cells", &SimulationOptions::cells)
      .def_rw("n_domains", &SimulationOptions::domains)
      .def_rw("n_patches", &SimulationOptions::patches)
      .def_rw("imbalance", &SimulationOptions::imbalance)
      .def_rw("n_rare", &SimulationOptions::rare)
      .def_rw("absent", &SimulationOptions::absent)
      .def_rw("n_features", &SimulationOptions::features)
      .def_rw("depth", &SimulationOptions::depth)
      .def_rw("purity", &SimulationOptions::purity)
      .def_rw("noise", &SimulationOptions::noise)
      .def_rw("batch_effect", &SimulationOptions::batch_effect)
      .def_rw("effect", &SimulationOptions::effect)
      .def_rw("seed", &SimulationOptions::seed);
  def_choice(options, "pattern", &SimulationOptions::pattern);
  def_choice(options, "layout", &SimulationOptions::layout);
  def_choice(options, "values", &SimulationOptions::values);
  module.def("simulate", [](const SimulationOptions& given, const Job& job) {
    return job.compute([&] { return simulate(given); });
  });
}

}  // namespace parcella::python
