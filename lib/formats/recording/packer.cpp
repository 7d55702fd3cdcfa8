#include "formats/recording/packer.hpp"

#include <csignal>
#include <system_error>

#include "base/bytes.hpp"

namespace shmtrace::recording {
namespace {

void pack_job(Job& job, Encoder& encoder) {
  if (job.renews_plan) job.plan = encoder.make_plan(job.rows);
  encoder.encode(job.lane, encode_position(job.before), job.rows, job.plan.get(), job.is_hurried,
                 job.chunk);
  job.objects = encoder.objects();
  for (const Rows::Shape& shape : job.rows.shapes())
    job.stretch.has_bookkeeping |= model::record_id(shape.header) == model::kChangeId;
}

}  // namespace

std::string encode_position(const model::Ledger& ledger) {
  model::Words thread;
  if (ledger.thread()) model::append_thread(thread, *ledger.thread());
  return ByteWriter()
      .number(ledger.accounted())
      .number(ledger.last_tsc())
      .text({reinterpret_cast<const char*>(thread.data()), thread.size() * 8})
      .bytes();
}

void Packer::set_helpers(std::size_t count) {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  has_work_.notify_all();
  for (std::thread& helper : std::exchange(helpers_, {})) helper.join();
  is_stopping_ = false;

  // A signal must reach the caller's thread, to wake it from a write to a full pipe.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  try {
    while (helpers_.size() < count) helpers_.emplace_back([this] { help(); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // At the limit of threads, those that there are do the work.
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Packer::help() {
  Encoder encoder;
  std::unique_lock lock(mutex_);
  for (;;) {
    has_work_.wait(lock, [&] { return is_stopping_ || started_ < entries_.size(); });
    if (is_stopping_) return;
    pack_next(lock, encoder);
    has_packed_.notify_one();
  }
}

void Packer::pack_next(std::unique_lock<std::mutex>& lock, Encoder& encoder) {
  Entry& entry = entries_[started_++];
  lock.unlock();
  try {
    pack_job(*entry.job, encoder);
  } catch (...) {
    entry.failure = std::current_exception();
  }
  lock.lock();
  entry.is_packed = true;
}

void Packer::add(std::unique_ptr<Job> job) {
  {
    const std::lock_guard lock(mutex_);
    entries_.push_back({std::move(job)});
  }
  has_work_.notify_one();
}

std::unique_ptr<Job> Packer::take(bool finishes) {
  constexpr std::size_t kJobsForEachHelper = 3;
  std::unique_lock lock(mutex_);
  if (entries_.empty()) return nullptr;
  while (!entries_.front().is_packed) {
    if (!finishes && entries_.size() <= kJobsForEachHelper * helpers_.size()) return nullptr;
    if (started_ < entries_.size()) {
      pack_next(lock, encoder_);
    } else {
      has_packed_.wait(lock);
    }
  }
  Entry entry = std::move(entries_.front());
  entries_.pop_front();
  --started_;
  if (entry.failure) std::rethrow_exception(entry.failure);
  return std::move(entry.job);
}

}  // namespace shmtrace::recording
