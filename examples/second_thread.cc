// Writes to read-only memory, on a worker thread.

#include <pthread.h>
#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <thread>

namespace render {

struct Canvas {
  uint32_t* pixels = nullptr;
  size_t count = 0;
};

[[gnu::noinline]] void fill_gradient(const Canvas& canvas) {
  for (size_t i = 0; i < canvas.count; ++i) canvas.pixels[i] = i * 0x010101;
}

[[gnu::noinline]] void draw_frame(const Canvas& canvas) {
  pthread_setname_np(pthread_self(), "renderer");
  fill_gradient(canvas);
  std::puts("frame drawn");
}

}  // namespace render

int main() {
  constexpr size_t kBytes = 1 << 16;
  void* memory = mmap(nullptr, kBytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const render::Canvas canvas = {static_cast<uint32_t*>(memory), kBytes / sizeof(uint32_t)};
  std::thread(render::draw_frame, canvas).join();
}
