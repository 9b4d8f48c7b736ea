#include "ranks/key_values.h"

namespace tightfit {

void KeyValues::put(std::string_view key, std::string_view value) {
  const std::string entry = std::to_string(key.size()).append(":").append(key).append(value);
  take(entry);
  if (mpi_->rank() != 0) mailbox_->send(0, Letter::Kind::entry, entry);
}

std::optional<std::string> KeyValues::get(const std::string& key, std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  if (!has_grown_.wait_for(lock, patience, [&] { return entries_.contains(key); })) return std::nullopt;
  return entries_.at(key);
}

void KeyValues::take(std::string_view entry) {
  const size_t colon = entry.find(':');
  const size_t key_size = std::stoull(std::string(entry.substr(0, colon)));
  const std::scoped_lock lock(mutex_);
  entries_[std::string(entry.substr(colon + 1, key_size))] = entry.substr(colon + 1 + key_size);
  has_grown_.notify_all();
  for (int rank = 1; mpi_->rank() == 0 && rank < mpi_->size(); ++rank) mailbox_->send(rank, Letter::Kind::entry, entry);
}

}  // namespace tightfit
