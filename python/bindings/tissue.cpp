#include "parcella/methods/tissue.hpp"

#include <nanobind/stl/map.h>

#include "bindings.hpp"
#include "parcella/methods/result.hpp"

namespace parcella::python {
namespace {

void bind_options(nb::module_& module) {
  nb::class_<FeatureOptions> features(module, "FeatureOptions");
  features.def_rw("exclude", &FeatureOptions::exclude)
      .def_rw("min_counts", &FeatureOptions::min_counts)
      .def_rw("n_top_genes", &FeatureOptions::variable_genes)
      .def_rw("n_components", &FeatureOptions::components)
      .def_rw("batch_key", &FeatureOptions::batch_key);
  def_choice(features, "normalize", &FeatureOptions::normalize);
  def_choice(features, "batch_correction", &FeatureOptions::batch_correction);

  nb::class_<SpatialOptions> spatial(module, "SpatialOptions");
  spatial.def_rw("max_edge", &SpatialOptions::max_edge);
  def_choice(spatial, "layout", &SpatialOptions::layout);

  nb::class_<TissueOptions>(module, "TissueOptions")
      .def(nb::init<>())
      .def_rw("features", &TissueOptions::features)
      .def_rw("spatial", &TissueOptions::spatial)
      .def_rw("seed", &TissueOptions::seed);
}

void bind_result(nb::module_& module) {
  nb::class_<DomainResult>(module, "DomainResult")
      .def_ro("method", &DomainResult::method)
      .def_ro("domains", &DomainResult::domains)
      .def_ro("columns", &DomainResult::columns)
      .def_ro("tables", &DomainResult::tables)
      .def_prop_ro("has_own_reference",
                   [](const DomainResult& self) { return self.reference || self.encoder; })
      .def("confidence", [](const DomainResult& self) { return to_array(self.confidence); })
      .def("embeddings", [](const DomainResult& self) {
        std::map<std::string, Array<float>> arrays;
        for (const auto& [name, matrix] : self.embeddings) arrays[name] = to_array(matrix);
        return arrays;
      });
}

}  // namespace

void bind_tissue(nb::module_& module) {
  bind_options(module);
  bind_result(module);
}

}  // namespace parcella::python
