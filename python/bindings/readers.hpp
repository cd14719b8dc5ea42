#pragma once

#include "bindings.hpp"
#include "parcella/core/error.hpp"
#include "parcella/io/read.hpp"

namespace parcella::python {

/// They import pyarrow, zarr and anndata when they are first called.
ForeignReaders python_readers();

void bind_anndata(nb::module_& module);

/// Runs `work` under the interpreter's lock. What Python raises becomes an InputError.
template <class Work>
auto with_python(const Work& work) {
  const nb::gil_scoped_acquire lock;
  try {
    return work();
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception) || error.matches(PyExc_MemoryError)) throw;
    const std::string message = nb::str(error.value()).c_str();
    if (error.type().is(nb::handle(PyExc_ValueError))) fail("{}", message);
    fail("it cannot be read ({}: {}); copy or export it again",
         nb::str(error.type().attr("__name__")).c_str(), message);
  }
}

/// An object that any thread may let go of.
std::shared_ptr<nb::object> keep_alive(nb::object object);

/// An AnnData in Python's memory, through an instance of `parcella._in_memory.InMemory`.
class InMemory final : public AnnData, public AnnDataEditor {
 public:
  explicit InMemory(nb::object elements) : elements_(keep_alive(std::move(elements))) {}

  std::size_t size() const override;
  bool has(const std::string& path) const override;
  Names names(const std::string& path) const override;
  Names index(const std::string& frame) const override;
  std::optional<Column> column(const std::string& frame, const std::string& name) const override;
  std::optional<Values> values(const std::string& path, std::size_t rows,
                               std::optional<std::size_t> cols) const override;
  std::optional<Matrix<double>> positions(const std::string& path) const override;
  Names texts(const std::string& path) const override;
  std::optional<double> number(const std::string& path) const override;
  bool lends_values() const override { return true; }
  void write_h5ad(const std::filesystem::path& file, bool only_uns) const override;

  const AnnData& contents() const override { return *this; }
  void write(const std::string& slot, const std::string& name, const Element& element) override;
  void rename(const std::string& slot, const std::string& from, const std::string& to) override;
  void remove(const std::string& slot, const std::string& name) override;

  const nb::object& elements() const { return *elements_; }

 private:
  template <class Result, class... Arguments>
  Result ask(const char* method, const Arguments&... arguments) const;

  std::shared_ptr<nb::object> elements_;
};

}  // namespace parcella::python
