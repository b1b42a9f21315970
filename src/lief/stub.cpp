#include <LIEF/ELF/DynamicSharedObject.hpp>
#include <LIEF/ELF/Symbol.hpp>

#include "binary.h"
#include "symdoctor/base/text.h"
#include "template.h"

namespace symdoctor::lief {

void stub(const Words& words) {
  if (words.size() < 4 || words.size() % 2 != 0) {
    fail("a stub needs a machine, a soname and at least one function");
  }
  Words functions;
  std::vector<std::int64_t> values;
  for (std::size_t i = 2; i < words.size(); i += 2) {
    functions.push_back(words[i]);
    values.push_back(std::stoll(words[i + 1]));
  }
  Template blank = stub_template(to_number(words[0]).value_or(0), values);
  const auto binary = parse(std::move(blank.file));

  binary->add(LIEF::ELF::DynamicSharedObject(words[1]));
  for (std::size_t i = 0; i < functions.size(); ++i) {
    LIEF::ELF::Symbol symbol(functions[i]);
    symbol.type(LIEF::ELF::Symbol::TYPE::FUNC);
    symbol.binding(LIEF::ELF::Symbol::BINDING::GLOBAL);
    symbol.shndx(blank.code_section);
    symbol.value(blank.code_address + i * blank.function_size);
    symbol.size(blank.function_size);
    binary->add_dynamic_symbol(symbol);
  }
  LIEF::ELF::Builder builder(*binary);
  answer_with(build(builder));
}

}  // namespace symdoctor::lief
