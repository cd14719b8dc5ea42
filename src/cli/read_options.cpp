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
      {"--compartment", &options.compartment,
       "Of an imaging table: cell (the default), nucleus, cytoplasm or membrane"},
      {"--statistic", &options.statistic,
       "Of an imaging table: mean (the default), median, max, ..."},
      {"--feature-types", &options.feature_types, "Of a 10x matrix. By default Gene Expression"},
      {"--table", &options.table, "The table of a SpatialData store"},
      {"--bin-size", &options.bin_size,
       "Visium HD: 8 µm. Patches of images and transcripts: 12 µm. Stereo-seq: 50 spots"},
      {"--min-tissue", &options.min_tissue,
       "The share of a patch that must be tissue; 0 keeps all"},
      {"--segmented", &options.segmented, "Visium HD's segmented cells, rather than its bins"},
      {"--mask", &options.mask,
       "The image's label mask, or a folder of masks. Without it, patches are read"},
      {"--channels", &options.channels, "A file with the names of the image's channels"},
      {"--split-cores", &options.split_cores, "Make each core of a tissue microarray a sample"},
      {"--exclude-regions", &options.exclude_regions,
       "A GeoJSON file; cells inside its polygons are left out"},
      {"--regions-scale", &options.regions_scale,
       "The length of the regions' unit, in the unit of the coordinates"},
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
