#include "cli/commands.h"

int main(int argc, char** argv) {
  using namespace fwk::cli;
  const std::vector<std::unique_ptr<Command>> commands;
  return run_one_of(commands, {argv, static_cast<size_t>(argc)});
}
