#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>

#include "bindings.hpp"
#include "parcella/features/seams.hpp"
#include "parcella/store/reference_file.hpp"
#include "parcella/store/staging.hpp"
#include "parcella/workflow/method.hpp"

namespace parcella::python {
namespace {

/// A method with all its options checked, and what it needs of an AnnData.
struct Run {
  Run(Method given, const Keywords& keywords) : method(std::move(given)) {
    set_options(method.options + options_of(tissue) + select(options_of(read), {"features"}),
                keywords);
    read = prepare_method(method, read, tissue);
  }

  Method method;
  ReadOptions read{.everything = false};
  TissueOptions tissue;
};

void bind_reference(nb::module_& module) {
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
}

void bind_result(nb::module_& module) {
  nb::class_<DomainResult>(module, "DomainResult")
      .def(nb::init<>())
      .def_rw("method", &DomainResult::method)
      .def_rw("domains", &DomainResult::domains)
      .def_rw("columns", &DomainResult::columns)
      .def_rw("tables", &DomainResult::tables)
      .def_prop_ro("settings", [](const DomainResult& self) { return to_dict(self.settings); })
      .def_prop_ro("has_own_reference",
                   [](const DomainResult& self) { return self.reference || self.encoder; })
      .def("confidence", [](const DomainResult& self) { return to_array(self.confidence); })
      .def("set_confidence",
           [](DomainResult& self, const InputVector<float>& confidence) {
             self.confidence = to_vector(confidence);
           })
      .def("embeddings",
           [](const DomainResult& self) {
             std::map<std::string, Array<float>> arrays;
             for (const auto& [name, matrix] : self.embeddings) arrays[name] = to_array(matrix);
             return arrays;
           })
      .def("set_embedding",
           [](DomainResult& self, const std::string& name, const InputMatrix<float>& matrix) {
             self.embeddings[name] = to_matrix(matrix);
           });
}

void bind_run(nb::module_& module) {
  nb::class_<Method>(module, "Method")
      .def_static("named",
                  [](const std::string& name) {
                    for (const Method& method : all_methods()) {
                      if (method.name == name) return method;
                    }
                    throw nb::key_error(name.c_str());
                  })
      .def_static("partition",
                  [](const std::vector<std::pair<std::string, Names>>& lists) {
                    PartitionOptions options;
                    for (const auto& [name, features] : lists)
                      options.marker_lists.push_back({name, features});
                    return partition_method(std::move(options));
                  })
      .def_static("extension", [](const Reference& reference) {
        return extension_method({.reference = std::make_shared<Reference>(reference)});
      });

  nb::class_<Run>(module, "Run")
      .def(nb::init<Method, const Keywords&>())
      .def_prop_ro("needs_all_columns", [](const Run& self) { return self.read.everything; })
      .def_prop_ro("columns", [](const Run& self) { return self.read.annotations; })
      .def_prop_ro("embeddings", [](const Run& self) { return self.read.embeddings; })
      .def("find_domains",
           [](const Run& self, const Dataset& dataset, Job& job) {
             return job.compute([&] {
               return find_domains(self.method, dataset, self.read, self.tissue, job.journal);
             });
           })
      .def("reference",
           [](const Run& self, const Dataset& dataset, const DomainResult& result, Job& job) {
             return job.compute([&] { return reference_of(dataset, result, self.tissue); });
           });
}

}  // namespace

void bind_methods(nb::module_& module) {
  bind_reference(module);
  bind_result(module);
  bind_run(module);
}

}  // namespace parcella::python
