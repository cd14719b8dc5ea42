#include "cli/read_options.hpp"

namespace parcella::cli {

std::vector<Option> read_options(ReadOptions& options) {
  return {
      {"--features", &options.features,
       "Instead of the main matrix: obsm/NAME (an embedding), layers/NAME, raw, or obs/COLUMN "
       "(cell types)"},
      {"--sample-key", &options.sample_key,
       "The column that names the samples. By default `sample`, else each input is one"},
      {"--um-per-unit", &options.um_per_unit, "Micrometres per unit of the coordinates"},
      {"--coordinates", &options.coordinates, "The columns X,Y[,Z], or an entry of obsm"},
      {"--id-column", &options.id_column, "The column of cell ids"},
      {"--markers", &options.markers, "A table's feature columns; * and ? are wildcards"},
  };
}

RunRequest run_request(const std::vector<std::string>& inputs, const ReadOptions& options,
                       const Invocation& invocation) {
  RunRequest request{
      invocation.arguments, {inputs.begin(), inputs.end()}, options, invocation.settings};
  request.read.foreign = invocation.host.readers;
  return request;
}

Dataset read_dataset(const std::vector<std::string>& inputs, const ReadOptions& options,
                     const Invocation& invocation) {
  const RunRequest request = run_request(inputs, options, invocation);
  return read_inputs(request.inputs, request.read, invocation.journal);
}

LoadedResult load_result(const std::string& folder, const Invocation& invocation,
                         const std::optional<std::string>& features) {
  return parcella::load_result(folder, {features, invocation.host.readers}, invocation.journal);
}

}  // namespace parcella::cli
