// An executable, a shared object or a debug file on this machine.
#pragma once

#include <shmtrace/abi/segment.hpp>

#include <memory>
#include <string>
#include <vector>

#include "base/file.hpp"

struct Elf;

namespace shmtrace::symbols {

struct ElfSymbol {
  std::uint64_t address;
  std::uint64_t size;
  const char* name;  ///< Mangled. It lasts as long as its Binary.
};

class Binary {
 public:
  /// Null unless `path` is a regular file that holds 64-bit ELF.
  [[nodiscard]] static std::unique_ptr<Binary> open(const std::string& path);
  Binary(Descriptor file, Elf* elf) noexcept : file_(std::move(file)), elf_(elf) {}
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;
  ~Binary();

  /// What a process would say of this file, without its path.
  [[nodiscard]] abi::Module identify() const;
  /// The name of its separate debug file, or "".
  [[nodiscard]] std::string debug_link() const;
  [[nodiscard]] bool has_symbol_table() const;
  [[nodiscard]] bool has_code() const;
  /// By address, one for each. Without a symbol table, only those that it exports.
  [[nodiscard]] std::vector<ElfSymbol> functions() const;

  /// Whether any of it was compiled with -finstrument-functions.
  [[nodiscard]] bool is_instrumented() const { return !hook_slots().empty(); }
  /// Removes the functions that do not call the entry hook, where the machine code is x86-64's.
  void keep_instrumented(std::vector<ElfSymbol>& functions) const;

 private:
  /// The addresses at which the dynamic linker stores the entry hook's.
  [[nodiscard]] std::vector<std::uint64_t> hook_slots() const;

  Descriptor file_;
  Elf* elf_;
};

[[nodiscard]] std::string build_id_of(const abi::Module& module);
/// As short_name() gives it.
[[nodiscard]] std::string display_name(const char* mangled);

}  // namespace shmtrace::symbols
