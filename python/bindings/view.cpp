#include "parcella/workflow/view.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>

#include "io/files.hpp"
#include "parcella/methods/edit.hpp"
#include "parcella/readers/marks.hpp"
#include "parcella/store/staging.hpp"
#include "study.hpp"

namespace parcella::python {
namespace {

using Save = std::function<std::string(const std::string& geojson, bool refit)>;

/// Python must close it: stopping waits for requests, which may need the interpreter.
struct OpenViewer {
  std::optional<Guide> guide;
  std::optional<Viewer> viewer;
};

void open_viewer(OpenViewer& self, OpenStudy& open, const ReportContent& content, const Save& save,
                 const std::filesystem::path& draft, int port) {
  const Study& study = open.study;
  const auto apply = [&](const Marks& marks, bool refit, Journal& journal) {
    return refit && !marks.marks.empty()
               ? self.guide->fit(study.result(), marks, journal)
               : edit_domains(study.dataset(), study.result(), marks, journal);
  };
  const auto save_marks = [save](const Marks& marks, bool refit) {
    try {
      return save(to_geojson(marks), refit);
    } catch (const nb::python_error& error) {
      const nb::gil_scoped_acquire lock;
      throw std::runtime_error(nb::str(error.value()).c_str());
    }
  };
  const Corrector corrector{apply, save_marks, draft, open.job.threads};
  open.job.run([&] {
    Journal unshown;
    self.guide.emplace(study.dataset(), study.options(), unshown);
    self.viewer.emplace(study, content, corrector, port);
  });
}

}  // namespace

void bind_view(nb::module_& module) {
  module.def("write_text", [](const fs::path& path, const std::string& text, bool force) {
    StagedFile file(path, force);
    write_file(file.path(), text);
    file.commit();
  });
  nb::class_<OpenViewer>(module, "Viewer")
      .def(nb::init<>())
      .def("open", open_viewer, nb::keep_alive<1, 2>())
      .def("url", [](const OpenViewer& self) { return self.viewer.value().url(); })
      .def(
          "close", [](OpenViewer& self) { self.viewer.reset(); },
          nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace parcella::python
