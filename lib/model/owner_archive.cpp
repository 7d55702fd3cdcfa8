#include "model/owner_archive.hpp"

#include <algorithm>

namespace shmtrace::model {
namespace {

constexpr std::size_t kRowsInPage = 256;
constexpr std::size_t kTextBufferBytes = 64 << 10;

}  // namespace

void OwnerArchive::Sorted::push(const Row& row) {
  if (size_++ % kRowsInPage == 0) {
    finish();
    first_keys_.push_back(row.key());
  }
  page_.push_back(row);
}

void OwnerArchive::Sorted::finish() {
  file_.write({reinterpret_cast<const char*>(page_.data()), page_.size() * sizeof(Row)});
  page_.clear();
}

OwnerArchive::Row OwnerArchive::Sorted::at(std::size_t index) const {
  if (const std::size_t wanted = index / kRowsInPage; wanted != page_number_) {
    page_.resize(std::min(kRowsInPage, size_ - wanted * kRowsInPage));
    file_.read_at(wanted * kRowsInPage * sizeof(Row), page_.data(), page_.size() * sizeof(Row));
    page_number_ = wanted;
  }
  return page_[index % kRowsInPage];
}

std::size_t OwnerArchive::Sorted::upper_bound(const Key& key) const {
  const auto pages =
      static_cast<std::size_t>(std::ranges::upper_bound(first_keys_, key) - first_keys_.begin());
  if (pages == 0) return 0;
  const std::size_t first = (pages - 1) * kRowsInPage;
  static_cast<void>(at(first));
  const auto after = std::ranges::upper_bound(page_, key, {}, &Row::key);
  return first + static_cast<std::size_t>(after - page_.begin());
}

void OwnerArchive::add(std::span<const Owner* const> owners, std::uint64_t version) {
  const std::lock_guard lock(mutex_);
  Sorted rows(version);
  std::string texts;
  for (const Owner* owner : owners) {
    const std::string& text = owner->description;
    rows.push({owner->handle, static_cast<std::uint32_t>(text.size()), owner->since, owner->until,
               std::exchange(text_bytes_, text_bytes_ + text.size())});
    texts += text;
    if (texts.size() >= kTextBufferBytes) texts_.write(std::exchange(texts, {}));
  }
  texts_.write(texts);
  rows.finish();
  files_.push_back(std::move(rows));
  while (files_.size() > 1 && 2 * files_.back().size() >= files_[files_.size() - 2].size())
    merge_last_two();
}

void OwnerArchive::merge_last_two() {
  const Sorted& newer = files_.back();
  const Sorted& older = files_[files_.size() - 2];
  Sorted merged(std::max(newer.version, older.version));
  std::size_t next_older = 0;
  for (std::size_t index = 0; index < newer.size(); ++index) {
    const Row row = newer.at(index);
    for (; next_older < older.size() && older.at(next_older).key() <= row.key(); ++next_older) {
      if (older.at(next_older).key() != row.key()) merged.push(older.at(next_older));
    }
    merged.push(row);
  }
  while (next_older < older.size()) merged.push(older.at(next_older++));
  merged.finish();
  files_.pop_back();
  files_.back() = std::move(merged);
}

Owner OwnerArchive::owner_of(const Row& row) const {
  return {row.handle, row.since, row.until, texts_.read_string(row.text_offset, row.text_bytes)};
}

void OwnerArchive::complete(OwnerAround& around, std::uint32_t handle, std::uint64_t tsc) const {
  const std::lock_guard lock(mutex_);
  for (auto file = files_.rbegin(); file != files_.rend(); ++file) {
    const std::size_t after = file->upper_bound({handle, tsc});
    if (after > 0) {
      const Row row = file->at(after - 1);
      if (row.handle == handle && (!around.latest || row.since > around.latest->since))
        around.latest = owner_of(row);
    }
    if (after < file->size() && file->at(after).handle == handle)
      around.before_next = std::min(around.before_next, file->at(after).since - 1);
  }
}

void OwnerArchive::for_each_since(std::uint64_t version, const OwnerVisitor& visit) const {
  const std::lock_guard lock(mutex_);
  for (const Sorted& file : files_) {
    if (file.version <= version) continue;
    for (std::size_t index = 0; index < file.size(); ++index) visit(owner_of(file.at(index)));
  }
}

}  // namespace shmtrace::model
