#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>

#include "bindings.hpp"
#include "parcella/store/amendment.hpp"
#include "readers.hpp"

namespace parcella::python {
namespace {

template <class Input>
auto borrow(nb::handle object) {
  using T = std::remove_const_t<typename Input::Scalar>;
  const auto array = std::make_shared<const Input>(nb::cast<Input>(object));
  return SharedArray<T>({array->data(), array->size()}, array);
}

}  // namespace

template <class Result, class... Arguments>
Result InMemory::ask(const char* method, const Arguments&... arguments) const {
  return with_python([&] { return nb::cast<Result>(elements_->attr(method)(arguments...)); });
}

std::size_t InMemory::size() const {
  return ask<std::size_t>("size");
}

bool InMemory::has(const std::string& path) const {
  return ask<bool>("has", path);
}

Names InMemory::names(const std::string& path) const {
  return ask<Names>("names", path);
}

Names InMemory::index(const std::string& frame) const {
  return ask<Names>("index", frame);
}

std::optional<Column> InMemory::column(const std::string& frame, const std::string& name) const {
  const auto table = ask<Table>("column", frame, name);
  return table.empty() ? std::nullopt : std::optional(table.begin()->second);
}

std::optional<Values> InMemory::values(const std::string& path, std::size_t rows,
                                       std::optional<std::size_t> cols) const {
  auto lent = with_python([&]() -> std::optional<Values> {
    const nb::object parts = elements_->attr("values")(path);
    if (parts.is_none()) return std::nullopt;
    if (nb::len(parts) == 1) {
      const auto matrix = nb::cast<InputMatrix<float>>(parts[0]);
      return Values{matrix.shape(0), matrix.shape(1), borrow<InputMatrix<float>>(parts[0])};
    }
    return Values{nb::len(nb::object(parts[1])) - 1, nb::cast<std::size_t>(parts[0]),
                  borrow<InputVector<float>>(parts[3]), borrow<InputVector<Index>>(parts[2]),
                  borrow<InputVector<std::int64_t>>(parts[1])};
  });
  if (lent && (lent->rows != rows || lent->cols != cols.value_or(lent->cols)))
    fail("'{}' does not have the shape of the AnnData; build it again", path);
  if (!lent || !lent->is_sparse()) return lent;
  return Values::sparse(lent->cols, lent->offsets, lent->columns, lent->data);
}

std::optional<Matrix<double>> InMemory::positions(const std::string& path) const {
  const auto array = ask<std::optional<InputMatrix<double>>>("positions", path);
  return array ? std::optional(to_matrix(*array)) : std::nullopt;
}

Names InMemory::texts(const std::string& path) const {
  return ask<Names>("texts", path);
}

std::optional<double> InMemory::number(const std::string& path) const {
  return ask<std::optional<double>>("number", path);
}

void InMemory::write_h5ad(const std::filesystem::path& file, bool only_uns) const {
  with_python([&] { elements_->attr("write_h5ad")(file, only_uns); });
}

void InMemory::write(const std::string& slot, const std::string& name, const Element& element) {
  const auto convert = [&]<class T>(const T& held) {
    if constexpr (std::is_same_v<T, Value>) {
      return nb::cast(held);
    } else if constexpr (std::is_same_v<T, Column>) {
      Table table;
      table.set(name, held);
      return nb::cast(std::move(table));
    } else if constexpr (std::is_same_v<T, const Table*>) {
      return nb::cast(*held, nb::rv_policy::copy);
    } else {
      return nb::cast(to_array(*held));
    }
  };
  with_python([&] { elements_->attr("write")(slot, name, std::visit(convert, element)); });
}

void InMemory::rename(const std::string& slot, const std::string& from, const std::string& to) {
  with_python([&] { elements_->attr("rename")(slot, from, to); });
}

void InMemory::remove(const std::string& slot, const std::string& name) {
  with_python([&] { elements_->attr("remove")(slot, name); });
}

void bind_anndata(nb::module_& module) {
  using Target = Amendment::Target;
  module.def("notes_key", notes_key);
  module.def("added_key", added_key);
  module.def("read_anndata", [](nb::object elements, const Keywords& keywords, Names annotations,
                                Names embeddings, Job& job) {
    auto options = from_keywords<ReadOptions>(keywords);
    options.everything = false;
    options.annotations = std::move(annotations);
    options.embeddings = std::move(embeddings);
    const InMemory anndata(std::move(elements));
    return job.compute([&] { return read_anndata(anndata, options, job.journal); });
  });
  module.def("describe_source", [](nb::object elements, const Dataset& dataset) {
    InMemory anndata(std::move(elements));
    Journal unshown;
    Amendment amendment(anndata, Target::copy, unshown);
    amendment.describe_samples(dataset, "");
    amendment.describe_coordinates(dataset);
    amendment.describe_values(dataset);
  });
  module.def("store_result",
             [](nb::object elements, const Dataset& dataset, const std::string& sample_key,
                const DomainResult& result, const std::string& key, Job& job) {
               InMemory anndata(std::move(elements));
               Amendment amendment(anndata, Target::original, job.journal);
               amendment.describe_samples(dataset, sample_key);
               amendment.store_result(result, key);
             });
  module.def("store", [](nb::object elements, const std::string& slot, const std::string& name,
                         const std::string& owner, const std::function<void()>& write, Job& job) {
    InMemory anndata(std::move(elements));
    Amendment(anndata, Target::original, job.journal).store(slot, name, owner, write);
  });
}

}  // namespace parcella::python
