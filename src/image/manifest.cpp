#include "manifest.h"

#include <nlohmann/json.hpp>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::image {
namespace {

using Json = nlohmann::json;
using Names = std::vector<std::string>;

constexpr int k_deepest = 16;

// In an OCI layout, and in skopeo's `dir:`.
Names names_of(const Json& descriptor) {
  const std::string digest = descriptor.at("digest");
  return {"blobs/" + replace_all(digest, ":", "/"), digest.substr(digest.find(':') + 1)};
}

std::optional<Json> document(const TextReader& text_of, const Names& names) {
  for (const std::string& name : names) {
    if (const std::optional<std::string> text = text_of(name)) {
      return Json::parse(is_nested_too_deeply(*text) ? "" : *text);
    }
  }
  return std::nullopt;
}

Json needed_document(const TextReader& text_of, const Names& names) {
  std::optional<Json> json = document(text_of, names);
  return json ? std::move(*json) : throw Error{fmt::format("it lacks `{}`", names.front())};
}

Names words_at(const Json& object, const char* key) {
  return object.contains(key) && !object.at(key).is_null() ? object.at(key).get<Names>() : Names();
}

Config config_in(const Json& json) {
  if (json.value("os", "linux") != "linux") {
    fail("it is no image of Linux");
  }
  const Json& settings = json.contains("config") ? json.at("config") : json;
  Config config{.cwd = settings.is_object() ? settings.value("WorkingDir", "") : "",
                .command = words_at(settings, "Entrypoint")};
  append(config.command, words_at(settings, "Cmd"));
  const Names assignments = words_at(settings, "Env");
  config.environment = environment_from({assignments.rbegin(), assignments.rend()});  // The last counts.
  return config;
}

[[noreturn]] void refuse_several() {
  fail("it holds several images; save one at a time");
}

// An index also lists attestations, and platforms that were not pulled.
Json chosen_from(const TextReader& text_of, const Json& index, std::string_view machine) {
  std::vector<Names> fitting;
  std::vector<Names> others;
  for (const Json& descriptor : index.at("manifests")) {
    const std::string architecture =
        descriptor.value("platform", Json::object()).value("architecture", std::string(machine));
    const Names names = names_of(descriptor);
    if (architecture != "unknown" && !descriptor.contains("artifactType") && (text_of(names[0]) || text_of(names[1]))) {
      add_once(architecture == machine ? fitting : others, names);
    }
  }
  const std::vector<Names>& left = fitting.empty() ? others : fitting;
  if (left.size() > 1) {
    refuse_several();
  }
  return left.empty() ? throw Error{"its index leads to no image"} : needed_document(text_of, left.front());
}

std::optional<Manifest> manifest_in(const TextReader& text_of, std::string_view machine) {
  std::optional<Json> top = document(text_of, {"manifest.json", "index.json"});
  Manifest manifest;
  if (top && top->is_array() && !top->empty() && top->front().contains("Layers")) {
    if (top->size() > 1) {
      refuse_several();
    }
    for (const std::string& name : words_at(top->front(), "Layers")) {
      manifest.layers.push_back({name});
    }
    manifest.config = config_in(needed_document(text_of, {top->front().at("Config").get<std::string>()}));
    return manifest;
  }
  if (!top || !top->contains("schemaVersion")) {
    return std::nullopt;
  }
  for (int depth = 0; top->contains("manifests") && depth < k_deepest; ++depth) {
    top = chosen_from(text_of, *top, machine);
  }
  manifest.layers = mapped(top->at("layers"), names_of);
  manifest.config = config_in(needed_document(text_of, names_of(top->at("config"))));
  return manifest;
}

}  // namespace

Result<std::optional<Manifest>> read_manifest(const TextReader& text_of, std::string_view machine) {
  try {
    return caught([&] { return manifest_in(text_of, machine); });
  } catch (const Json::exception&) {
    return failure("its manifest or its configuration is damaged");
  }
}

}  // namespace symdoctor::image
