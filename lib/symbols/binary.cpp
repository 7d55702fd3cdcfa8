#include "symbols/binary.hpp"

#include <cxxabi.h>
#include <elfutils/libdwelf.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gelf.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "base/output/output_file.hpp"
#include "base/short_name.hpp"

namespace shmtrace::symbols {
namespace {

template <class Visit>
void for_each_section(Elf* elf, std::uint32_t type, Visit visit) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != type) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    if (data != nullptr && data->d_buf != nullptr) visit(header, data);
  }
}

bool has_section(Elf* elf, std::uint32_t type, std::uint64_t flags) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) != nullptr && header.sh_type == type &&
        (header.sh_flags & flags) == flags) {
      return true;
    }
  }
  return false;
}

/// How much of `code`, which ends with the opcode of a stub's jump, belongs to that stub.
std::size_t stub_bytes(std::string_view code) {
  const std::size_t size = code.size();
  code.remove_suffix(2);
  if (code.ends_with('\xf2')) code.remove_suffix(1);  // bnd
  // mold's stubs load their number into r11.
  if (code.size() >= 6 && code.substr(code.size() - 6, 2) == "\x41\xbb") code.remove_suffix(6);
  if (code.ends_with("\xf3\x0f\x1e\xfa")) code.remove_suffix(4);  // endbr64
  return size - code.size();
}

/// Reads every four bytes of code as a relative address, and visits its place, its target and the
/// code before it.
template <class Visit>
void for_each_reference(Elf* elf, Visit visit) {
  for_each_section(elf, SHT_PROGBITS, [&](const GElf_Shdr& header, Elf_Data* data) {
    if ((header.sh_flags & SHF_EXECINSTR) == 0) return;
    const auto* code = static_cast<const char*>(data->d_buf);
    for (std::size_t at = 0; at + 4 <= data->d_size; ++at) {
      std::int32_t distance = 0;
      std::memcpy(&distance, code + at, sizeof distance);
      visit(header.sh_addr + at, header.sh_addr + at + 4 + static_cast<std::uint64_t>(distance),
            std::string_view(code, at));
    }
  });
}

}  // namespace

std::unique_ptr<Binary> Binary::open(const std::string& path) {
  // A trace may name any path, so devices and pipes are not even opened.
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  protect_input(file.get());
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  Elf* elf = file ? elf_begin(file.get(), ELF_C_READ, nullptr) : nullptr;
  auto binary = std::make_unique<Binary>(std::move(file), elf);
  if (elf == nullptr || gelf_getclass(elf) != ELFCLASS64) binary.reset();
  return binary;
}

Binary::~Binary() { elf_end(elf_); }

abi::Module Binary::identify() const {
  abi::Module module{};
  const void* id = nullptr;
  if (const ssize_t bytes = dwelf_elf_gnu_build_id(elf_, &id); bytes > 0) {
    module.build_id_bytes = std::min(static_cast<std::size_t>(bytes), module.build_id.size());
    std::memcpy(module.build_id.data(), id, module.build_id_bytes);
    return module;
  }
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(elf_, index, &segment) != nullptr; ++index) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const Elf_Data* code = elf_getdata_rawchunk(elf_, static_cast<std::int64_t>(segment.p_offset),
                                                segment.p_filesz, ELF_T_BYTE);
    if (code != nullptr) module.code_checksum += abi::checksum(code->d_buf, code->d_size);
  }
  return module;
}

std::string Binary::debug_link() const {
  GElf_Word checksum = 0;
  const char* name = dwelf_elf_gnu_debuglink(elf_, &checksum);
  return name != nullptr ? name : "";
}

bool Binary::has_symbol_table() const { return has_section(elf_, SHT_SYMTAB, 0); }
bool Binary::has_code() const { return has_section(elf_, SHT_PROGBITS, SHF_EXECINSTR); }

std::vector<ElfSymbol> Binary::functions() const {
  std::vector<ElfSymbol> found;
  const std::uint32_t table = has_symbol_table() ? SHT_SYMTAB : SHT_DYNSYM;
  for_each_section(elf_, table, [&](const GElf_Shdr& header, Elf_Data* data) {
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_value == 0) continue;
      const char* name = elf_strptr(elf_, header.sh_link, symbol.st_name);
      if (name != nullptr && *name != '\0')
        found.push_back({symbol.st_value, symbol.st_size, name});
    }
  });
  std::ranges::sort(found, [](const ElfSymbol& a, const ElfSymbol& b) {
    if (a.address != b.address) return a.address < b.address;
    return name_rank(a.name, a.size) < name_rank(b.name, b.size);
  });
  const auto is_alias = [](const ElfSymbol& a, const ElfSymbol& b) {
    return a.address == b.address;
  };
  found.erase(std::unique(found.begin(), found.end(), is_alias), found.end());
  return found;
}

std::vector<std::uint64_t> Binary::hook_slots() const {
  std::vector<std::uint64_t> slots;
  for_each_section(elf_, SHT_DYNSYM, [&](const GElf_Shdr& table, Elf_Data* symbols) {
    for_each_section(elf_, SHT_RELA, [&](const GElf_Shdr& header, Elf_Data* data) {
      if ((header.sh_flags & SHF_ALLOC) == 0) return;
      GElf_Rela relocation;
      for (int index = 0; gelf_getrela(data, index, &relocation) != nullptr; ++index) {
        GElf_Sym symbol;
        const auto number = static_cast<int>(GELF_R_SYM(relocation.r_info));
        if (number == 0 || gelf_getsym(symbols, number, &symbol) == nullptr) continue;
        const char* name = elf_strptr(elf_, table.sh_link, symbol.st_name);
        if (name != nullptr && std::string_view(name) == "__cyg_profile_func_enter") {
          slots.push_back(relocation.r_offset);
        }
      }
    });
  });
  return slots;
}

void Binary::keep_instrumented(std::vector<ElfSymbol>& functions) const {
  GElf_Ehdr header;
  if (gelf_getehdr(elf_, &header) == nullptr || header.e_machine != EM_X86_64) return;
  // A call goes through a slot, or to a stub that jumps through one.
  std::vector<std::uint64_t> targets = hook_slots();
  const auto is_hook = [&](std::uint64_t target) {
    return std::ranges::count(targets, target) != 0;
  };
  for_each_reference(elf_, [&](std::uint64_t at, std::uint64_t target, std::string_view before) {
    if (before.ends_with("\xff\x25") && is_hook(target)) targets.push_back(at - stub_bytes(before));
  });
  std::vector<std::uint64_t> calls;
  for_each_reference(elf_, [&](std::uint64_t at, std::uint64_t target, std::string_view) {
    if (is_hook(target)) calls.push_back(at);
  });
  std::ranges::sort(calls);
  std::erase_if(functions, [&](const ElfSymbol& function) {
    const auto call = std::ranges::lower_bound(calls, function.address);
    return call == calls.end() || *call - function.address >= function.size;
  });
}

std::string build_id_of(const abi::Module& module) {
  const std::span id(module.build_id.data(),
                     std::min(module.build_id_bytes, module.build_id.size()));
  return fmt::format("{:02x}", fmt::join(id, ""));
}

std::string display_name(const char* mangled) {
  if (!std::string_view(mangled).starts_with("_Z")) return mangled;
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      __cxxabiv1::__cxa_demangle(mangled, nullptr, nullptr, nullptr), &std::free);
  return demangled ? std::string(short_name(demangled.get())) : mangled;
}

}  // namespace shmtrace::symbols
