#include "cli/run.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/version.hpp"

namespace parcella::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;
constexpr int kKilledBySignal = 128;

volatile std::sig_atomic_t received_signal = 0;

/// The first signal lets the job unwind and remove its unfinished files. A second ends it at once.
void stop_on_signals() {
  for (const int number : {SIGINT, SIGTERM}) {
    std::signal(number, [](int received) {
      received_signal = received;
      std::signal(received, SIG_DFL);
    });
  }
}

/// "--max-edge", or "--no-align" for a switch that is turned off.
std::string long_flag(const Option& option, bool is_negated = false) {
  std::string flag = fmt::format("--{}{}", is_negated ? "no-" : "", option.name);
  std::replace(flag.begin(), flag.end(), '_', '-');
  return flag;
}

struct OptionAdder {
  CLI::App& app;
  const Option& option;

  std::string names() const {
    if (option.traits.is_positional) return option.name;
    return (option.traits.letter != 0 ? fmt::format("-{},", option.traits.letter) : "") +
           long_flag(option);
  }
  CLI::Option* operator()(bool* flag) const {
    const bool is_on = *flag;
    return app.add_flag_callback(
        is_on ? long_flag(option, true) : names(), [flag, is_on] { *flag = !is_on; },
        fmt::format("{}{}", is_on ? "Turn this off: " : "", option.help));
  }
  template <class T>
  CLI::Option* operator()(T* value) const {
    return app.add_option(names(), *value, option.help)->capture_default_str();
  }
  template <class T>
  CLI::Option* operator()(std::optional<T>* value) const {
    return app.add_option_function<T>(
        names(), [value](const T& given) { *value = given; }, option.help);
  }
  template <class T>
  CLI::Option* operator()(std::vector<T>* list) const {
    CLI::Option* added = app.add_option(names(), *list, option.help);
    if (!list->empty()) added->default_str(fmt::format("{}", fmt::join(*list, ",")));
    if (!option.traits.among.empty())
      added->type_name(fmt::format("{{{}}}", fmt::join(option.traits.among, ",")));
    return added->get_positional() ? added : added->delimiter(',')->allow_extra_args(false);
  }
  CLI::Option* operator()(const Choice& choice) const {
    return app
        .add_option_function<std::string>(
            names(), [own = option](const std::string& name) { own.set(name); }, option.help)
        ->transform(CLI::IsMember(choice.names, CLI::ignore_case))
        ->default_str(choice.names[choice.get()]);
  }
};

/// Each option that the command line names is added to `given`.
void add_command(CLI::App& app, const Command& command, Names& given) {
  CLI::App* parser = app.add_subcommand(command.name, command.summary);
  // The help shows a command's own options before the long lists that most commands share.
  OptionTable options = command.options;
  std::stable_partition(options.begin(), options.end(), [](const Option& option) {
    return !contains({"Reading", "Features and neighbours"}, option.group);
  });
  for (const Option& option : options) {
    std::visit(OptionAdder{*parser, option}, option.target)
        ->required(option.traits.is_required)
        ->group(option.group)
        ->each([&given, name = option.name](const std::string& /*value*/) {
          given.emplace_back(name);
        });
  }
}

/// What is wrong with a command line that `app` could not parse, and where to look.
std::string usage_message(const CLI::App& app, const CLI::ParseError& error) {
  const auto given = app.get_subcommands();
  if (given.empty()) {
    const auto extra = app.remaining();
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
    return fmt::format("{}; start with one of {}",
                       extra.empty() ? error.what() : "'" + extra.front() + "' is no command",
                       list_names(names, names.size()));
  }
  const CLI::App& command = *given.front();
  const auto missing = command.get_options(
      [](const CLI::Option* option) { return option->get_required() && option->empty(); });
  std::string cause = error.what();
  if (const auto extra = app.remaining(true); !extra.empty()) {
    cause = fmt::format("{} does not take '{}'", command.get_name(), extra.front());
  } else if (!missing.empty()) {
    cause = fmt::format("{} needs {} ({})", command.get_name(),
                        missing.front()->get_name(true, true), missing.front()->get_description());
  }
  return fmt::format("{}; see `parcella {} --help`", cause, command.get_name());
}

int report(const std::string& message, int status) {
  fmt::print(stderr, "parcella: error: {}\n", printable(message));
  return status;
}

/// `known` has the options that its messages may name.
int run_command(const Command& command, const OptionTable& known, const Host& host,
                const Invocation& invocation, bool quiet) {
  try {
    stop_on_signals();
    Journal journal(console_listener(quiet, known));
    journal.record("threads", invocation.threads == 0 ? available_threads() : invocation.threads);
    run_with_threads(
        invocation.threads, [] { return received_signal != 0; },
        [&] { command.run({journal, host, invocation}); });
    return 0;
  } catch (const Interrupted&) {
    return report("interrupted", kKilledBySignal + received_signal);
  } catch (const std::bad_alloc&) {
    return report("out of memory; use a larger machine, or `parcella cohort` for many samples",
                  kFailure);
  } catch (const std::exception& error) {
    return report(with_flags(error.what(), known), kFailure);
  }
}

}  // namespace

std::string with_flags(std::string_view message, const OptionTable& options) {
  return spell_options(message, options, [](const Option& option, std::string_view value) {
    if (std::holds_alternative<bool*>(option.target)) return long_flag(option, value == "false");
    const std::string flag =
        option.traits.letter != 0 ? fmt::format("-{}", option.traits.letter) : long_flag(option);
    return value.empty() ? flag : fmt::format("{} {}", flag, value);
  });
}

int run(const Names& arguments, const Host& host) {
  CLI::App app("Finds tissue domains in spatial omics data.", "parcella");
  app.set_version_flag("--version", fmt::format("parcella {}", version()));
  app.require_subcommand(0, 1);
  Invocation invocation{.arguments = arguments, .foreign = host.readers};
  bool quiet = false;
  const OptionTable common = {
      {"threads", &invocation.threads, "Threads to use; 0 for all. Results do not depend on it"},
      {"quiet", &quiet, "Print only warnings and errors", {.letter = 'q'}}};
  std::vector<Command> commands = all_commands();
  OptionTable all_options;
  for (Command& command : commands) {
    command.options = command.options + common;
    all_options = std::move(all_options) + command.options;
    add_command(app, command, invocation.given);
  }
  app.footer("Start with `parcella partition INPUT -o FOLDER`, and open FOLDER/report.html.");
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& request) {  // For the help or the version.
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return report(usage_message(app, error), kBadUsage);
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) {
      return run_command(command, command.options + all_options, host, invocation, quiet);
    }
  }
  fmt::print(stderr, "{}", app.help());
  return kBadUsage;
}

}  // namespace parcella::cli
