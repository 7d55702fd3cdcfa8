#include "read/core/index_cache.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "base/bytes.hpp"
#include "base/file.hpp"

namespace shmtrace::core {
namespace {

constexpr std::string_view kIndexSuffix = ".shmtrace-index";

std::uint64_t hash_of(std::string_view bytes) noexcept {
  return XXH3_64bits(bytes.data(), bytes.size());
}

/// How a trace is cut into reads, and what a checkpoint means, may differ in another build.
std::string key_for(const std::string& identity, const std::string& part) {
  return identity + "\n" + identity_of("/proc/self/exe") + "\n" + part;
}

}  // namespace

std::string IndexCache::path_of(const std::string& key) const {
  return fmt::format("{}/{:016x}{}", folder_, hash_of(key), kIndexSuffix);
}

/// A file has the checksum of the rest, its whole key, and its content.
template <class Parse>
auto IndexCache::load(const std::string& part, Parse parse) const {
  std::optional<decltype(parse(std::declval<ByteReader&>()))> loaded;
  if (folder_.empty() || identity_.empty()) return loaded;
  try {
    const std::string key = key_for(identity_, part);
    const File file = File::open(path_of(key), O_RDONLY | O_NONBLOCK);
    if (file.size() > kMostBytes) return loaded;
    const std::string bytes = file.read_string(0, file.size());
    ByteReader whole(bytes);
    const std::uint64_t checksum = whole.number();
    const std::string_view rest = whole.text();
    ByteReader in(rest);
    if (checksum != hash_of(rest) || in.text() != key) return loaded;
    loaded = parse(in);
    futimens(file.fd(), nullptr);
  } catch (const Error&) {
    loaded.reset();
  }
  return loaded;
}

template <class Encode>
void IndexCache::store(const std::string& part, Encode encode) const noexcept {
  if (folder_.empty() || identity_.empty()) return;
  std::string partial;
  try {
    const std::string key = key_for(identity_, part);
    ByteWriter content;
    encode(content.text(key));
    std::filesystem::create_directories(folder_);
    partial = fmt::format("{}/{}{}", folder_, getpid(), kIndexSuffix);
    // It holds addresses of the traced process, so it is for its user alone.
    File::open(partial, O_WRONLY | O_CREAT | O_EXCL, 0600)
        .write(ByteWriter().number(hash_of(content.bytes())).text(content.bytes()).bytes());
    std::filesystem::rename(partial, path_of(key));
    make_room();
  } catch (const std::exception&) {
    unlink(partial.c_str());
  }
}

void IndexCache::make_room() const {
  std::vector<std::tuple<std::filesystem::file_time_type, std::uint64_t, std::filesystem::path>>
      files;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    if (entry.path().extension() != kIndexSuffix || !entry.is_regular_file()) continue;
    files.emplace_back(entry.last_write_time(), entry.file_size(), entry.path());
  }
  std::ranges::sort(files, std::greater());
  std::uint64_t bytes = 0;
  for (const auto& [used, size, path] : files) {
    if ((bytes += size) > kMostBytes) std::filesystem::remove(path);
  }
}

std::optional<model::Outline> IndexCache::load_outline(std::size_t lanes) const {
  return load("outline", [&](ByteReader& in) {
    model::Outline outline(lanes);
    for (model::LaneOutline& lane : outline) {
      for (std::uint64_t left = in.number(); left > 0; --left) {
        model::Stretch stretch{.earliest_tsc = in.number()};
        stretch.latest_tsc = stretch.earliest_tsc + in.number();
        stretch.reads = in.number32();
        stretch.events = in.number32();
        stretch.has_bookkeeping = in.number() != 0;
        for (std::uint64_t begins = in.number(); begins > 0; --begins)
          lane.begins.push_back({in.number32(), in.number32()});
        stretch.begins_end = static_cast<std::uint32_t>(lane.begins.size());
        lane.stretches.push_back(stretch);
      }
    }
    return outline;
  });
}

void IndexCache::store_outline(const model::Outline& outline) const noexcept {
  store("outline", [&](ByteWriter& out) {
    for (const model::LaneOutline& lane : outline) {
      out.number(lane.stretches.size());
      for (std::size_t index = 0; index < lane.stretches.size(); ++index) {
        const model::Stretch& stretch = lane.stretches[index];
        out.number(stretch.earliest_tsc).number(stretch.latest_tsc - stretch.earliest_tsc);
        out.number(stretch.reads).number(stretch.events).number(stretch.has_bookkeeping ? 1 : 0);
        out.number(lane.begins_in(index).size());
        for (const auto& [id, count] : lane.begins_in(index)) out.number(id).number(count);
      }
    }
  });
}

std::vector<model::Checkpoint> IndexCache::load_checkpoints(const std::string& rules) const {
  using Checkpoints = std::vector<model::Checkpoint>;
  return load("checkpoints " + rules,
              [](ByteReader& in) {
                Checkpoints checkpoints;
                while (!in.at_end())
                  checkpoints.push_back(
                      {in.number(), std::make_shared<const std::string>(in.text())});
                return checkpoints;
              })
      .value_or(Checkpoints());
}

void IndexCache::store_checkpoints(
    const std::string& rules, const std::vector<model::Checkpoint>& checkpoints) const noexcept {
  store("checkpoints " + rules, [&](ByteWriter& out) {
    for (const model::Checkpoint& each : checkpoints) out.number(each.tsc).text(*each.objects);
  });
}

}  // namespace shmtrace::core
