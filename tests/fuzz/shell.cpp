#include "shell/shell.h"

#include "fuzz.h"
#include "memory_disk.h"
#include "symdoctor/loader/disk.h"

namespace symdoctor::fuzzing {

void fuzz(Bytes input) {
  const loader::Launch launch{
      .disk = std::make_shared<loader::Disk>(disk_of({{"v/bin/tool", 0755, std::make_shared<std::string>(input)}})),
      .environment = {{"PATH", "/v/bin"}, {"HOME", "/v"}}};
  const Result<target::shell::Handover> next = target::shell::follow(launch, input, {"/v/bin/tool", "one"});
  if (next) {
    require(!next->words.empty() && next->cwd.starts_with('/'),
            "a script that is followed starts something, somewhere");
  } else {
    require_printable_when_escaped(next.error().message);
  }
}

}  // namespace symdoctor::fuzzing
