#include "methods/sgae/encoder.hpp"

#include <limits>

#include "methods/sgae/training.hpp"
#include "parcella/core/error.hpp"

namespace parcella {
namespace autoencoder {
namespace {

/// An encoder without this setting is of version 1, which lacks the settings that 2 brought.
constexpr double kVersion = 2;
constexpr double kMostRounds = 10'000;
constexpr double kLargest = std::numeric_limits<float>::max();

/// The one list of names, for both directions. A setting comes with its least and greatest value.
template <class VisitMatrix, class VisitSetting>
void for_each_part(EncoderParts& parts, double version, VisitMatrix&& matrix,
                   VisitSetting&& setting) {
  InputTransform& input = parts.transform;
  ViewSettings& views = parts.views;
  matrix("input_center", input.center);
  matrix("input_offset", input.offset);
  matrix("preclusters", input.preclusters);
  for (std::size_t i = 0; i < parts.layers.size(); ++i) {
    matrix(fmt::format("layer_{}", i + 1), parts.layers[i]);
  }
  setting("cross_weight", input.settings.cross_weight, 0, 1);
  setting("input_gain", input.gain, 0, kLargest);
  setting("mixing", views.normalization.mixing, 0, 1);
  setting("teleport", views.teleport, 0, 1);
  setting("diffusion_rounds", views.diffusion_rounds, 0, kMostRounds);
  setting("similarity_floor", *views.floor, -kLargest, kLargest);
  if (version == 1) {
    matrix("input_loadings", input.loadings);
    setting("smoothing_rounds", input.smoothing_rounds, 0, kMostRounds);
    return;
  }
  setting("standardizes", input.settings.standardizes, 0, 1);
  setting("joins_alike", input.settings.joins_alike, 0, 1);
  setting("keeps_means", views.normalization.keeps_means, 0, 1);
  setting("convolves_hidden", views.convolves_hidden, 0, 1);
  setting("pruned_rounds", views.pruned_rounds, 1, kMostRounds);
}

void require(bool is_sound, std::string_view part) {
  if (is_sound) return;
  fail("the SGAE encoder is damaged in its {}; make the reference again with `parcella sgae`",
       part);
}

EncoderParts unpack(const Encoder& encoder) {
  const double version = encoder.settings.contains("version") ? encoder.settings.at("version") : 1;
  if (version > kVersion) fail("the SGAE encoder is from a later release; upgrade Parcella");
  require(version == 1 || version == kVersion, "version");
  EncoderParts parts{.transform = {.settings = {.standardizes = true}}, .views = {.floor = 0}};
  const auto layers = encoder.settings.find("layers");
  require(layers != encoder.settings.end() && layers->second >= 1 &&
              layers->second <= static_cast<double>(encoder.matrices.size()),
          "layers");
  parts.layers.resize(static_cast<std::size_t>(layers->second));
  for_each_part(
      parts, version,
      [&](const std::string& name, Matrix<float>& matrix) {
        const auto found = encoder.matrices.find(name);
        require(found != encoder.matrices.end() && !found->second.empty(), name);
        matrix = found->second;
      },
      [&]<class Number>(const std::string& name, Number& value, double least, double most) {
        const auto found = encoder.settings.find(name);
        require(found != encoder.settings.end() && found->second >= least && found->second <= most,
                name);
        value = static_cast<Number>(found->second);
      });

  const InputTransform& input = parts.transform;
  const std::size_t features = input.center.cols();
  const bool projects = !input.loadings.empty();
  std::size_t width = projects ? input.loadings.cols() : features;
  require((!projects || input.loadings.rows() == features) &&
              input.preclusters.cols() == features && input.offset.cols() == width,
          "input transform");
  for (const Matrix<float>& layer : parts.layers) {
    require(layer.rows() == width + 1, "layers");
    width = layer.cols();
  }
  return parts;
}

}  // namespace

Encoder pack(EncoderParts parts) {
  Encoder encoder;
  encoder.settings["version"] = kVersion;
  encoder.settings["layers"] = static_cast<double>(parts.layers.size());
  for_each_part(
      parts, kVersion,
      [&](const std::string& name, Matrix<float>& matrix) {
        encoder.matrices[name] = std::move(matrix);
      },
      [&](const std::string& name, double value, double /*least*/, double /*most*/) {
        encoder.settings[name] = value;
      });
  return encoder;
}

}  // namespace autoencoder

Matrix<float> embed(const Encoder& encoder, const Matrix<float>& features, const Graph& spatial) {
  using namespace autoencoder;
  const EncoderParts parts = unpack(encoder);
  if (features.cols() != parts.transform.center.cols() || features.rows() != spatial.size()) {
    fail(
        "the SGAE encoder takes {} features for each of {} cells, but got {} for {}; prepare the "
        "input as the reference was",
        parts.transform.center.cols(), spatial.size(), features.cols(), features.rows());
  }
  return encode(cpu_operations(), apply_transform(parts.transform, features, spatial), parts.layers,
                parts.views);
}

}  // namespace parcella
