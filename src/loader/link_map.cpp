#include "symdoctor/loader/link_map.h"

#include <elf.h>

#include <algorithm>
#include <cerrno>

#include "stages.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::loader {
namespace {

bool wants_executable_stack(const LinkMap& map, const Object& object) {
  return object.links.stack == elf::Stack::executable ||
         (object.links.stack == elf::Stack::unstated && map.runtime.header.machine != EM_AARCH64);
}

bool grants_executable_stack(const LinkMap& map) {
  if (!map.runtime.refuses_executable_stack || map.has_executable_stack) {
    return true;
  }
  const std::uint64_t policy = map.config->stack_policy.value_or(1);
  return is_start(map) ? policy != 0 : policy == 2;
}

// What glibc checks as it maps each file, beyond its headers.
void admit_new_objects(LinkMap& map) {
  for (const ObjectId id : map.loads.back().scope) {
    const Object& object = map.objects[id];
    if (!is_new(map, id) || id == k_interpreter) {
      continue;
    }
    const std::string& name = object.names.empty() ? object.path : object.names.front();
    if (object.file->refuses_dlopen && !is_start(map)) {
      refuse(map, id, name, "shared object cannot be dlopen()ed");
    } else if (wants_executable_stack(map, object) && !grants_executable_stack(map)) {
      refuse(map, id, name, "cannot enable executable stack as shared object requires", EINVAL);
    } else {
      map.has_executable_stack |= wants_executable_stack(map, object);
    }
  }
}

void check_abilities(LinkMap& map) {
  for (const ObjectId id : map.loads.back().scope) {
    const Object& object = map.objects[id];
    if (is_new(map, id) && map.runtime.checks_isa_level && object.file->isa_level > map.launch->cpu.x86_level) {
      refuse(map, id, object.path, "CPU ISA level is lower than required");
      map.loads.back().faults.back().miss.message = object.path + ": CPU ISA level is lower than required";
    } else if (is_new(map, id) && map.runtime.libc == Libc::musl && object.file->has_relr && !map.runtime.knows_relr) {
      refuse(map, id, object.path, "DT_RELR needs musl 1.2.4");
      map.loads.back().faults.back().miss.message.clear();  // It is ignored, and the program crashes.
    }
  }
}

void run_stages(LinkMap& map) {
  const bool is_glibc = map.runtime.libc == Libc::glibc;
  map_needs(map);
  if (is_glibc) {
    admit_new_objects(map);
    end_stage(map);
    check_versions(map);
  }
  end_stage(map);
  check_abilities(map);
  end_stage(map);
  if (is_start(map)) {
    reserve_static_tls(map);
  }
  if (!map.loads.back().open.is_only_mapped) {
    relocate(map);
  }
}

void finish_load(LinkMap& map) {
  end_stage(map);
  const Load& load = map.loads.back();
  std::copy_if(load.scope.begin(), load.scope.end(), std::back_inserter(map.order),
               [&map](ObjectId id) { return is_new(map, id); });
  map.is_stopped = load.has_failed && load.open.on_failure == OnFailure::fatal;
}

// A failed dlopen leaves nothing behind.
void close_new_objects(LinkMap& map) {
  for (const ObjectId id : map.loads.back().scope) {
    map.objects[id].is_resident = !is_new(map, id);
  }
  const auto is_new_entry = [&map](const auto& entry) { return is_new(map, entry.second); };
  std::erase_if(map.by_name, is_new_entry);
  std::erase_if(map.by_file, is_new_entry);
  std::erase_if(map.unique_symbols, is_new_entry);
}

// A lazy call is looked up when it is made, so what has become global since can still answer it.
void settle_lazy_calls(LinkMap& map) {
  for (Load& load : map.loads) {
    if (load.has_failed || load.faults.empty()) {
      continue;
    }
    std::erase_if(load.faults, [&map](const Fault& fault) {
      return look_up(map, map.global_scope, elf::Key(fault.miss.symbol), fault.version, elf::Use::call).result ==
             Lookup::Result::found;
    });
    load.error = load.faults.empty() ? "" : load.faults.front().miss.message;
  }
}

ObjectId caller_of(const LinkMap& map, const Open& open) {
  const files::Outcome<const ParsedFile*> image = map.launch->disk->image(join_path(map.launch->cwd, open.caller));
  const auto loaded = image ? map.by_file.find((*image)->contents.status.id) : map.by_file.end();
  return loaded == map.by_file.end() ? 0 : loaded->second;
}

// One call of dlopen. Returns whether it succeeds.
bool open_once(LinkMap& map, Open open) {
  const StaticTls tls_before = map.static_tls;
  const bool stack_before = map.has_executable_stack;
  const ObjectId caller = open.caller.empty() ? 0 : caller_of(map, open);
  open.fallback.clear();
  open.follow_up.clear();
  Load& load = map.loads.emplace_back(Load{.open = std::move(open)});
  if (const tl::expected<ObjectId, Fault> found = request(map, caller, load.open.name, Purpose::open)) {
    load.object = *found;
    load.scope = {*found};
    run_stages(map);
  } else {
    record(map, found.error());
  }
  finish_load(map);
  if (load.has_failed || load.open.is_aside) {
    close_new_objects(map);
    map.static_tls = tls_before;
    map.has_executable_stack = stack_before;
  } else if (load.open.is_global) {
    map.global_scope = lookup_scope(map, load);
    settle_lazy_calls(map);
  }
  return !load.has_failed;
}

bool open_all(LinkMap& map, const std::vector<Open>& opens, OnFailure on_failure) {
  return std::all_of(opens.begin(), opens.end(), [&](Open open) {
    open.on_failure = on_failure;
    return open_once(map, std::move(open));
  });
}

bool is_gate_open(const LinkMap& map, const std::string& gate) {
  return std::any_of(map.order.begin(), map.order.end(),
                     [&](ObjectId id) { return map.objects[id].is_resident && contains(real_path(map, id), gate); });
}

}  // namespace

LinkMap resolve(Launch launch, bool keep_bindings) {
  LinkMap map{.launch = std::make_shared<const Launch>(std::move(launch)), .keeps_bindings = keep_bindings};
  map.loads.push_back({.open = {.name = map.launch->executable, .is_global = true, .is_lazy = true}});
  const bool has_loader = start_program(map);
  if (has_loader) {
    run_stages(map);
  }
  finish_load(map);
  map.global_scope = map.loads.front().scope;
  map.is_stopped |= !has_loader;
  for (const Open& open : map.launch->opens) {
    open_in(map, open);
  }
  return map;
}

void open_in(LinkMap& map, const Open& open) {
  if (map.is_stopped) {
    return;
  }
  if (open_once(map, open)) {
    if (!open.follow_up.empty() && is_gate_open(map, open.gate)) {
      open_all(map, open.follow_up, OnFailure::probe);
    }
    return;
  }
  const auto is_in_error = [&map](const std::string& trigger) { return contains(map.loads.back().error, trigger); };
  if (std::any_of(open.triggers.begin(), open.triggers.end(), is_in_error)) {
    // Tried in a fork, so that the first failure stands if this fails too.
    LinkMap retried = map;
    retried.loads.back().open.on_failure = OnFailure::probe;
    if (open_all(retried, open.fallback, open.on_failure) && open_once(retried, open)) {
      map = std::move(retried);
    }
  }
}

}  // namespace symdoctor::loader
