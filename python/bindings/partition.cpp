#include "parcella/methods/partition.hpp"

#include "bindings.hpp"

namespace parcella::python {

void bind_partition(nb::module_& module) {
  nb::class_<Modality>(module, "Modality").def(nb::init<std::string, double>());
  nb::class_<MarkerList>(module, "MarkerList")
      .def(nb::init<std::string, std::vector<std::string>>());
  nb::class_<PartitionOptions>(module, "PartitionOptions")
      .def(nb::init<>())
      .def_rw("n_domains", &PartitionOptions::n_domains)
      .def_rw("levels", &PartitionOptions::levels)
      .def_rw("modalities", &PartitionOptions::modalities)
      .def_rw("marker_lists", &PartitionOptions::marker_lists)
      .def_rw("within", &PartitionOptions::within)
      .def_rw("within_key", &PartitionOptions::within_key)
      .def_rw("sketch_size", &PartitionOptions::sketch_size);
  module.def("partition", [](const PartitionOptions& options, const Dataset& dataset,
                             const TissueOptions& tissue, Job& job) {
    return job.compute([&] { return partition(dataset, tissue, options, job.journal); });
  });
}

}  // namespace parcella::python
