#include <csignal>
#include <exception>
#include <new>

#include "commands.hpp"
#include "console.hpp"

int main(int argc, char** argv) {
  using namespace evinet::cli;
  // A closed pipe or a limit on file size then fails a write, which is reported, instead of ending the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const Arguments arguments = parse_arguments(argc, argv);
    if (arguments.command == nullptr) return kExitDone;
    check_paths(arguments);
    return arguments.command(arguments);
  } catch (const evinet::InputError& error) {
    tell(error.what());
    return kExitBadInput;
  } catch (const std::bad_alloc&) {
    tell("Out of memory. Use fewer rows, columns or threads, or a smaller --population or --max-weights.");
  } catch (const std::exception& error) {
    tell(error.what());
  }
  return kExitFailure;
}
