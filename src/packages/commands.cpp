#include "symdoctor/packages/commands.h"

#include <algorithm>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"

namespace symdoctor::packages {
namespace {

using Words = std::vector<std::string>;
using Action = Order::Action;

// The distribution that a spec names; empty for a folder, a file or a URL.
std::string name_in(std::string_view spec) {
  const std::string_view name = spec.substr(0, spec.find_first_of("<>=!~[ @;"));
  return contains(name, "/") || contains(name, ":") || name.starts_with('.') ? "" : std::string(name);
}

void add_for_each_name(Words& words, const char* option, const Order& order) {
  for (const std::string& spec : order.specs) {
    if (const std::string name = name_in(spec); !name.empty()) {
      append(words, {option, name});
    }
  }
}

void add_if(Words& words, bool condition, const char* word) {
  if (condition) {
    words.emplace_back(word);
  }
}

// A rebuild that took its dependencies along would replace the very library that it is built against.
bool is_alone(const Order& order) {
  return order.without_dependencies || order.action == Action::rebuild;
}

Words pip_words(const Installer& installer, const Order& order) {
  const bool removes = order.action == Action::remove;
  // Without root, a system's Python takes packages only in the user site, which it searches first.
  const bool is_closed = installer.is_externally_managed && installer.needs_sudo && !installer.is_user_site;
  Words words;
  add_if(words, removes && is_closed, "sudo");
  append(words,
         {installer.python.empty() ? "python" : installer.python, "-m", "pip", removes ? "uninstall" : "install"});
  add_if(words, !removes && (installer.is_user_site || is_closed), "--user");
  add_if(words, installer.is_externally_managed, "--break-system-packages");
  add_if(words, order.action == Action::reinstall || order.action == Action::rebuild, "--force-reinstall");
  add_if(words, !removes && is_alone(order), "--no-deps");
  if (order.action == Action::rebuild) {
    append(words, {"--no-build-isolation", "--no-cache-dir"});
    add_for_each_name(words, "--no-binary", order);
  }
  append(words, order.options);
  return words;
}

// uv's --upgrade and --reinstall take in every dependency, torch included, so each package is named instead.
void add_uv_options(Words& words, const Order& order, bool is_project) {
  if (order.action == Action::reinstall || order.action == Action::rebuild) {
    add_for_each_name(words, "--reinstall-package", order);
  }
  for (const std::string& option : order.options) {
    if (option == "--upgrade" || option == "-U") {
      add_for_each_name(words, "--upgrade-package", order);
    } else if (option == "--force-reinstall") {
      add_for_each_name(words, "--reinstall-package", order);
    } else if (option == "--no-cache-dir") {
      words.emplace_back("--no-cache");
    } else if (option == "--pre") {
      append(words, {"--prerelease", "allow"});
    } else if (is_project && (option == "--index-url" || option == "--extra-index-url" || option == "-i")) {
      words.emplace_back("--index");
    } else if (is_project && option == "-e") {
      words.emplace_back("--editable");
    } else if (!is_project || option != "--no-deps") {
      words.push_back(option);
    }
  }
}

Words uv_words(const Installer& installer, const Order& order) {
  const bool removes = order.action == Action::remove;
  // `uv run` puts back what the lock file says. The same version, installed or built again, is left alone.
  const bool keeps_version = order.action == Action::rebuild ||
                             (order.action == Action::reinstall && order.without_dependencies && order.options.empty());
  const bool is_stray = removes && std::none_of(order.specs.begin(), order.specs.end(), [&](const std::string& spec) {
                          return is_in(installer.uv_declared, normal_package_name(name_in(spec)));
                        });
  if (!installer.uv_project.empty() && !keeps_version && !is_stray) {
    Words words = {"uv", removes ? "remove" : "add", "--project", installer.uv_project};
    add_uv_options(words, order, true);
    return words;
  }
  Words words = {"uv", "pip", removes ? "uninstall" : "install"};
  if (!installer.python.empty()) {
    append(words, {"--python", installer.python});
  }
  add_if(words, installer.is_externally_managed, "--break-system-packages");
  add_if(words, !removes && is_alone(order), "--no-deps");
  if (order.action == Action::rebuild) {
    append(words, {"--no-build-isolation", "--no-cache"});
    add_for_each_name(words, "--no-binary", order);
    add_if(words, std::any_of(order.specs.begin(), order.specs.end(), [](auto& spec) { return name_in(spec).empty(); }),
           "--reinstall");
  }
  add_uv_options(words, order, false);
  return words;
}

Words conda_words(const Installer& installer, const Order& order) {
  const bool removes = order.action == Action::remove;
  Words words = {installer.program.empty() ? "conda" : installer.program, removes ? "remove" : "install"};
  if (!installer.prefix.empty()) {
    append(words, {"-p", installer.prefix});
  }
  if (!removes && !installer.channel.empty() && !is_in(order.options, "-c") && !is_in(order.options, "--channel")) {
    append(words, {"-c", installer.channel});
  }
  add_if(words, order.action == Action::reinstall, "--force-reinstall");
  add_if(words, order.without_dependencies, removes ? "--force" : "--no-deps");
  append(words, order.options);
  return words;
}

Words system_words(const Installer& installer, const Order& order) {
  const bool removes = order.action == Action::remove;
  const bool again = order.action == Action::reinstall;
  Words words;
  add_if(words, installer.needs_sudo, "sudo");
  if (installer.manager == Manager::dpkg) {
    append(words, {"apt", removes ? "remove" : "install"});
    add_if(words, again, "--reinstall");
  } else if (installer.manager == Manager::rpm) {
    append(words, {installer.program.empty() ? "dnf" : installer.program, removes ? "remove"
                                                                          : again ? "reinstall"
                                                                                  : "install"});
  } else {
    append(words, {"apk", removes ? "del" : again ? "fix" : "add"});
  }
  append(words, order.options);
  return words;
}

Words words_before_specs(const Installer& installer, const Order& order) {
  if (installer.manager == Manager::uv) {
    return uv_words(installer, order);
  }
  // Only pip and uv build from source.
  if (installer.manager == Manager::pip || order.action == Action::rebuild) {
    return pip_words(installer, order);
  }
  return installer.manager == Manager::conda ? conda_words(installer, order) : system_words(installer, order);
}

}  // namespace

std::string spell(const Installer& installer, const Order& order) {
  Words words = words_before_specs(installer, order);
  // A name from a record must not be read as an option.
  add_if(words, std::any_of(order.specs.begin(), order.specs.end(), [](auto& spec) { return spec.starts_with('-'); }),
         "--");
  append(words, order.specs);

  // sudo would drop variables that stand before it.
  std::string line;
  if (words.front() == "sudo") {
    line = "sudo ";
    words.erase(words.begin());
  }
  for (const auto& [name, value] : order.variables) {
    line += shell_word(name) + "=" + shell_word(value) + " ";
  }
  line += shell_command(words);
  // An option such as `--index-url $INDEX` is for the user to fill in. The shell stops the command when they have not.
  for (const std::string& option : order.options) {
    if (option.size() > 1 && option.starts_with('$') && std::all_of(option.begin() + 1, option.end(), is_word)) {
      line = replace_all(line, " " + shell_word(option), " \"${" + option.substr(1) + ":?}\"");
    }
  }
  return line;
}

}  // namespace symdoctor::packages
