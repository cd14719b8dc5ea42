#include "parcella/methods/scgp.hpp"

#include "bindings.hpp"

namespace parcella::python {

void bind_scgp(nb::module_& module) {
  nb::class_<ScgpOptions>(module, "ScgpOptions")
      .def(nb::init<>())
      .def_rw("n_domains", &ScgpOptions::n_domains)
      .def_rw("resolution", &ScgpOptions::resolution)
      .def_rw("n_neighbors", &ScgpOptions::neighbors)
      .def_rw("spatial_edges", &ScgpOptions::spatial_edges)
      .def_rw("damp_outliers", &ScgpOptions::damp_outliers)
      .def_rw("min_share", &ScgpOptions::min_share)
      .def_rw("smooth_rounds", &ScgpOptions::smooth_rounds);
  module.def("scgp", [](const ScgpOptions& options, const Dataset& dataset, TissueOptions tissue,
                        Job& job) {
    tissue.extra_bytes = kScgpExtraBytes;
    return job.compute([&] {
      return scgp(prepare_tissue(dataset, tissue, job.journal), options, tissue.seed, job.journal);
    });
  });
}

}  // namespace parcella::python
