#include "parcella/cohort/cohort.hpp"
#include "bindings.hpp"
#include "host.hpp"
#include "parcella/core/error.hpp"
#include "readers.hpp"

namespace parcella::python {
namespace {

/// Runs `call` under the interpreter's lock. Dask's errors become messages without a traceback.
template <class Call>
auto with_dask(const Call& call) {
  const nb::gil_scoped_acquire lock;
  try {
    return call();
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    fail("Dask: {}", nb::str(error.value()).c_str());
  }
}

class DaskWorkers final : public Workers {
 public:
  DaskWorkers(const WorkerRequest& request, nb::handle client) {
    with_dask([&] {
      pool_ = nb::module_::import_("parcella._dask")
                  .attr("Pool")(client, request.scheduler, request.count);
    });
  }
  DaskWorkers(const DaskWorkers&) = delete;
  DaskWorkers& operator=(const DaskWorkers&) = delete;
  ~DaskWorkers() override {
    const nb::gil_scoped_acquire lock;
    const nb::object closed = nb::steal(PyObject_CallMethod(pool_.ptr(), "close", nullptr));
    if (!closed.is_valid()) PyErr_WriteUnraisable(pool_.ptr());
    pool_.reset();
  }

  void submit(const std::vector<std::string>& tasks) override {
    with_dask([&] {
      nb::list list;
      for (const std::string& task : tasks) list.append(nb::bytes(task.data(), task.size()));
      pool_.attr("submit")(list);
    });
  }

  std::vector<Answer> collect() override {
    return with_dask([&] {
      std::vector<Answer> answers;
      for (const nb::handle entry : pool_.attr("collect")()) {
        Answer& answer = answers.emplace_back(Answer{nb::cast<std::size_t>(entry[0])});
        if (entry[1].is_none()) continue;
        const auto bytes = nb::cast<nb::bytes>(entry[1]);
        answer.bytes.emplace(bytes.c_str(), bytes.size());
      }
      return answers;
    });
  }

  int count() const override {
    return with_dask([&] { return nb::cast<int>(pool_.attr("count")); });
  }

 private:
  nb::object pool_;
};

}  // namespace

cli::Host python_host(nb::handle client) {
  return {python_readers(), [client](const WorkerRequest& request) {
            return std::make_unique<DaskWorkers>(request, client);
          }};
}

void bind_cohort(nb::module_& module) {
  module.def(
      "run_cohort_task",
      [](const nb::bytes& task) {
        std::string bytes(task.c_str(), task.size());
        const ForeignReaders readers = python_readers();
        {
          const nb::gil_scoped_release unlocked;
          bytes = run_cohort_task(bytes, readers);
        }
        return nb::bytes(bytes.data(), bytes.size());
      },
      "task"_a);
  module.def(
      "cohort",
      [](const Keywords& keywords, nb::handle client, Job& job) {
        CohortOptions options;
        const cli::Host host = python_host(client);
        const Invocation call{.given = set_options(options_of(options), keywords),
                              .threads = job.threads,
                              .foreign = host.readers};
        job.run([&] { run_cohort(options, job.journal, host.start_workers, call); });
      },
      "keywords"_a, "client"_a.none(), "job"_a);
}

}  // namespace parcella::python
