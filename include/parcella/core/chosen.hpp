#pragma once

#include "parcella/core/record.hpp"

/// The choices of a run that other code reads back, such as the report's methods paragraph.
namespace parcella::chosen {

inline constexpr Key<std::int64_t> kCells{"n_cells"};
inline constexpr Key<std::string> kValues{"values"};
inline constexpr Key<Names> kLayouts{"layouts"};
inline constexpr Key<std::int64_t> kFeaturesUsed{"features_used"};
inline constexpr Key<std::int64_t> kComponents{"components"};
inline constexpr Key<std::string> kBatchCorrection{"batch_correction"};
inline constexpr Key<std::int64_t> kSmoothingRounds{"smoothing_rounds"};
inline constexpr Key<double> kCellsPerPool{"cells_per_pool"};
inline constexpr Key<double> kResolution{"resolution"};
/// Of a cohort: the method that its reference was fitted by, and the samples that it saw.
inline constexpr Key<std::string> kReferenceMethod{"method"};
inline constexpr Key<Names> kReferenceSamples{"drawn_samples"};

}  // namespace parcella::chosen
