#pragma once

#include "stack/cpu.h"
#include "wire/minidump_writer.h"

namespace fwk::snapshot::live {

/// Adds this machine's kernel, distribution and processor to the dump of a process of `cpu`.
void describe_machine(stack::Cpu cpu, wire::DumpContents& dump);

}  // namespace fwk::snapshot::live
