#include <nanobind/stl/filesystem.h>

#include "parcella/core/error.hpp"
#include "parcella/methods/edit.hpp"
#include "parcella/readers/marks.hpp"
#include "parcella/workflow/edit.hpp"
#include "store/cohort_folder.hpp"
#include "study.hpp"

namespace parcella::python {
namespace {

DomainResult correct(OpenStudy& open, const Table& columns, const Marks& marks, bool refit,
                     const Reference* reference) {
  const Study& study = open.study;
  Journal& journal = open.job.journal;
  DomainResult start = study.result();
  start.columns = columns;
  start.settings = study.run().settings;
  copy_findings({.choices = study.run().choices}, journal);
  return open.job.compute([&] {
    Journal unshown;
    DomainResult result =
        refit && !marks.marks.empty()
            ? Guide(study.dataset(), study.options(), unshown).fit(start, marks, journal)
            : edit_domains(study.dataset(), start, marks, journal);
    if (reference == nullptr) return result;
    inherit_reference(result, *reference, marks);
    if (result.encoder) {
      result.reference =
          std::make_shared<const Reference>(reference_of(study.dataset(), result, study.options()));
    }
    return result;
  });
}

}  // namespace

void bind_edit(nb::module_& module) {
  nb::class_<Marks>(module, "Marks")
      .def(nb::init<>())
      .def_rw("level", &Marks::level)
      .def_rw("rename", &Marks::rename)
      .def_rw("colors", &Marks::colors)
      .def_static(
          "parse",
          [](const std::string& text, std::optional<double> scale) {
            return parse_marks(text, scale);
          },
          "text"_a, "scale"_a.none())
      .def_static(
          "read",
          [](const Names& files, std::optional<double> scale) { return read_marks(files, scale); },
          "files"_a, "scale"_a.none())
      .def("mark_column", [](Marks& self, const OpenStudy& open, const std::string& name) {
        self.marks = to_marks(open.study.dataset(), open.study.column(name));
        if (self.marks.empty()) fail("the column '{}' is empty; name a few cells' domain", name);
      });
  module.def("guide_method", [](const Marks& marks) { return guide_method({}, marks); });
  module.def("choose_colors", [](DomainResult& result, const NameMap& colors) {
    if (colors_of(result.domains.levels, colors) != colors_of(result)) set_colors(result, colors);
  });
  module.def("correct", correct, "study"_a, "columns"_a, "marks"_a, "refit"_a,
             "reference"_a.none());
  module.def("check_recolored", check_recolored);
  module.def("own_reference", [](const DomainResult& result) {
    return result.reference ? std::optional(*result.reference) : std::nullopt;
  });
}

}  // namespace parcella::python
