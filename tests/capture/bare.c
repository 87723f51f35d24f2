// Crashes with no C library, so that it can be built for any CPU.

__attribute__((noinline)) void fault(volatile int* where) {
  *where = 1;
}

void _start(void) {
  for (;;) fault((int*)0x20);
}
