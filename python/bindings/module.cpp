#include <nanobind/stl/function.h>

#include "bindings.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/version.hpp"

namespace parcella::python {

void Job::run(const std::function<void()>& work) const {
  std::optional<nb::python_error> raised;
  const auto should_stop = [&] {
    const nb::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0) raised.emplace();
    return raised.has_value();
  };
  try {
    const nb::gil_scoped_release unlocked;
    run_with_threads(threads, should_stop, work);
  } catch (const Interrupted&) {
    if (!raised) throw;
    throw std::move(*raised);
  }
}

Record to_record(const Entries& entries) {
  Record record;
  for (const auto& [name, value] : entries) record.set(name, value);
  return record;
}

Keywords to_dict(const Record& record) {
  Keywords entries;
  for (const auto& [name, value] : record) entries[name.c_str()] = value;
  return entries;
}

namespace {

void bind_job(nb::module_& module) {
  nb::class_<Job>(module, "Job")
      .def(
          "__init__",
          [](Job* self, int threads, std::function<void(const std::string&)> note) {
            new (self) Job{threads, Journal({.note = std::move(note)})};
          },
          "threads"_a, "note"_a.none())
      .def_prop_ro("choices", [](const Job& job) { return to_dict(job.journal.choices()); })
      .def_prop_ro("warnings", [](const Job& job) { return job.journal.warnings(); })
      .def_prop_ro("seconds", [](const Job& job) { return job.journal.seconds(); });
}

}  // namespace
}  // namespace parcella::python

NB_MODULE(_core, module) {
  using namespace parcella::python;
  module.attr("version") = parcella::version();
  bind_job(module);
  bind_dataset(module);
  bind_read(module);
  bind_simulate(module);
  bind_options(module);
  bind_methods(module);
  bind_steps(module);
  bind_images(module);
  bind_analysis(module);
  bind_edit(module);
  bind_view(module);
  bind_figures(module);
  bind_command_line(module);
}
