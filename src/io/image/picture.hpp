#pragma once

#include "parcella/io/slide.hpp"

namespace parcella {

/// Of a PNG or JPEG file. What is transparent becomes white.
Picture read_picture(const std::filesystem::path& file);

}  // namespace parcella
