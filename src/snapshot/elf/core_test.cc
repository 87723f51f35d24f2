// What no tool at hand writes. tests/test_cores.py reads real core files.

#include <elf.h>
#include <gmock/gmock.h>

#include <csignal>

#include "base/testing/support.h"
#include "snapshot/read.h"

namespace fwk::snapshot {
namespace {

// One thread of a RISC-V process, with a page of stack, and a program whose headers are not saved.
std::string riscv_core(bool has_extended_count) {
  std::string notes;
  const auto add_note = [&](uint32_t type, std::string_view content) {
    notes.append(as_text(bytes_of(Elf64_Nhdr{5, static_cast<uint32_t>(content.size()), type})))
        .append("CORE\0\0\0", 8)
        .append(content);
  };
  std::array<uint64_t, 47> status = {0, uint64_t{SIGSEGV} << 32, 0, 0, 77};
  status[14] = 0x10100;  // pc
  status[15] = 0x10200;  // ra
  status[16] = 0x8010;   // sp
  add_note(NT_PRSTATUS, as_text(bytes_of(status)));
  add_note(NT_SIGINFO, as_text(bytes_of(std::array<uint64_t, 16>{SIGSEGV, SEGV_MAPERR, 0x20})));
  add_note(NT_AUXV, as_text(bytes_of(std::array<uint64_t, 2>{AT_ENTRY, 0x10100})));
  add_note(NT_FILE,
           std::string(as_text(bytes_of(std::array<uint64_t, 5>{1, 4096, 0x10000, 0x12000, 0})))
               .append("/bin/app\0\0\0", 12));

  struct {
    Elf64_Ehdr file;
    std::array<Elf64_Phdr, 2> segments;
    Elf64_Shdr section;
  } headers = {{.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB},
                .e_type = ET_CORE,
                .e_machine = EM_RISCV,
                .e_phoff = sizeof(Elf64_Ehdr),
                .e_shoff = sizeof headers - sizeof(Elf64_Shdr),
                .e_phnum = static_cast<uint16_t>(has_extended_count ? PN_XNUM : 2)},
               {{{.p_type = PT_NOTE, .p_offset = sizeof headers, .p_filesz = notes.size()},
                 {.p_type = PT_LOAD,
                  .p_flags = PF_R | PF_W,
                  .p_offset = sizeof headers + notes.size(),
                  .p_vaddr = 0x8000,
                  .p_filesz = 4096,
                  .p_memsz = 4096}}},
               {.sh_info = 2}};
  return std::string(as_text(bytes_of(headers))) + notes + std::string(4096, '\1');
}

TEST(Core, ReadsRiscvWithEitherKindOfSegmentCount) {
  for (const bool has_extended_count : {false, true}) {
    const std::string file = riscv_core(has_extended_count);
    const Snapshot snapshot = fwk::testing::must(read_snapshot(as_bytes(file)));
    const stack::CpuFacts& cpu = stack::facts_of(stack::Cpu::kRiscv64);
    const Thread& thread = snapshot.threads.at(0);
    EXPECT_THAT(snapshot.damage, ::testing::IsEmpty());
    EXPECT_EQ(thread.id, 77);
    EXPECT_EQ(thread.registers->get(0), 0);
    EXPECT_EQ(thread.registers->get(cpu.link), 0x10200);
    EXPECT_EQ(thread.stack.bytes.size(), 4096 - 0x10);
    EXPECT_EQ(snapshot.exception->address, 0x20);
    EXPECT_TRUE(snapshot.module_at(*thread.registers->get(cpu.pc))->is_main);
  }
}

TEST(Core, CutInItsMemoryKeepsItsThreadsAndCutBeforeThemIsRefused) {
  const std::string file = riscv_core(false);
  const Snapshot snapshot =
      fwk::testing::must(read_snapshot(as_bytes(file).first(file.size() - 100)));
  EXPECT_THAT(snapshot.damage, ::testing::ElementsAre(::testing::HasSubstr("truncated")));
  for (const size_t size : {4, 100, 300}) {
    EXPECT_THAT(fwk::testing::failure_of(read_snapshot(as_bytes(file).first(size))),
                ::testing::HasSubstr("truncated"));
  }
}

}  // namespace
}  // namespace fwk::snapshot
