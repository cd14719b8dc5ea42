#include "parcella/core/dataset.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "parcella/core/error.hpp"
#include "parcella/readers/inspect.hpp"

namespace parcella::python {
namespace {

template <class Input>
auto borrow(const Input& array) {
  using T = std::remove_const_t<typename Input::Scalar>;
  return SharedArray<T>({array.data(), array.size()}, std::make_shared<const Input>(array));
}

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
      .def("arrays",
           [](const Values& self) {
             return std::tuple(hand_over(self.data), hand_over(self.columns),
                               hand_over(self.offsets));
           })
      .def("total", total_of, nb::call_guard<nb::gil_scoped_release>())
      .def_static("dense",
                  [](const InputMatrix<float>& matrix) {
                    return Values{matrix.shape(0), matrix.shape(1), borrow(matrix)};
                  })
      .def_static(
          "sparse",
          [](std::size_t cols, const InputVector<std::int64_t>& offsets,
             const InputVector<Index>& columns, const InputVector<float>& data, const Job& job) {
            return job.compute([&] {
              return Values::sparse(cols, borrow(offsets), borrow(columns), borrow(data));
            });
          })
      .def_static("one_hot", [](const Categorical& column) {
        return Values::one_hot(column.codes, column.levels.size());
      });
}

}  // namespace

void bind_dataset(nb::module_& module) {
  bind_table(module);
  bind_values(module);
  nb::class_<Dataset> dataset(module, "Dataset");
  dataset.def(nb::init<>())
      .def_rw("cell_ids", &Dataset::cell_ids)
      .def_rw("samples", &Dataset::samples)
      .def_prop_rw(
          "coordinates", [](const Dataset& self) { return to_array(self.coordinates); },
          [](Dataset& self, const InputMatrix<double>& given) {
            self.coordinates = to_matrix(given);
          },
          nb::rv_policy::move)
      .def_rw("um_per_unit", &Dataset::um_per_unit, nb::for_setter(nb::arg("value").none()))
      .def_rw("values", &Dataset::values)
      .def_rw("feature_names", &Dataset::feature_names)
      .def_rw("passive_features", &Dataset::passive_features)
      .def_rw("annotations", &Dataset::annotations)
      .def("set_embedding",
           [](Dataset& self, const std::string& name, const InputMatrix<float>& matrix) {
             self.embeddings[name] = to_matrix(matrix);
           })
      .def("embeddings",
           [](const Dataset& self) {
             std::map<std::string, Array<float>> arrays;
             for (const auto& [name, matrix] : self.embeddings) arrays[name] = to_array(matrix);
             return arrays;
           })
      .def("validate",
           [](const Dataset& self, const Job& job) { job.run([&] { validate(self); }); });
  def_choice(dataset, "kind", &Dataset::kind);
}

}  // namespace parcella::python
