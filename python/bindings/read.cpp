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
  const nb::gil_scoped_acquire lock;
  try {
    return work(nb::module_::import_(name));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception) || error.matches(PyExc_MemoryError)) throw;
    const std::string message = nb::str(error.value()).c_str();
    if (error.type().is(nb::handle(PyExc_ValueError))) fail("{}", message);
    fail("it cannot be read ({}: {}); copy or export it again",
         nb::str(error.type().attr("__name__")).c_str(), message);
  }
}

/// An object that any thread may let go of.
std::shared_ptr<nb::object> keep_alive(nb::object object) {
  return {new nb::object(std::move(object)), [](const nb::object* held) {
            const nb::gil_scoped_acquire lock;
            delete held;
          }};
}

struct ConvertedStore {
  fs::path store;
  std::string table;
  std::shared_ptr<const fs::path> h5ad;
};

void bind_read_options(nb::module_& module) {
  nb::class_<ReadOptions>(module, "ReadOptions")
      .def("__init__",
           [](ReadOptions* self) { new (self) ReadOptions{.foreign = python_readers()}; })
      .def_rw("library_key", &ReadOptions::sample_key)
      .def_rw("um_per_unit", &ReadOptions::um_per_unit)
      .def_rw("coordinates", &ReadOptions::coordinates)
      .def_rw("id_column", &ReadOptions::id_column)
      .def_rw("markers", &ReadOptions::markers)
      .def_rw("compartment", &ReadOptions::compartment)
      .def_rw("statistic", &ReadOptions::statistic)
      .def_rw("feature_types", &ReadOptions::feature_types)
      .def_rw("table", &ReadOptions::table)
      .def_rw("bin_size", &ReadOptions::bin_size)
      .def_rw("min_tissue", &ReadOptions::min_tissue)
      .def_rw("segmented", &ReadOptions::segmented)
      .def_rw("mask", &ReadOptions::mask)
      .def_rw("channels", &ReadOptions::channels)
      .def_rw("split_cores", &ReadOptions::split_cores)
      .def_rw("exclude_regions", &ReadOptions::exclude_regions)
      .def_rw("regions_scale", &ReadOptions::regions_scale)
      .def("zarr_as_h5ad", [](const ReadOptions& self, const fs::path& store) {
        return *self.foreign.zarr_as_h5ad(store, self.table);
      });
}

}  // namespace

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
  // A run reads its input, and then copies it to the result, so the last store is kept.
  const auto last = std::make_shared<ConvertedStore>();
  readers.zarr_as_h5ad = [last](const fs::path& store, const std::string& table) {
    return with_module("parcella._zarr", [&](const nb::module_& zarr) {
      if (!last->h5ad || last->store != store || last->table != table) {
        last->h5ad.reset();
        const nb::object copy = zarr.attr("TemporaryCopy")(store, table);
        const auto forget = [owner = keep_alive(copy)](const fs::path* h5ad) { delete h5ad; };
        *last = {store, table, {new fs::path(nb::cast<fs::path>(copy.attr("h5ad"))), forget}};
      }
      return last->h5ad;
    });
  };
  return readers;
}

void bind_read(nb::module_& module) {
  bind_read_options(module);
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
