#include "parcella/store/h5ad_writer.hpp"

#include "io/anndata/anndata_writer.hpp"
#include "parcella/store/amendment.hpp"
#include "store/carry_inputs.hpp"

namespace parcella {

void write_h5ad(const std::filesystem::path& path, const RunRequest& request,
                const Dataset& dataset, Journal& journal) {
  hdf5::Node root = carry_inputs(path, request, dataset, journal);
  {
    anndata::FileEditor editor(root);
    Amendment amendment(editor, Amendment::Target::copy, journal);
    amendment.describe_samples(dataset, request.read.sample_key);
    amendment.describe_coordinates(dataset);
  }
  root.close();
}

void write_h5ad(const std::filesystem::path& path, const Dataset& dataset) {
  Journal unseen;
  write_h5ad(path, {}, dataset, unseen);
}

}  // namespace parcella
