#include "parcella/store/h5ad_writer.hpp"

#include "io/anndata/anndata_writer.hpp"
#include "store/carry_inputs.hpp"

namespace parcella {

void write_h5ad(const std::filesystem::path& path, const RunRequest& request,
                const Dataset& dataset, Journal& journal) {
  hdf5::Node root = carry_inputs(path, request, dataset, journal);
  {
    anndata::Amendment amendment(root);
    amendment.describe(dataset, request.read.sample_key);
    amendment.finish();
  }
  root.close();
}

void write_h5ad(const std::filesystem::path& path, const Dataset& dataset) {
  Journal unseen;
  write_h5ad(path, {}, dataset, unseen);
}

}  // namespace parcella
