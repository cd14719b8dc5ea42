#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <functional>

#include "parcella/core/journal.hpp"
#include "parcella/core/options.hpp"
#include "parcella/core/table.hpp"

namespace parcella::python {

namespace nb = nanobind;
using nb::literals::operator""_a;  // NOLINT(misc-unused-using-decls)

// One file each.

void bind_dataset(nb::module_& module);
void bind_read(nb::module_& module);

void bind_options(nb::module_& module);
void bind_methods(nb::module_& module);
void bind_steps(nb::module_& module);
void bind_analysis(nb::module_& module);
void bind_edit(nb::module_& module);
void bind_images(nb::module_& module);
void bind_view(nb::module_& module);
void bind_figures(nb::module_& module);
void bind_simulate(nb::module_& module);
void bind_command_line(nb::module_& module);

template <class T>
using InputVector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
template <class T>
using InputMatrix = nb::ndarray<const T, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
template <class T>
using Array = nb::ndarray<nb::numpy, T>;

template <class T>
std::vector<T> to_vector(const InputVector<T>& array) {
  return {array.data(), array.data() + array.size()};
}

template <class T>
Matrix<T> to_matrix(const InputMatrix<T>& array) {
  return {array.shape(0), array.shape(1),
          std::vector<T>(array.data(), array.data() + array.size())};
}

/// Moves `container` to the heap, where it lives as long as the array that shows it.
template <class T, class Container>
Array<T> own_as_array(Container container, std::initializer_list<std::size_t> shape) {
  auto* owned = new Container(std::move(container));
  const nb::capsule owner(owned, [](void* held) noexcept { delete static_cast<Container*>(held); });
  return {owned->data(), shape, owner};
}

template <class T>
Array<T> to_array(std::vector<T> values) {
  const std::size_t size = values.size();
  return own_as_array<T>(std::move(values), {size});
}

template <class T>
Array<T> to_array(Matrix<T> matrix) {
  const std::size_t rows = matrix.rows();
  const std::size_t cols = matrix.cols();
  return own_as_array<T>(std::move(matrix), {rows, cols});
}

/// One call from Python: its thread count, and the journal that it fills.
struct Job {
  int threads = 0;
  Journal journal;

  /// Runs `work` without the interpreter's lock. Ctrl-C ends it with KeyboardInterrupt.
  void run(const std::function<void()>& work) const;

  template <class Work>
  auto compute(Work&& work) const {
    std::decay_t<decltype(work())> result;
    run([&] { result = work(); });
    return result;
  }
};

/// Options under their Python names. None stands for one that is not given.
using Keywords = nb::typed<nb::dict, nb::str, nb::any>;

/// Returns the names of the options that were given.
Names set_options(const OptionTable& table, const Keywords& keywords);

template <class Options>
Options from_keywords(const Keywords& keywords) {
  Options options;
  set_options(options_of(options), keywords);
  check_ranges(options_of(options));
  return options;
}

/// The message with the options that it names as Python's keywords.
std::string with_keywords(std::string_view message);
std::string with_keywords(std::string_view message, const OptionTable& table);

using Entries = std::vector<std::pair<std::string, Value>>;
Record to_record(const Entries& entries);
Keywords to_dict(const Record& record);

}  // namespace parcella::python
