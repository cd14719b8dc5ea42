#pragma once

#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {

/// Calls read(path) on a file of those bytes. Any outcome but a result or an InputError is a fault.
template <class Read>
int try_file(const char* name, const std::uint8_t* bytes, std::size_t size, const Read& read) {
  static const auto folder =
      std::filesystem::temp_directory_path() / fmt::format("parcella-fuzz-{}", getpid());
  std::filesystem::create_directories(folder);
  std::ofstream(folder / name, std::ios::binary)
      .write(reinterpret_cast<const char*>(bytes), static_cast<std::streamsize>(size));
  try {
    run_with_threads(1, {}, [&] { read(folder / name); });
  } catch (const InputError&) {
    // A refusal is a right answer.
  }
  std::filesystem::remove_all(folder);
  return 0;
}

}  // namespace parcella
