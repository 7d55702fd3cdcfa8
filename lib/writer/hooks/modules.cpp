#include "writer/hooks/modules.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/strings.hpp"
#include "writer/runtime/hook_calls.hpp"
#include "writer/runtime/signal_safe.hpp"

namespace shmtrace::functions {
namespace {

using namespace std::string_view_literals;

/// Visits the loaded modules until `visit` returns true, and says whether it did.
template <class Visit>
bool any_module(Visit visit) noexcept {
  const runtime::Uninterrupted uninterrupted;  // The dynamic linker holds a lock meanwhile.
  return dl_iterate_phdr([](dl_phdr_info* info, std::size_t,
                            void* own) { return (*static_cast<Visit*>(own))(*info) ? 1 : 0; },
                         &visit) != 0;
}

std::span<const Elf64_Phdr> segments_of(const dl_phdr_info& info) noexcept {
  return {info.dlpi_phdr, info.dlpi_phnum};
}

std::string_view content_of(const dl_phdr_info& info, const Elf64_Phdr& segment) noexcept {
  return {reinterpret_cast<const char*>(info.dlpi_addr + segment.p_vaddr), segment.p_filesz};
}

Extent extent_of(const dl_phdr_info& info) noexcept {
  std::uintptr_t start = UINTPTR_MAX;
  std::uintptr_t end = 0;
  for (const Elf64_Phdr& segment : segments_of(info)) {
    if (segment.p_type != PT_LOAD) continue;
    start = std::min(start, segment.p_vaddr);
    end = std::max(end, segment.p_vaddr + segment.p_memsz);
  }
  return start < end ? Extent{info.dlpi_addr + start, end - start} : Extent{};
}

/// Whether a module other than our own two names `symbol`, which ends in a NUL.
bool refers_to(const dl_phdr_info& info, std::string_view symbol) noexcept {
  const auto dynamic = std::ranges::find(segments_of(info), PT_DYNAMIC, &Elf64_Phdr::p_type);
  if (dynamic == segments_of(info).end()) return false;
  std::array<std::uint64_t, DT_SONAME + 1> values{};
  for (const auto* entry = reinterpret_cast<const Elf64_Dyn*>(content_of(info, *dynamic).data());
       entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag > 0 && entry->d_tag <= DT_SONAME) values[entry->d_tag] = entry->d_un.d_val;
  }
  // The dynamic linker relocates this entry only where the section is writable.
  if (!extent_of(info).holds(values[DT_STRTAB])) values[DT_STRTAB] += info.dlpi_addr;
  const std::string_view names(reinterpret_cast<const char*>(values[DT_STRTAB]), values[DT_STRSZ]);
  const std::string_view own_name = names.data() + values[DT_SONAME];
  for (const std::string_view ours : {"libshmtrace.so", "libshmtrace-functions.so", "libc.so"}) {
    if (own_name.starts_with(ours)) return false;
  }
  return memmem(names.data(), names.size(), symbol.data(), symbol.size()) != nullptr;
}

void describe(const dl_phdr_info& info, abi::Module& module) noexcept {
  module = {};
  for (const Elf64_Phdr& segment : segments_of(info)) {
    if (segment.p_type != PT_NOTE || module.build_id_bytes != 0) continue;
    module.build_id_bytes =
        find_build_id(content_of(info, segment))
            .copy(reinterpret_cast<char*>(module.build_id.data()), module.build_id.size());
  }
  for (const Elf64_Phdr& segment : segments_of(info)) {
    constexpr std::uint32_t kCode = PF_R | PF_X;
    if (module.build_id_bytes == 0 && segment.p_type == PT_LOAD &&
        (segment.p_flags & kCode) == kCode) {
      module.code_checksum += abi::checksum(content_of(info, segment).data(), segment.p_filesz);
    }
  }
  // The linker has no name for the executable, and may have one from another working directory.
  std::string_view name = info.dlpi_name;
  if (!name.starts_with('/')) static_cast<void>(find_mapping(extent_of(info).start, module.path));
  if (name.empty()) name = program_invocation_name;
  if (name.size() >= module.path.size()) name.remove_prefix(name.rfind('/') + 1);
  if (module.path[0] == '\0') set_field_text(module.path, name);
  module.checksum = abi::checksum_of(module);
}

LoadedModule add_module(const dl_phdr_info& info) noexcept {
  abi::Module module;
  describe(info, module);
  const std::uint64_t number = shmtrace_hooks_add_module(&module);
  return {extent_of(info), number != 0 ? (number << abi::kModuleShift) - info.dlpi_addr : 0};
}

[[gnu::noinline]] LoadedModule find_module(std::uintptr_t address) noexcept {
  constexpr std::uintptr_t kPage = 4096;
  // Code that was made at run time keeps its address.
  LoadedModule found{{address / kPage * kPage, kPage}, abi::address_of(address) - address};
  any_module([&](const dl_phdr_info& info) {
    if (!extent_of(info).holds(address)) return false;
    found = add_module(info);
    return true;
  });
  return found;
}

}  // namespace

abi::Location Locator::locate(std::uintptr_t address) noexcept {
  if (is_recent(address, address)) return locate_recent(address);
  if (const std::uint32_t now = unloads.load(); std::exchange(unloads_, now) != now) added_ = 0;
  const std::span known(cache_->data(), std::min<std::size_t>(added_, cache_->size()));
  const auto found =
      std::ranges::find_if(known, [&](const auto& each) { return each.extent.holds(address); });
  const LoadedModule module = found != known.end() ? *found : find_module(address);
  if (found == known.end()) (*cache_)[added_++ % cache_->size()] = module;
  start_ = module.extent.start;
  end_ = module.extent.end();
  shift_ = module.shift;
  return locate_recent(address);
}

bool describe_module(std::uintptr_t address, abi::Module& module) noexcept {
  return any_module([&](const dl_phdr_info& info) {
    if (!extent_of(info).holds(address)) return false;
    describe(info, module);
    return true;
  });
}

std::string_view find_build_id(std::string_view notes) noexcept {
  for (Elf64_Nhdr note; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::uint64_t content = sizeof note + abi::round_up(note.n_namesz, 4);
    const std::uint64_t end = content + abi::round_up(note.n_descsz, 4);
    if (end > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note, note.n_namesz) == "GNU\0"sv) {
      return notes.substr(content, note.n_descsz).substr(0, sizeof(abi::Module::build_id));
    }
    notes.remove_prefix(end);
  }
  return {};
}

void add_instrumented_modules() noexcept {
  any_module([](const dl_phdr_info& info) {
    if (refers_to(info, "__cyg_profile_func_enter\0"sv)) add_module(info);
    return false;
  });
}

bool application_starts_tracer() noexcept {
  return any_module(
      [](const dl_phdr_info& info) { return refers_to(info, "shmtrace_start_sized\0"sv); });
}

}  // namespace shmtrace::functions

/// Stands in front of glibc's, which tells nobody.
extern "C" SHMTRACE_EXPORT int dlclose(void* handle) noexcept {
  using shmtrace::functions::unloads;
  static const auto next = reinterpret_cast<int (*)(void*)>(dlsym(RTLD_NEXT, "dlclose"));
  ++unloads;  // For other threads, which may load a module before this one is back.
  const int result = next(handle);
  ++unloads;  // For this thread, which has run the module's destructors.
  return result;
}
