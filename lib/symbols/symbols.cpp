#include "symbols/symbols.hpp"

#include <algorithm>
#include <optional>

#include "base/bytes.hpp"
#include "base/strings.hpp"
#include "model/attachments.hpp"
#include "symbols/module_files.hpp"

namespace shmtrace::symbols {

struct Symbols::Module {
  abi::Module identity;
  std::optional<ModuleFiles> files = {};  ///< Looked for when a name is first missing.
  std::vector<ElfSymbol> functions = {};
  bool has_warned = false;
};

Symbols::Symbols(const model::TraceInfo& info, model::Problems& problems)
    : info_(info), problems_(problems) {}

Symbols::~Symbols() = default;

void Symbols::take_attachments() {
  const std::uint64_t seen = std::exchange(attachments_version_, info_.attachments_version);
  if (seen == attachments_version_) return;
  model::for_each_attachment(
      info_, model::kModulesKey, [&](std::string_view key, const model::Attachment& each) {
        const std::uint64_t number = parse_unsigned(key).value_or(0);
        if (each.version <= seen || number == 0 || number > UINT16_MAX) return;
        modules_[static_cast<std::uint32_t>(number)] =
            std::make_unique<Module>(Module{model::from_bytes<abi::Module>(each.bytes)});
      });
  model::for_each_attachment(
      info_, model::kNamesKey, [&](std::string_view, const model::Attachment& each) {
        if (each.version <= seen) return;
        try {
          for (ByteReader in(each.bytes); !in.at_end();) {
            const Symbol symbol{in.number(), in.number(), std::string(in.text())};
            if (symbol.name.empty()) {
              nameless_.insert(symbol.start);
            } else {
              known_.emplace(symbol.start, symbol);
            }
          }
        } catch (const Error& error) {
          problems_.damage(info_.path + ": its function names are damaged: " + error.what());
        }
      });
}

const Symbol* Symbols::find(abi::Location location) {
  take_attachments();
  if (auto after = known_.upper_bound(location); after != known_.begin()) {
    const Symbol& symbol = std::prev(after)->second;
    if (location - symbol.start < std::max<std::uint64_t>(symbol.size, 1)) return &symbol;
  }
  return find_in_files(location, !nameless_.contains(location));
}

const Symbol* Symbols::find_in_files(abi::Location location, bool warns) {
  const auto found = modules_.find(abi::module_of(location));
  if (found == modules_.end()) return nullptr;
  Module& module = *found->second;
  if (!module.files) {
    module.files = find_files(module.identity, info_);
    if (module.files->names) module.functions = module.files->names->functions();
  }
  const std::uint64_t address = abi::address_of(location);
  const auto after = std::ranges::upper_bound(module.functions, address, {}, &ElfSymbol::address);
  if (after != module.functions.begin()) {
    const ElfSymbol& symbol = *std::prev(after);
    if (const std::uint64_t offset = address - symbol.address;
        offset == 0 || offset < symbol.size) {
      const abi::Location start = location - offset;
      return &(known_[start] = {start, symbol.size, display_name(symbol.name)});
    }
  }
  if (warns && !module.files->complaint.empty() && !std::exchange(module.has_warned, true)) {
    problems_.warn(module.files->complaint);
  }
  return nullptr;
}

bool Symbols::lacks_files(abi::Location location) const {
  const auto found = modules_.find(abi::module_of(location));
  return found == modules_.end() || !found->second->files ||
         !found->second->files->complaint.empty();
}

std::string Symbols::module_name(abi::Location location) {
  take_attachments();
  const auto found = modules_.find(abi::module_of(location));
  if (found == modules_.end()) return "";
  const std::string_view path = field_text(found->second->identity.path);
  return std::string(path.substr(path.rfind('/') + 1));
}

std::string Symbols::offset_name(abi::Location location) {
  std::string module = module_name(location);
  if (module.empty() && abi::module_of(location) != 0) {
    module = "module" + std::to_string(abi::module_of(location));
  }
  return (module.empty() ? "" : module + "+") + hex(abi::address_of(location));
}

std::string Symbols::name(abi::Location location) {
  const Symbol* symbol = find(location);
  return symbol != nullptr ? symbol->name : offset_name(location);
}

std::string Symbols::caller_name(abi::Location return_address) {
  // A call that never returns may be its function's last instruction.
  const Symbol* symbol = find(return_address - 1);
  return symbol != nullptr ? symbol->name : offset_name(return_address);
}

}  // namespace shmtrace::symbols
