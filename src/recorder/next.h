// dlsym(RTLD_NEXT) by hand. The recorder wraps dlsym itself, and before glibc 2.34 a program need not have it at all.
#pragma once

#include <link.h>

#include <cstdint>
#include <string_view>

namespace symdoctor::recorder {

template <typename T>
const T* table_of(const link_map& object, ElfW(Sxword) tag) {
  for (const ElfW(Dyn)* entry = object.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) {
      // The loader has added the base, unless the dynamic section is read-only.
      const ElfW(Addr) address = entry->d_un.d_ptr;
      return reinterpret_cast<const T*>(address < object.l_addr ? address + object.l_addr : address);  // NOLINT(*-ptr)
    }
  }
  return nullptr;
}

// The default version of a function.
inline void* function_in(const link_map& object, std::string_view name) {
  const auto* table = table_of<std::uint32_t>(object, DT_GNU_HASH);
  if (table == nullptr || table[0] == 0) {
    return nullptr;
  }
  std::uint32_t hash = 5381;
  for (const char c : name) {
    hash = hash * 33 + static_cast<unsigned char>(c);
  }
  const std::uint32_t* buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof(std::uint32_t));
  const std::uint32_t* chains = buckets + table[0];
  const auto* versions = table_of<ElfW(Half)>(object, DT_VERSYM);
  for (std::uint32_t index = buckets[hash % table[0]]; index != 0;
       index = (chains[index - table[1]] & 1U) != 0 ? 0 : index + 1) {
    const ElfW(Sym) & symbol = table_of<ElfW(Sym)>(object, DT_SYMTAB)[index];
    if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
        (versions == nullptr || (versions[index] & 0x8000U) == 0) &&
        name == table_of<char>(object, DT_STRTAB) + symbol.st_name) {
      return reinterpret_cast<void*>(object.l_addr + symbol.st_value);  // NOLINT(*-no-int-to-ptr)
    }
  }
  return nullptr;
}

// In the first of the objects after the recorder that has it.
inline void* next_function(std::string_view name) {
  void* function = nullptr;
  bool is_past_us = false;
  for (const link_map* object = _r_debug.r_map; object != nullptr && function == nullptr; object = object->l_next) {
    function = is_past_us ? function_in(*object, name) : nullptr;
    is_past_us = is_past_us || object->l_ld == _DYNAMIC;
  }
  return function;
}

}  // namespace symdoctor::recorder
