#include <nanobind/stl/filesystem.h>

#include "bindings.hpp"
#include "parcella/core/error.hpp"
#include "parcella/readers/inspect.hpp"
#include "parcella/store/h5ad_writer.hpp"
#include "readers.hpp"

namespace parcella::python {
namespace {

namespace fs = std::filesystem;

/// Runs work(module) under the interpreter's lock, with the module imported only now.
template <class Work>
auto with_module(const char* name, const Work& work) {
  return with_python([&] { return work(nb::module_::import_(name)); });
}

/// A run reads its input, and then copies it to the result. So the last store is kept, and the
/// others for as long as they are in use.
struct OpenStores {
  std::map<std::pair<fs::path, std::string>, std::weak_ptr<const AnnData>> all;
  std::shared_ptr<const AnnData> last;
};

void bind_read_options(nb::module_& module) {
  nb::class_<ReadOptions>(module, "ReadOptions")
      .def("__init__",
           [](ReadOptions* self, const Keywords& keywords) {
             new (self) ReadOptions(from_keywords<ReadOptions>(keywords));
             self->foreign = python_readers();
             self->verbatim = self->feature_types.empty();
           })
      .def("read_zarr", [](const ReadOptions& self, const fs::path& store) {
        return dynamic_cast<const InMemory&>(*self.foreign.read_zarr(store, self.table)).elements();
      });
}

}  // namespace

std::shared_ptr<nb::object> keep_alive(nb::object object) {
  return {new nb::object(std::move(object)), [](const nb::object* held) {
            const nb::gil_scoped_acquire lock;
            delete held;
          }};
}

ForeignReaders python_readers() {
  ForeignReaders readers;
  readers.parquet_columns = [](const fs::path& file) {
    return with_module("parcella._parquet", [&](const nb::module_& parquet) {
      return nb::cast<std::vector<std::string>>(parquet.attr("column_names")(file));
    });
  };
  readers.parquet_rows = [](const fs::path& file, const auto& columns) -> ForeignReaders::Batches {
    const auto batches = with_module("parcella._parquet", [&](const nb::module_& parquet) {
      return keep_alive(parquet.attr("batches")(file, columns));
    });
    return [batches] {
      return with_module("builtins", [&](const nb::module_& builtins) -> std::optional<Table> {
        const nb::object batch = builtins.attr("next")(*batches, nb::none());
        if (batch.is_none()) return std::nullopt;
        return std::move(nb::cast<Table&>(batch));
      });
    };
  };
  const auto stores = std::make_shared<OpenStores>();
  readers.read_zarr = [stores](const fs::path& store, const std::string& table) {
    return with_module("parcella._zarr", [&](const nb::module_& zarr) {
      std::weak_ptr<const AnnData>& open = stores->all[{store, table}];
      stores->last = open.lock();
      if (!stores->last)
        open = stores->last = std::make_shared<InMemory>(zarr.attr("read_store")(store, table));
      return stores->last;
    });
  };
  return readers;
}

void bind_read(nb::module_& module) {
  bind_read_options(module);
  bind_anndata(module);
  nb::class_<Inspection>(module, "Inspection")
      .def_ro("dataset", &Inspection::dataset)
      .def_prop_ro("first_path", [](const Inspection& self) { return self.inputs.at(0).path; })
      .def_prop_ro("formats", [](const Inspection& self) {
        std::vector<std::string> formats;
        formats.reserve(self.inputs.size());
        for (const Findings& input : self.inputs) formats.push_back(input.format);
        return formats;
      });
  module.def("inspect_inputs",
             [](const std::vector<fs::path>& inputs, const ReadOptions& options, Job& job) {
               return job.compute([&] { return inspect_inputs(inputs, options, job.journal); });
             });
  module.def("write_h5ad", [](const fs::path& file, const std::vector<fs::path>& inputs,
                              const ReadOptions& options, const Dataset& dataset, Job& job) {
    job.run([&] { write_h5ad(file, {.inputs = inputs, .read = options}, dataset, job.journal); });
  });
}

}  // namespace parcella::python
