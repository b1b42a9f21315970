#include "symdoctor/rules/loading.h"

#include "sections.h"

namespace symdoctor::rules {

void read_loading(const TomlTable& /*file*/, Loading& /*loading*/) {}

}  // namespace symdoctor::rules
