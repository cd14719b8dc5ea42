#pragma once

#include "io/text/table_file.hpp"

namespace parcella {

/// What a column of an imaging program's table measures. The last two are in small letters.
struct Measurement {
  std::size_t column = 0;
  std::string marker;
  std::string compartment = "cell";
  std::string statistic = "mean";
};
using MeasuredColumns = std::vector<Measurement>;

/// QuPath, inForm and HALO: "Cell: CD8 mean", "CD8: Cell: Mean", "Cell: CD8: Mean", "CD8: Mean",
/// "Entire Cell CD8 Mean (Normalized Counts)" and "CD8 Nucleus Intensity", and the same after R has
/// put dots for the punctuation.
MeasuredColumns worded_measurements(const TableFile& file);

/// The columns between the id and the centroid or, if someone has moved them, any numbers: "CD8",
/// "CD8_cellRingMask", "CD8_gini_index".
MeasuredColumns mcmicro_measurements(const TableFile& file);

/// The Processor's "cyc002_ch003:CD8" and "cyc002_ch003_CD8", and the Toolkit's "CD8:Cyc_2_ch_3".
MeasuredColumns codex_measurements(const TableFile& file);

/// "Intensity_MeanIntensity_CD8", perhaps after the object's name.
MeasuredColumns cellprofiler_measurements(const TableFile& file);

}  // namespace parcella
