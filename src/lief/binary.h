#pragma once

#include <LIEF/BinaryStream/VectorStream.hpp>
#include <LIEF/ELF/Binary.hpp>
#include <LIEF/ELF/Builder.hpp>
#include <LIEF/ELF/Parser.hpp>
#include <cstdio>
#include <memory>
#include <span>

#include "symdoctor/lief/requests.h"

namespace symdoctor::lief {

using LIEF::ELF::Binary;

// LIEF takes over the bytes of a VectorStream, and copies those of any other source.
[[nodiscard]] inline std::unique_ptr<Binary> parse(FileBytes file) {
  std::unique_ptr<Binary> binary = LIEF::ELF::Parser::parse(std::make_unique<LIEF::VectorStream>(std::move(file)));
  if (!binary) {
    fail("LIEF cannot read it as an ELF file");
  }
  return binary;
}

[[nodiscard]] inline const FileBytes& build(LIEF::ELF::Builder& builder) {
  builder.build();
  if (builder.get_build().empty()) {
    fail("LIEF cannot lay out the new file");
  }
  return builder.get_build();
}

inline void answer_with(std::span<const std::uint8_t> bytes) {
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
}

}  // namespace symdoctor::lief
