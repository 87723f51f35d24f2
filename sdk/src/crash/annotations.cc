#include "crash/annotations.h"

#include <cxxabi.h>
#include <dlfcn.h>

#include <cstring>
#include <exception>
#include <typeinfo>

// The C++ runtime is the program's, if it has one: these stay null in a program that has not.
asm(".weak _ZSt13set_terminatePFvvE, _ZTISt9exception, _Unwind_Resume, __gxx_personality_v0,"
    "__cxa_current_exception_type, __cxa_rethrow, __cxa_begin_catch, __cxa_end_catch, "
    "_ZSt9terminatev");

namespace fwk::sdk {
namespace {

// glibc's record of a failed assertion or a corrupt heap.
struct AbortMessage {
  unsigned size;
  char text[1];
};

constinit AbortMessage* const* libc_abort_message = nullptr;
constinit std::terminate_handler earlier_terminate_handler = nullptr;
constinit const char* exception_type = nullptr;
constinit std::array<char, 4096> exception_message{};
constinit std::array<wire::AnnotationSlot, 3> slots;

[[gnu::noinline]] void note_exception() {
  const std::type_info* type = abi::__cxa_current_exception_type();
  if (type == nullptr) return;
  exception_type = type->name();
  try {
    throw;
  } catch (const std::exception& exception) {
    std::strncpy(exception_message.data(), exception.what(), exception_message.size() - 1);
  } catch (...) {  // NOLINT(bugprone-empty-catch): it has no message.
  }
}

void on_terminate() {
  note_exception();
  earlier_terminate_handler();
}

wire::AnnotationSlot slot_for(const char* name, const char* value) {
  return {reinterpret_cast<uint64_t>(name), reinterpret_cast<uint64_t>(value)};
}

}  // namespace

void watch_runtime_messages() {
  libc_abort_message = static_cast<AbortMessage**>(dlsym(RTLD_DEFAULT, "__abort_msg"));
  // Read through a volatile, or the compiler takes the function to exist.
  if (auto* volatile set_terminate = &std::set_terminate)
    earlier_terminate_handler = set_terminate(on_terminate);
}

std::span<const wire::AnnotationSlot> crash_annotations() {
  const AbortMessage* abort_message = libc_abort_message != nullptr ? *libc_abort_message : nullptr;
  slots = {slot_for(wire::kExceptionTypeAnnotation, exception_type),
           slot_for("UncaughtExceptionMessage", exception_message.data()),
           slot_for("LibcAbortMessage", abort_message != nullptr ? abort_message->text : nullptr)};
  return slots;
}

}  // namespace fwk::sdk
