#include "parcella/methods/sgae.hpp"

#include "bindings.hpp"

namespace parcella::python {

void bind_sgae(nb::module_& module) {
  using Model = SgaeModelOptions;
  nb::class_<Model>(module, "SgaeModelOptions")
      .def_rw("hidden", &Model::hidden)
      .def_rw("latent", &Model::latent)
      .def_rw("noise", &Model::noise)
      .def_rw("edge_removal", &Model::edge_removal)
      .def_rw("teleport", &Model::teleport)
      .def_rw("diffusion_rounds", &Model::diffusion_rounds)
      .def_rw("reconstruction_weight", &Model::reconstruction_weight)
      .def_rw("adjacency_weight", &Model::adjacency_weight)
      .def_rw("cell_redundancy_weight", &Model::cell_redundancy_weight)
      .def_rw("feature_redundancy_weight", &Model::feature_redundancy_weight)
      .def_rw("guidance_weight", &Model::guidance_weight)
      .def_rw("learning_rate", &Model::learning_rate)
      .def_rw("steps", &Model::steps)
      .def_rw("guided_steps", &Model::guided_steps)
      .def_rw("tolerance", &Model::tolerance)
      .def_rw("batch_cells", &Model::batch_cells);

  nb::class_<SgaeOptions> settings(module, "SgaeOptions");
  settings.def(nb::init<>())
      .def_rw("n_domains", &SgaeOptions::n_domains)
      .def_rw("refine", &SgaeOptions::refine)
      .def_rw("reach", &SgaeOptions::reach)
      .def_rw("spatial_factors", &SgaeOptions::spatial_factors)
      .def_rw("cross_weight", &SgaeOptions::cross_weight)
      .def_rw("n_preclusters", &SgaeOptions::preclusters)
      .def_rw("model", &SgaeOptions::model);
  def_choice(settings, "aim", &SgaeOptions::aim);
  def_choice(settings, "clustering", &SgaeOptions::clustering);

  module.def("sgae", [](const SgaeOptions& options, const Dataset& dataset, TissueOptions tissue,
                        Job& job) {
    tissue.extra_bytes = kSgaeExtraBytes;
    return job.compute([&] {
      return sgae(prepare_tissue(dataset, tissue, job.journal), options, tissue.seed, job.journal);
    });
  });
}

}  // namespace parcella::python
