// Crashes in code that resembles the runtime's. The argument chooses one.

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define CALLED __attribute__((noinline))

static volatile int* volatile nowhere;

CALLED int start(void) {
  return *nowhere;
}

CALLED int thread_start(void) {
  return start() + 1;
}

CALLED void give_up(int signal_number) {
  (void)signal_number;
  abort();
}

int main(int argc, char** argv) {
  if (argc > 1 && strcmp(argv[1], "handled") == 0) signal(SIGSEGV, give_up);
  return thread_start() + 1;
}
