#include "model/accounts.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

namespace shmtrace::model {

Account& Accounts::account_of(std::size_t lane, const Thread& thread) {
  return accounts_.try_emplace({lane, thread.generation}, Account{thread, lane}).first->second;
}

void Accounts::add(std::size_t lane, const Run& run) {
  if (lane >= current_.size()) current_.resize(lane + 1);
  Account*& account = current_[lane];
  if (record_id(run.records[0]) == kThreadId) {
    account = &account_of(lane, read_thread(run.records));
    return;
  }
  if (account == nullptr) account = &account_of(lane, unknown_thread());
  if (run.events != 0) {
    account->kept += run.events;
    account->first_tsc = std::min(account->first_tsc, run.earliest_tsc);
    account->last_tsc = std::max(account->last_tsc, run.latest_tsc);
    return;
  }
  const Loss loss = read_loss(run.records);
  (loss.kind == LossKind::cleared ? account->cleared : account->lost) += loss.count;
  account->has_uncounted_loss |=
      (loss.kind == LossKind::lost || loss.kind == LossKind::ringless) && loss.count == 0;
}

void Accounts::add(std::size_t lane, Record records) {
  for_each_run(records, [&](const Run& run) { add(lane, run); });
}

void Accounts::add(std::size_t lane, const Stretch& stretch) {
  static constexpr std::array<std::uint64_t, 1> kAnyEvent = {SHMTRACE_ID_FIRST_USER};
  if (stretch.events != 0)
    add(lane, Run{kAnyEvent, stretch.events, stretch.earliest_tsc, stretch.latest_tsc});
}

void Accounts::add_process(const Accounts& other, std::size_t first_lane, std::uint32_t process,
                           const std::string& label) {
  for (const auto& [key, account] : other.accounts_) {
    Account& added = accounts_[{first_lane + key.first, key.second}] = account;
    added.lane += first_lane;
    added.thread.process = process;
    added.thread.process_label = label;
  }
}

std::vector<Account> Accounts::sorted() const {
  std::vector<Account> result;
  for (const auto& [key, account] : accounts_) result.push_back(account);
  std::ranges::stable_sort(result, {}, [](const Account& account) {
    return std::tuple(account.thread.process, account.thread.kind, account.thread.lcore);
  });
  return result;
}

std::vector<Account> Accounts::current() const {
  std::vector<Account> result;
  for (const Account* account : current_) {
    if (account != nullptr) result.push_back(*account);
  }
  return result;
}

std::map<std::uint32_t, std::uint64_t> Accounts::sizes() const {
  std::map<std::uint32_t, std::uint64_t> result;
  for (const auto& [key, account] : accounts_) {
    if (account.thread.kind < ThreadKind::unknown) result[account.thread.lcore] += account.kept;
  }
  return result;
}

Account Accounts::total() const {
  Account total;
  for (const auto& [key, account] : accounts_) {
    if (account.thread.is_log()) continue;
    total.kept += account.kept;
    total.lost += account.lost;
    total.cleared += account.cleared;
    total.has_uncounted_loss |= account.has_uncounted_loss;
    total.first_tsc = std::min(total.first_tsc, account.first_tsc);
    total.last_tsc = std::max(total.last_tsc, account.last_tsc);
  }
  return total;
}

Accounts count_events(Source& source, const Outline* outline) {
  Accounts accounts;
  Words words;
  for (std::size_t index = 0; index < source.lane_count(); ++index) {
    const auto lane = source.open_lane(index);
    const auto read = [&](std::size_t reads) {
      for (; reads > 0 && lane->read(words); --reads, words.clear()) accounts.add(index, words);
    };
    std::size_t unread = 0;
    for (std::size_t i = 0; outline != nullptr && i < (*outline)[index].stretches.size(); ++i) {
      const Stretch& stretch = (*outline)[index].stretches[i];
      if (stretch.has_bookkeeping || i == 0) {
        lane->skip(std::exchange(unread, 0));
        read(stretch.reads);
      } else {
        accounts.add(index, stretch);
        unread += stretch.reads;
      }
    }
    lane->skip(unread);
    read(SIZE_MAX);
  }
  return accounts;
}

Accounts count_events(const std::vector<Source*>& processes, const Outline* outline) {
  Accounts all;
  std::size_t first_lane = 0;
  for (std::uint32_t process = 0; process < processes.size(); ++process) {
    Source& source = *processes[process];
    all.add_process(count_events(source, process == 0 ? outline : nullptr), first_lane, process,
                    processes.size() > 1 ? source.info().label_as(process) : "");
    first_lane += source.lane_count();
  }
  return all;
}

}  // namespace shmtrace::model
