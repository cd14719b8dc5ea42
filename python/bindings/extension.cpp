#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>

#include "bindings.hpp"
#include "parcella/store/reference_file.hpp"
#include "parcella/store/staging.hpp"

namespace parcella::python {
namespace {

void bind_reference(nb::module_& module) {
  nb::class_<ReferenceOptions> options(module, "ReferenceOptions");
  options.def(nb::init<>()).def_rw("n_pseudo_nodes", &ReferenceOptions::pseudo_node_count);
  def_choice(options, "pseudo_nodes", &ReferenceOptions::pseudo_nodes);

  nb::class_<Reference>(module, "Reference")
      .def_ro("domains", &Reference::domains)
      .def_prop_ro("features", [](const Reference& self) { return self.model.names; })
      .def("equals", [](const Reference& self, const Reference& other) { return self == other; })
      .def("edit", &edit_reference)
      .def_static("load", &read_reference)
      .def("save", [](const Reference& self, const std::filesystem::path& path, bool force) {
        StagedFile file(path, force);
        write_reference(file.path(), self);
        file.commit();
      });
  module.def("build_reference",
             [](const ReferenceOptions& options, const Dataset& dataset, const Categorical& labels,
                const TissueOptions& tissue, Job& job) {
               return job.compute(
                   [&] { return build_reference(dataset, labels, tissue, options, job.journal); });
             });
  module.def("reference_of", [](const Dataset& dataset, const DomainResult& result,
                                const TissueOptions& tissue, Job& job) {
    return job.compute([&] { return reference_of(dataset, result, tissue); });
  });
}

}  // namespace

void bind_extension(nb::module_& module) {
  bind_reference(module);
  nb::class_<ExtensionOptions> options(module, "ExtensionOptions");
  options.def(nb::init<>())
      .def_rw("novel", &ExtensionOptions::novel)
      .def_rw("novelty_threshold", &ExtensionOptions::novelty_threshold)
      .def_rw("n_neighbors", &ExtensionOptions::neighbors)
      .def_rw("n_reference_neighbors", &ExtensionOptions::reference_neighbors)
      .def_rw("ratio", &ExtensionOptions::ratio)
      .def_rw("resolution", &ExtensionOptions::resolution);
  def_choice(options, "variant", &ExtensionOptions::variant);
  module.def("extend", [](const Reference& reference, const ExtensionOptions& options,
                          const Dataset& dataset, const TissueOptions& tissue, Job& job) {
    return job.compute([&] { return extend(dataset, reference, tissue, options, job.journal); });
  });
}

}  // namespace parcella::python
