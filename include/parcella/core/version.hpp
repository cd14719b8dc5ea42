#pragma once

namespace parcella {

const char* version();

}  // namespace parcella
