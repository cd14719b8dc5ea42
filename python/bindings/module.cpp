#include <nanobind/stl/function.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>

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

namespace {

void bind_job(nb::module_& module) {
  nb::class_<Job>(module, "Job")
      .def(
          "__init__",
          [](Job* self, int threads, std::function<void(const std::string&)> note) {
            new (self) Job{threads, Journal({.note = std::move(note)})};
          },
          "threads"_a, "note"_a.none())
      .def_prop_ro("choices", [](const Job& job) { return job.journal.choices(); })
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
  bind_tissue(module);
  bind_steps(module);
  bind_scgp(module);
  bind_extension(module);
  bind_analysis(module);
  bind_report(module);
  bind_partition(module);
  bind_sgae(module);

  bind_command_line(module);
}
