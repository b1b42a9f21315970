#include "c_interfaces.h"

#include <map>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/elf/sections.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::diagnosis {
namespace {

std::string interface_cell(const LoadContext& context, const std::string& row, const char* column) {
  return rules::cell_of(context.system.rules, "c-interfaces", row, column).value_or("");
}

bool opens_a_capsule(const elf::File& file) {
  return any_of(elf::undefined_symbols(file, [](Bytes name) { return name.starts_with("PyCapsule"); }),
                [](const elf::Symbol& symbol) { return symbol.name == "PyCapsule_GetPointer"; });
}

// The first row of the table that the file's texts fit, and after a space what follows its text. Empty for none.
std::string read_interface(const LoadContext& context, const std::string& path) {
  const Bytes data = elf::section_named(context.disk().bytes(path), ".rodata");
  std::map<std::string, std::size_t> places;
  const auto find = [&](const std::string& text) {
    return places.contains(text) ? places[text] : places[text] = find_bytes(data, text);
  };
  for (const auto& [row, unused] : rules::rows_of(context.system.rules, "c-interfaces")) {
    const auto cell = [&, &key = row](const char* column) { return interface_cell(context, key, column); };
    if (find(cell("capsule")) != Bytes::npos && find(cell("has")) != Bytes::npos &&
        (cell("lacks").empty() || find(cell("lacks")) == Bytes::npos)) {
      return row + " " +
             (cell("floor") == "follows" ? release_of(data.substr(find(cell("has")) + cell("has").size(), 16)) : "");
    }
  }
  return "";
}

std::string declared_floor(const Package& user, const Package& provider) {
  std::string floor;
  for (const Requirement& declared : user.requirements) {
    for (const std::string_view clause : fields(declared.constraint, ",")) {
      const std::string bound =
          declared.name == provider.name && clause.starts_with(">=") ? release_of(clause.substr(2), 2) : "";
      floor = compare_versions(bound, floor) > 0 ? bound : floor;
    }
  }
  return floor;
}

// The one with the lowest floor, since a side module may be meant for a newer release than the rest.
std::optional<InterfaceNeed> least_need_of(const LoadContext& context, const Package& user, const Package& provider) {
  std::optional<InterfaceNeed> least;
  for (const std::string& path : context.system.records.files_of(user, ".so")) {
    const elf::File* file =
        context.disk().may_be_of_use(path, opens_a_capsule) ? context.disk().elf_file(path) : nullptr;
    std::optional<InterfaceNeed> need = file != nullptr ? interface_need(context, path, *file) : std::nullopt;
    if (need && need->provider.name == provider.name && (!least || compare_versions(need->floor, least->floor) < 0)) {
      least = std::move(need);
    }
  }
  return least;
}

}  // namespace

std::string InterfaceNeed::constraint() const {
  return std::string(trim(ceiling + (floor.empty() ? "" : ",>=" + floor), ","));
}

bool InterfaceNeed::is_met() const {
  return satisfies(release_of(provider.version), constraint());
}

std::optional<InterfaceNeed> interface_need(const LoadContext& context, const std::string& path,
                                            const elf::File& file) {
  const std::string& reading = context.packages.readings.get(
      "c-interface " + path, [&] { return opens_a_capsule(file) ? read_interface(context, path) : ""; });
  const auto cell = [&](const char* column) {
    return interface_cell(context, reading.substr(0, reading.find(' ')), column);
  };
  const std::optional<Package> provider = reading.empty() ? std::nullopt : context.installed(cell("package"));
  if (!provider) {
    return std::nullopt;
  }
  const std::string real = context.disk().real_path(path);
  if (python::position_of(*context.plan.python, real).module.starts_with(cell("package") + ".")) {
    return std::nullopt;
  }
  const std::optional<Package>& user = context.packages.owner(real);
  return InterfaceNeed{.provider = *provider,
                       .user = user,
                       .floor = user && cell("floor") == "declared" ? declared_floor(*user, *provider)
                                                                    : reading.substr(reading.find(' ') + 1),
                       .ceiling = cell("needs"),
                       .symptom = cell("symptom"),
                       .is_certain = cell("fails") != "sometimes"};
}

const std::string& interface_pins(const LoadContext& context, const Package& provider) {
  return context.packages.readings.get(fmt::format("c-interface pins {}/{}", provider.place, provider.name), [&] {
    const bool has_interface =
        context.plan.python && any_of(rules::rows_of(context.system.rules, "c-interfaces"), [&](const auto& row) {
          return interface_cell(context, row.first, "package") == provider.name;
        });
    std::vector<std::string> constraints;
    for (const Package& user :
         has_interface ? inventory::all_installed(context.system, context.plan.python.get()) : std::vector<Package>()) {
      if (const std::optional<InterfaceNeed> need = least_need_of(context, user, provider); need && need->is_met()) {
        add_once(constraints, need->constraint());
      }
    }
    return join(constraints, ",");
  });
}

}  // namespace symdoctor::diagnosis
