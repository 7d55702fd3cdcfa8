#include "writer/hooks/names.hpp"

#include <elf.h>
#include <unistd.h>

#include <algorithm>

#include "base/file.hpp"
#include "base/short_name.hpp"
#include "base/strings.hpp"
#include "writer/hooks/mapped_array.hpp"
#include "writer/hooks/modules.hpp"
#include "writer/runtime/fixed_text.hpp"

extern "C" int __gcclibcxx_demangle_callback(const char* mangled,
                                             void (*append)(const char*, std::size_t, void*),
                                             void* context);

namespace shmtrace::functions {
namespace {

/// Shared by all threads, and never freed.
struct SymbolTable {
  MappedArray<Elf64_Sym> symbols;  ///< The first `count` are the functions, by address.
  MappedArray<char> strings;       ///< Ends in a NUL.
  std::size_t count = 0;
};

constinit std::array<std::atomic<const SymbolTable*>, abi::kMaxModules + 1> symbol_tables{};

class ElfFile {
 public:
  explicit ElfFile(const char* path) noexcept
      : file_(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (!read(0, &header_, sizeof header_) || std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0) {
      header_.e_shnum = 0;
    }
  }

  [[nodiscard]] bool has_build_id(std::string_view wanted) const noexcept {
    std::array<char, 256> notes;
    for (std::uint32_t index = 0; index < header_.e_shnum; ++index) {
      const Elf64_Shdr each = section(index);
      const std::size_t bytes = std::min(each.sh_size, notes.size());
      if (each.sh_type != SHT_NOTE || !read(each.sh_offset, notes.data(), bytes)) continue;
      if (const auto id = find_build_id({notes.data(), bytes}); !id.empty()) return id == wanted;
    }
    return wanted.empty();
  }

  [[nodiscard]] bool read_functions(std::uint32_t type, SymbolTable& table) const noexcept {
    Elf64_Shdr symbols{};
    for (std::uint32_t index = 0; index < header_.e_shnum && symbols.sh_type != type; ++index) {
      symbols = section(index);
    }
    if (symbols.sh_type != type) return false;
    const Elf64_Shdr strings = section(symbols.sh_link);
    const std::size_t count = symbols.sh_size / sizeof(Elf64_Sym);
    if (!table.symbols.reserve(count) || !table.strings.reserve(strings.sh_size + 1) ||
        !read(symbols.sh_offset, table.symbols.data(), count * sizeof(Elf64_Sym)) ||
        !read(strings.sh_offset, table.strings.data(), strings.sh_size)) {
      return false;
    }
    Elf64_Sym* first = table.symbols.data();
    Elf64_Sym* last = std::remove_if(first, first + count, [&](const Elf64_Sym& each) {
      return ELF64_ST_TYPE(each.st_info) != STT_FUNC || each.st_name >= strings.sh_size;
    });
    // Of several names for one address, graphs show the shortest.
    std::sort(first, last, [&](const Elf64_Sym& a, const Elf64_Sym& b) {
      if (a.st_value != b.st_value) return a.st_value < b.st_value;
      return name_rank(&table.strings[a.st_name], a.st_size) <
             name_rank(&table.strings[b.st_name], b.st_size);
    });
    table.count = static_cast<std::size_t>(last - first);
    return true;
  }

 private:
  [[nodiscard]] bool read(std::uint64_t offset, void* out, std::size_t bytes) const noexcept {
    return pread(file_.get(), out, bytes, static_cast<off_t>(offset)) ==
           static_cast<ssize_t>(bytes);
  }
  [[nodiscard]] Elf64_Shdr section(std::uint32_t index) const noexcept {
    Elf64_Shdr found{};
    return read(header_.e_shoff + index * sizeof found, &found, sizeof found) ? found
                                                                              : Elf64_Shdr{};
  }

  Descriptor file_;
  Elf64_Ehdr header_{};
};

void read_symbol_table(const abi::Module& module, SymbolTable& table) noexcept {
  const std::string_view id(reinterpret_cast<const char*>(module.build_id.data()),
                            module.build_id_bytes);
  const auto reads = [&](const char* path, std::uint32_t type) {
    const ElfFile file(path);
    return file.has_build_id(id) && file.read_functions(type, table);
  };
  if (reads(module.path.data(), SHT_SYMTAB)) return;
  if (!id.empty()) {
    if (reads("/proc/self/exe", SHT_SYMTAB)) return;  // Its file may have been replaced.
    std::array<char, sizeof module.path + 8> path;
    runtime::FixedText(path) << field_text(module.path) << ".debug";
    if (reads(path.data(), SHT_SYMTAB)) return;
    runtime::FixedText by_id(path);
    by_id << "/usr/lib/debug/.build-id/";
    constexpr std::string_view kDigits = "0123456789abcdef";
    for (std::size_t at = 0; at < id.size(); ++at) {
      by_id << (at == 1 ? "/" : "") << kDigits.substr(module.build_id[at] / 16, 1)
            << kDigits.substr(module.build_id[at] % 16, 1);
    }
    by_id << ".debug";
    if (reads(path.data(), SHT_SYMTAB)) return;
  }
  static_cast<void>(reads(module.path.data(), SHT_DYNSYM));
}

/// No thread waits for another: two that race both read the table, and one throws its own away.
[[gnu::noinline]] const SymbolTable* symbol_table_for(std::uintptr_t address,
                                                      std::uint32_t number) noexcept {
  const SymbolTable* known = symbol_tables[number].load(std::memory_order_acquire);
  if (known != nullptr) return known;
  const runtime::Uninterrupted uninterrupted;
  auto* table = static_cast<SymbolTable*>(runtime::map_private(sizeof(SymbolTable)));
  if (table == nullptr) return nullptr;
  if (abi::Module module; describe_module(address, module)) read_symbol_table(module, *table);
  if (symbol_tables[number].compare_exchange_strong(known, table)) return table;
  table->symbols.release();
  table->strings.release();
  munmap(table, sizeof *table);
  return known;
}

}  // namespace

std::string_view function_name(std::uintptr_t address, abi::Location location,
                               std::span<char> room) noexcept {
  const std::uint32_t number = abi::module_of(location);
  const SymbolTable* table = number != 0 ? symbol_table_for(address, number) : nullptr;
  if (table == nullptr) return {};
  const std::span functions(table->symbols.data(), table->count);
  const auto found =
      std::ranges::lower_bound(functions, abi::address_of(location), {}, &Elf64_Sym::st_value);
  if (found == functions.end() || found->st_value != abi::address_of(location)) return {};
  const std::string_view mangled = source_name(&table->strings[found->st_name]);
  if (!mangled.starts_with("_Z") || mangled.size() >= room.size() / 2) return mangled;

  // The demangler wants a NUL where a suffix has been cut off.
  room[mangled.copy(room.data(), mangled.size())] = '\0';
  const std::span<char> out = room.subspan(mangled.size() + 1);
  std::span<char> rest = out;
  const auto append = [](const char* text, std::size_t length, void* context) {
    auto& free = *static_cast<std::span<char>*>(context);
    free = free.subspan(std::string_view(text, length).copy(free.data(), free.size()));
  };
  if (__gcclibcxx_demangle_callback(room.data(), append, &rest) != 0) return mangled;
  return short_name({out.data(), out.size() - rest.size()});
}

}  // namespace shmtrace::functions
