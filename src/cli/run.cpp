#include "cli/run.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "cli/commands.hpp"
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

struct OptionAdder {
  CLI::App& app;
  const Option& option;

  CLI::Option* operator()(bool* flag) const {
    const bool clears = option.names.starts_with('!');
    return app.add_flag_callback(
        option.names.substr(clears ? 1 : 0), [flag, clears] { *flag = !clears; }, option.help);
  }
  template <class T>
  CLI::Option* operator()(T* value) const {
    return app.add_option(option.names, *value, option.help)->capture_default_str();
  }
  template <class T>
  CLI::Option* operator()(std::optional<T>* value) const {
    return app.add_option_function<T>(
        option.names, [value](const T& given) { *value = given; }, option.help);
  }
  template <class T>
  CLI::Option* operator()(std::vector<T>* list) const {
    CLI::Option* added = app.add_option(option.names, *list, option.help);
    if (!list->empty()) added->default_str(fmt::format("{}", fmt::join(*list, ",")));
    return added->get_positional() ? added : added->delimiter(',')->allow_extra_args(false);
  }
  CLI::Option* operator()(const Choice& choice) const {
    return app.add_option_function<std::string>(option.names, choice.set, option.help)
        ->transform(CLI::IsMember(choice.names, CLI::ignore_case))
        ->default_str(choice.get());
  }
};

struct SettingReader {
  using Setting = std::optional<Journal::Value>;

  template <class T>
  Setting operator()(const T* value) const {
    return *value;
  }
  Setting operator()(const std::uint64_t* value) const { return static_cast<std::int64_t>(*value); }
  template <class T>
  Setting operator()(const std::optional<T>* value) const {
    return *value ? Setting(**value) : std::nullopt;
  }
  Setting operator()(const std::vector<int>* list) const {
    return std::vector<double>(list->begin(), list->end());
  }
  Setting operator()(const Choice& choice) const { return choice.get(); }
};

void add_command(CLI::App& app, Command& command, int& threads, bool& quiet) {
  command.add({{"--threads", &threads, "Threads to use; 0 for all. Results do not depend on it"},
               {"-q,--quiet", &quiet, "Print only warnings and errors"}});
  CLI::App* parser = app.add_subcommand(command.name, command.summary);
  // The help shows a command's own options before the long lists that most commands share.
  std::vector<Option> options = command.options;
  std::stable_partition(options.begin(), options.end(), [](const Option& option) {
    return option.group != "Reading" && option.group != "Features and neighbours";
  });
  for (const Option& option : options) {
    std::visit(OptionAdder{*parser, option}, option.target)
        ->required(option.need == Need::required)
        ->group(option.group);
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

int run_command(const Command& command, const std::vector<std::string>& arguments, const Host& host,
                int threads, bool quiet) {
  try {
    stop_on_signals();
    Journal journal(console_listener(quiet));
    journal.record("threads", threads == 0 ? available_threads() : threads);
    run_with_threads(
        threads, [] { return received_signal != 0; },
        [&] {
          command.run({journal, host, arguments, settings_of(command.options)});
        });
    return 0;
  } catch (const Interrupted&) {
    return report("interrupted", kKilledBySignal + received_signal);
  } catch (const std::bad_alloc&) {
    return report("out of memory; use a larger machine, or `parcella cohort` for many samples",
                  kFailure);
  } catch (const std::exception& error) {
    return report(error.what(), kFailure);
  }
}

}  // namespace

std::vector<std::pair<std::string, Journal::Value>> settings_of(
    const std::vector<Option>& options) {
  std::vector<std::pair<std::string, Journal::Value>> settings;
  for (const Option& option : options) {
    std::string name = option.names.substr(option.names.rfind(',') + 1);
    name.erase(0, name.starts_with("!--no-") ? 6 : name.find_first_not_of('-'));
    std::replace(name.begin(), name.end(), '-', '_');
    if (auto value = std::visit(SettingReader(), option.target)) {
      settings.emplace_back(name, std::move(*value));
    }
  }
  return settings;
}

std::vector<std::pair<std::string, Journal::Value>> parse_command(
    Command command, const std::vector<std::string>& arguments) {
  CLI::App app;
  int threads = 0;
  bool quiet = false;
  add_command(app, command, threads, quiet);
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    fail("{}", usage_message(app, error));
  }
  return settings_of(command.options);
}

int run(const std::vector<std::string>& arguments, const Host& host) {
  CLI::App app("Finds tissue domains in spatial omics data.", "parcella");
  app.set_version_flag("--version", fmt::format("parcella {}", version()));
  app.require_subcommand(0, 1);
  int threads = 0;
  bool quiet = false;
  std::vector<Command> commands = all_commands();
  for (Command& command : commands) add_command(app, command, threads, quiet);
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
      return run_command(command, arguments, host, threads, quiet);
    }
  }
  fmt::print(stderr, "{}", app.help());
  return kBadUsage;
}

}  // namespace parcella::cli
