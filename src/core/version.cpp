#include "parcella/core/version.hpp"

namespace parcella {

const char* version() {
  return PARCELLA_VERSION;
}

}  // namespace parcella
