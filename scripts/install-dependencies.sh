#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that are missing. With "test", also what the checks need.
# GCC 16 and CMake 4.4 are not among them: see docs/install.md.
set -euo pipefail

packages=(
  libboost-dev
  libcli11-dev
  libcpp-httplib-dev
  libdeflate-dev
  libeigen3-dev
  libfast-float-dev
  libfmt-dev
  libgtest-dev
  libhdf5-dev
  libhwy-dev
  libjpeg-dev
  liblzf-dev
  libnanoflann-dev
  libopenjp2-7-dev
  libpng-dev
  libpugixml-dev
  libtbb-dev
  libtiff-dev
  ninja-build
  nlohmann-json3-dev
  pkg-config
  python3-dev
  python3-venv
  zlib1g-dev
)
if [[ ${1:-} == test ]]; then
  packages+=(
    chromium
    clang-format-22
    clang-tidy-22
    git
    time
  )
fi

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
    missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get install -y -qq --no-install-recommends "${missing[@]}"
