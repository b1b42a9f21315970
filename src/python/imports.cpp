// Runs outlines as Python runs modules: depth first, each module once, a package before what is in it. What may not
// happen is followed as well, since it may bring in a library that a later file leans on, but nothing is at stake
// there.

#include "symdoctor/python/imports.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include <set>
#include "compiled_imports.h"
#include "read_ahead.h"
#include "rule_steps.h"
#include "sources.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::python {
namespace {

using loader::Open;

// Python's own recursion limit ends a chain of imports at about this length.
constexpr int k_max_import_depth = 200;

// Values are declared from the highest down, so std::max gives the lower one.
struct Context {
  OnFailure on_import_error = OnFailure::fatal;  // Of an ImportError here.
  OnFailure on_os_error = OnFailure::fatal;      // Of an OSError.
  bool survives_absence = false;                 // A module that is not there ends something short of the program.
  const Module* module = nullptr;
  bool has_rule = false;

  [[nodiscard]] Context lowered(OnFailure on_failure) const {
    return {std::max(on_import_error, on_failure), std::max(on_os_error, on_failure),
            survives_absence || on_failure != OnFailure::fatal, module, has_rule};
  }
};

enum class Flow { goes_on, left, may_have_left, raised };

struct Visit {
  std::optional<OnFailure> on_failure;  // The highest at which it has been run.
  bool is_running = false;
  bool has_raised = false;
};

class Walker {
 public:
  Walker(const Interpreter& python, const rules::RuleSet& rules, std::string first_folder, std::string import,
         std::string reason)
      : m_python(python),
        m_rules(rules),
        m_first_folder(std::move(first_folder)),
        m_import(std::move(import)),
        m_reason(std::move(reason)) {}

  // A file that opens libraries only in functions that nothing calls opens none.
  Plan take_plan() {
    std::erase_if(m_plan.ctypes_callers, [this](const CtypesCaller& caller) {
      return !is_in(m_eager_callers, caller.file) && first_where(caller.functions, [this](const std::string& name) {
                                                       return m_calls.contains(name);
                                                     }) == nullptr;
    });
    return std::move(m_plan);
  }

  // False when it raises ImportError.
  bool import(std::string_view name, const std::vector<std::string>& members, const Context& context) {
    const Module* parent = nullptr;
    for (const std::string_view part : split(name, ".")) {
      if (parent != nullptr && parent->folders.empty()) {
        return true;  // `os.path`, `six.moves`: the parent makes it.
      }
      const Module* module = child(parent, part);
      if (module == nullptr) {
        return absent(parent, part, context);
      }
      if (!enter(*module, context)) {
        return false;
      }
      parent = module;
    }
    if (parent == nullptr || parent->folders.empty()) {
      return true;
    }
    const bool takes_all = is_in(members, "*") && parent->kind == Module::Kind::source;
    for (const std::string& member : takes_all ? m_python.sources->source(*parent).outline.exported : members) {
      if (const Module* module = child(parent, member); module != nullptr && !enter(*module, context)) {
        return false;
      }
    }
    return true;
  }

  bool run_module(const Module& module, Context context) {
    const rules::ImportRule* rule = first_where(m_rules.loading().imports, [&](const rules::ImportRule& candidate) {
      return is_in(candidate.modules, module.name);
    });
    context.module = &module;
    context.has_rule = rule != nullptr;
    run_steps(rule, false, context);
    if (module.kind == Module::Kind::source) {
      const Source& source = m_python.sources->source(module);
      if (source.opener && rule == nullptr && !is_standard(module)) {
        m_plan.ctypes_callers.push_back(*source.opener);
      }
      const std::vector<std::string>& calls = source.outline.loading_calls;
      if (!is_standard(module)) {
        m_calls.insert(calls.begin(), calls.end());
      }
      if (source.opener && (is_in(calls, "CDLL") || is_in(calls, "LoadLibrary"))) {
        m_eager_callers.push_back(module.file);
      }
      if (!source.read_error.empty()) {
        add_once(m_plan.unreadable, module.file + ": " + source.read_error);
      }
      if (run(source.outline.block, context) == Flow::raised && context.survives_absence) {
        return false;
      }
    }
    if (module.kind == Module::Kind::extension && !is_standard(module)) {
      for (const std::string& name : compiled_imports(m_python, m_rules, module, module.name == m_import)) {
        import(name, {}, context);
      }
      // mypyc and Cython leave the source beside what they compile, and it makes the same imports.
      Module twin = module;
      twin.kind = Module::Kind::source;
      twin.file = module.file.substr(0, module.file.find('.', module.file.rfind('/'))) + ".py";
      if (is_there(twin.file)) {
        run(m_python.sources->source(twin).outline.block, context);
      }
    }
    run_steps(rule, true, context);
    return true;
  }

 private:
  [[nodiscard]] const Module* child(const Module* parent, std::string_view name) const {
    return find_child(m_python, parent, name, m_first_folder);
  }

  [[nodiscard]] bool is_there(const std::string& file) const {
    return m_python.sources->disk().is_listed_as_file(file) || m_python.sources->files().is_file(file);
  }

  [[nodiscard]] bool is_standard(const Module& module) const {
    return is_under(module.file, m_python.stdlib) && !contains(module.file, "-packages/");
  }

  bool absent(const Module* parent, std::string_view name, const Context& context) {
    const bool is_from_standard = context.module != nullptr && is_standard(*context.module);
    const bool was_left_out = parent == nullptr && is_left_out(m_python, name);
    if (parent == nullptr && !was_left_out && (may_be_built_in(name) || (is_from_standard && name.starts_with('_')))) {
      return true;
    }
    if (!context.survives_absence && (was_left_out || !is_from_standard)) {
      add_missing(parent ? fmt::format("{}.{}", parent->name, name) : std::string(name), {}, context, true);
    }
    // Where nothing would catch the error, more is learned by going on: an import hook may supply the module.
    return !context.survives_absence;
  }

  void add_missing(std::string module, std::string foreign_file, const Context& context, bool is_fatal) {
    MissingModule* known =
        first_where(m_plan.missing_modules, [&](const MissingModule& missing) { return missing.module == module; });
    if (known == nullptr) {
      m_plan.missing_modules.push_back({std::move(module), context.module ? context.module->file : "",
                                        std::move(foreign_file), is_fatal, m_plan.opens.size()});
    } else {
      known->is_fatal = known->is_fatal || is_fatal;
    }
  }

  bool enter(const Module& module, const Context& context) {
    Visit& visit = m_visits[&module];
    if (module.kind == Module::Kind::foreign) {
      add_missing(module.name, module.file, context, !context.survives_absence);
      return !context.survives_absence;
    }
    if (visit.is_running || m_depth >= k_max_import_depth) {
      return true;
    }
    if (visit.on_failure && *visit.on_failure <= context.on_import_error &&
        (!visit.has_raised || context.survives_absence)) {
      return !visit.has_raised;
    }
    visit.on_failure = context.on_import_error;
    const bool is_namespace = module.kind == Module::Kind::namespace_package;
    if (context.on_import_error == OnFailure::fatal && !contains(module.name, ".") && !is_standard(module)) {
      add_once(
          m_plan.packages,
          ImportedPackage{module.name, is_namespace ? module.folders[0] + "/__init__.py" : module.file, is_namespace});
    }
    if (is_namespace && m_python.sources->list(module.folders[0]).empty()) {
      if (const auto listing = m_python.sources->files().list(module.folders[0]); !listing) {
        add_once(m_plan.unreadable, module.folders[0] + ": " + files::describe(listing.error()));
      }
    }
    if (module.kind == Module::Kind::extension) {
      Open open = m_import_flags;
      open.name = module.file;
      open.module = module.name;
      add_open(std::move(open), context.on_import_error);
    }
    visit.is_running = true;
    ++m_depth;
    visit.has_raised = !run_module(module, context);
    --m_depth;
    visit.is_running = false;
    return !visit.has_raised;
  }

  void add_open(Open open, OnFailure on_failure) {
    Open* earlier = first_where(m_plan.opens, [&](const Open& other) { return other.name == open.name; });
    if (earlier != nullptr && (earlier->is_global || !open.is_global || !open.module.empty())) {
      earlier->on_failure = std::min(earlier->on_failure, on_failure);
      return;
    }
    open.on_failure = on_failure;
    open.reason = m_reason;
    open.import = m_import;
    for (std::vector<Open>* others : {&open.fallback, &open.follow_up}) {
      for (Open& other : *others) {
        other.reason = m_reason;
      }
    }
    m_plan.opens.push_back(std::move(open));
  }

  void run_steps(const rules::ImportRule* rule, bool is_last, const Context& outer) {
    if (rule == nullptr) {
      return;
    }
    const InstalledRule installed(m_python, *rule, *outer.module);
    for (const rules::ImportStep& step : rule->steps) {
      if (step.is_last != is_last || !installed.holds(step.when)) {
        continue;
      }
      const Context context = outer.lowered(step.on_failure);
      const std::vector<std::string> modules = installed.modules_of(step);
      const std::vector<Open> opens = installed.opens_of(step);
      const Open flags = m_import_flags;
      m_import_flags.is_global = step.is_global;
      m_import_flags.is_lazy = step.is_lazy;
      for (const std::string& module : modules) {
        import(module, {}, context);
      }
      m_import_flags = flags;
      for (const Open& open : opens) {
        if (step.kind == rules::ImportStep::Kind::extension && is_foreign(m_python, open.name)) {
          const std::string_view name = base_name(open.name);
          add_missing(fmt::format("{}.{}", outer.module->name, name.substr(0, name.find('.'))), open.name, context,
                      context.on_import_error <= OnFailure::swallowed);
        } else {
          add_open(open, context.on_import_error);
        }
      }
      if (!step.assumption.empty() && context.on_import_error != OnFailure::probe &&
          modules.size() + opens.size() > 0) {
        add_once(m_plan.assumptions, step.assumption);
      }
    }
  }

  Flow run(const Block& block, Context context) {
    bool may_have_left = false;
    for (const Statement& statement : block) {
      const Flow flow = run(statement, context);
      if (flow == Flow::may_have_left) {
        may_have_left = true;
        context = context.lowered(OnFailure::probe);
      } else if (flow != Flow::goes_on) {
        return may_have_left ? Flow::may_have_left : flow;
      }
    }
    return may_have_left ? Flow::may_have_left : Flow::goes_on;
  }

  Flow run(const Statement& statement, const Context& context) {
    using Kind = Statement::Kind;
    switch (statement.kind) {
      case Kind::import:
        return import(statement.name, statement.members, context) ? Flow::goes_on : Flow::raised;
      case Kind::open:
      case Kind::open_own:
        open_by_ctypes(statement, context);
        break;
      case Kind::set_flags:
        m_import_flags.is_global = statement.is_global;
        m_import_flags.is_lazy = statement.is_lazy;
        break;
      case Kind::maybe: {
        const Flow flow = run(statement.body, context.lowered(OnFailure::probe));
        return flow == Flow::left || flow == Flow::may_have_left ? Flow::may_have_left : Flow::goes_on;
      }
      case Kind::attempt:
        return attempt(statement, context);
      case Kind::call:
        return run(statement.body, context) == Flow::raised && context.survives_absence ? Flow::raised : Flow::goes_on;
      case Kind::raise:
        return Flow::raised;
      case Kind::leave:
        return Flow::left;
    }
    return Flow::goes_on;
  }

  Flow attempt(const Statement& statement, const Context& context) {
    // A handler that raises again guards nothing.
    const auto guard = [&](bool Handler::* catches) -> const Handler* {
      const Handler* handler = first_where(statement.handlers, [&](const Handler& each) { return each.*catches; });
      return handler != nullptr && !always_raises(handler->body) ? handler : nullptr;
    };
    const Handler* on_absence = guard(&Handler::catches_absent_module);
    Context inside = context;
    inside.survives_absence = inside.survives_absence || on_absence != nullptr;
    if (guard(&Handler::catches_import_error) != nullptr) {
      inside.on_import_error = std::max(inside.on_import_error, OnFailure::optional);
    }
    if (guard(&Handler::catches_os_error) != nullptr) {
      inside.on_os_error = std::max(inside.on_os_error, OnFailure::optional);
    }
    const Flow flow = run(statement.body, inside);
    if (flow == Flow::raised) {
      return on_absence ? run(on_absence->body, context) : flow;
    }
    return flow == Flow::goes_on ? run(statement.otherwise, inside) : flow;
  }

  void open_by_ctypes(const Statement& statement, const Context& context) {
    if (context.has_rule || is_standard(*context.module) ||
        (!statement.function.empty() && !rules::is_listed(m_rules, "opening-functions", statement.function))) {
      return;
    }
    Open open;
    open.name = statement.name;
    open.is_global = statement.is_global;
    if (statement.kind == Statement::Kind::open_own) {
      std::vector<std::string> copies = libraries_below(m_python, std::string(dir_name(context.module->file)));
      std::erase_if(copies, [&](const std::string& path) { return base_name(path) != statement.name; });
      if (copies.size() != 1) {
        return;
      }
      open.name = copies[0];
    } else if (const Module* ctypes = child(nullptr, "_ctypes"); m_visits.contains(ctypes)) {
      open.caller = ctypes->file;  // Its search path applies to a bare name.
    }
    // A library that the package does not ship and can do without is no fault.
    const bool is_feeler = statement.kind == Statement::Kind::open && context.on_os_error != OnFailure::fatal;
    add_open(std::move(open), is_feeler ? OnFailure::probe : context.on_os_error);
  }

  const Interpreter& m_python;
  const rules::RuleSet& m_rules;
  std::string m_first_folder;
  std::string m_import;
  std::string m_reason;
  Plan m_plan;
  std::set<std::string_view> m_calls;
  std::vector<std::string> m_eager_callers;
  std::unordered_map<const Module*, Visit> m_visits;
  Open m_import_flags;  // sys.getdlopenflags()
  int m_depth = 0;
};

}  // namespace

Open open_at_start(const StartOpen& start) {
  Open open;
  open.name = start.library;
  open.is_global = start.is_global;
  open.on_failure = start.is_silent ? OnFailure::probe : OnFailure::optional;  // Python prints the error and goes on.
  open.reason = open.pth_file = start.pth_file;
  return open;
}

std::shared_ptr<const Plan> plan_import(const Interpreter& python, const rules::RuleSet& rules,
                                        const std::string& module, const std::string& first_folder) {
  return python.sources->plans.get(module + ":" + first_folder, [&] {
    read_ahead(python, module, first_folder);
    Walker walker(python, rules, first_folder, module, "import " + module);
    walker.import(module, {}, {});
    return std::make_shared<const Plan>(walker.take_plan());
  });
}

Plan plan_script(const Interpreter& python, const rules::RuleSet& rules, const std::string& script) {
  const std::string folder(dir_name(python.sources->files().real_path_or_same(script)));
  Walker walker(python, rules, folder, "", std::string(base_name(script)));
  walker.run_module(Module{"__main__", Module::Kind::source, script, {}}, {});
  return walker.take_plan();
}

}  // namespace symdoctor::python
