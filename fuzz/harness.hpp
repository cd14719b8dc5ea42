#pragma once

#include <tbb/global_control.h>
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

#include "parcella/core/error.hpp"

namespace parcella {

/// One for the whole process, since making a folder takes longer than most inputs do.
struct ScratchFolder {
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("parcella-fuzz-{}", getpid());

  ScratchFolder() { std::filesystem::create_directories(path); }
  ~ScratchFolder() { std::filesystem::remove_all(path); }
};

/// Calls read(path) on a file of those bytes. Any outcome but a result or an InputError is a fault.
template <class Read>
int try_file(const char* name, const std::uint8_t* bytes, std::size_t size, const Read& read) {
  static const ScratchFolder folder;
  static const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  std::ofstream(folder.path / name, std::ios::binary)
      .write(reinterpret_cast<const char*>(bytes), static_cast<std::streamsize>(size));
  try {
    read(folder.path / name);
  } catch (const InputError&) {
    // A refusal is a right answer.
  }
  return 0;
}

}  // namespace parcella
