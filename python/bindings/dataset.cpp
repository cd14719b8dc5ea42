#include "parcella/core/dataset.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "parcella/analysis/frames.hpp"
#include "parcella/core/error.hpp"

namespace parcella::python {
namespace {

/// Without a copy: a dataset that becomes an AnnData is not used again.
template <class T>
Array<T> hand_over(const SharedArray<T>& values) {
  if (values.empty()) return to_array(std::vector<T>());
  const nb::capsule owner(new SharedArray<T>(values),
                          [](void* held) noexcept { delete static_cast<SharedArray<T>*>(held); });
  return {const_cast<T*>(values.data()), {values.size()}, owner};
}

struct ColumnConverter {
  template <class Number>
  nb::object operator()(const std::vector<Number>& numbers) const {
    return nb::cast(to_array(numbers));
  }
  nb::object operator()(const std::vector<std::string>& texts) const { return nb::cast(texts); }
  nb::object operator()(const Categorical& column) const {
    return nb::cast(column, nb::rv_policy::copy);
  }
};

void bind_table(nb::module_& module) {
  nb::class_<Categorical>(module, "Categorical")
      .def(
          "__init__",
          [](Categorical* self, const InputVector<Index>& codes, std::vector<std::string> levels) {
            for (std::size_t row = 0; row < codes.size(); ++row) {
              if (codes(row) >= static_cast<Index>(levels.size())) fail("a code has no category");
            }
            new (self) Categorical{to_vector(codes), std::move(levels)};
          },
          "codes"_a, "levels"_a)
      .def_prop_ro(
          "codes", [](const Categorical& self) { return to_array(self.codes); },
          nb::rv_policy::move)
      .def_ro("levels", &Categorical::levels);

  nb::class_<Table>(module, "Table")
      .def(nb::init<>())
      .def("set_numbers",
           [](Table& self, std::string name, const InputVector<double>& numbers) {
             self.set(std::move(name), to_vector(numbers));
           })
      .def("set_integers",
           [](Table& self, std::string name, const InputVector<std::int64_t>& integers) {
             self.set(std::move(name), to_vector(integers));
           })
      .def("set_categories", [](Table& self, std::string name,
                                const Categorical& column) { self.set(std::move(name), column); })
      .def("to_dict", [](const Table& self) {
        nb::typed<nb::dict, nb::str, nb::any> columns;
        for (const auto& [name, column] : self) {
          columns[nb::cast(name)] = std::visit(ColumnConverter(), column);
        }
        return columns;
      });
}

void bind_values(nb::module_& module) {
  nb::class_<Values>(module, "Values")
      .def_prop_ro("shape", [](const Values& self) { return std::tuple(self.rows, self.cols); })
      .def("arrays", [](const Values& self) {
        return std::tuple(hand_over(self.data), hand_over(self.columns), hand_over(self.offsets));
      });
}

}  // namespace

void bind_dataset(nb::module_& module) {
  bind_table(module);
  bind_values(module);
  nb::class_<Dataset>(module, "Dataset")
      .def_ro("cell_ids", &Dataset::cell_ids)
      .def_ro("samples", &Dataset::samples)
      .def_prop_ro(
          "coordinates", [](const Dataset& self) { return to_array(self.coordinates); },
          nb::rv_policy::move)
      .def("input_coordinates",
           [](const Dataset& self) { return to_array(input_coordinates(self)); })
      .def_ro("um_per_unit", &Dataset::um_per_unit)
      .def_ro("values", &Dataset::values)
      .def_ro("feature_names", &Dataset::feature_names)
      .def_ro("feature_aliases", &Dataset::feature_aliases)
      .def_ro("annotations", &Dataset::annotations)
      .def("drop_values",
           [](Dataset& self) {
             self.values = Values::dense(Matrix<float>(self.size(), 0));
             self.feature_names.clear();
           })
      .def("embeddings", [](const Dataset& self) {
        std::map<std::string, Array<float>> arrays;
        for (const auto& [name, matrix] : self.embeddings) arrays[name] = to_array(matrix);
        return arrays;
      });
}

}  // namespace parcella::python
