#pragma once

#include <LIEF/BinaryStream/VectorStream.hpp>
#include <LIEF/ELF/Binary.hpp>
#include <LIEF/ELF/Builder.hpp>
#include <LIEF/ELF/Parser.hpp>
#include <cstdio>
#include <memory>

#include "symdoctor/lief/requests.h"

namespace symdoctor::lief {

using LIEF::ELF::Binary;

// LIEF takes over the bytes of a VectorStream, and copies those of any other source.
[[nodiscard]] inline Result<std::unique_ptr<Binary>> parse(FileBytes file, const LIEF::ELF::ParserConfig& config = {}) {
  std::unique_ptr<Binary> binary =
      LIEF::ELF::Parser::parse(std::make_unique<LIEF::VectorStream>(std::move(file)), config);
  if (!binary) {
    return failure("LIEF cannot read it as an ELF file");
  }
  return binary;
}

[[nodiscard]] inline Result<void> answer_with(Binary& binary) {
  LIEF::ELF::Builder builder(binary);
  builder.build();
  const FileBytes& built = builder.get_build();
  if (built.empty()) {
    return failure("LIEF cannot lay out the new file");
  }
  std::fwrite(built.data(), 1, built.size(), stdout);
  return {};
}

}  // namespace symdoctor::lief
