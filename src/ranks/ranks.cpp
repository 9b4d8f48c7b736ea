#include "ranks/ranks.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/wording.h"

namespace tightfit {
namespace {

// Never destroyed, since its threads may have to end the process.
constinit Ranks* joined_ranks = nullptr;

}  // namespace

Ranks* Ranks::join(const Watch::ShowError& show_error) {
  const std::optional<Launch> launch = joined_ranks == nullptr ? find_launch() : std::nullopt;
  if (launch) joined_ranks = new Ranks(*launch, show_error);
  return joined_ranks;
}

Ranks* Ranks::joined() { return joined_ranks; }

bool is_later_rank() { return joined_ranks != nullptr && !joined_ranks->is_first(); }

Ranks::Ranks(const Launch& launch, const Watch::ShowError& show_error)
    : mpi_(launch),
      waited_for_(mpi_, always_),
      in_background_(mpi_, is_waiting_),
      names_(gather_names()),
      watch_(mpi_, names_, show_error) {}

std::vector<std::string> Ranks::gather_names() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::vector<std::string> names = gather(host.data());
  for (size_t rank = 0; rank < names.size(); ++rank) names[rank] = fmt::format("rank {} ({})", rank, names[rank]);
  return names;
}

std::vector<std::string> Ranks::gather(std::string_view own) {
  const size_t length = own.size();
  std::vector<size_t> lengths(size());
  channel().all_gather(std::as_bytes(std::span(&length, 1)), std::as_writable_bytes(std::span(lengths)));
  std::string padded(own);
  padded.resize(std::ranges::max(lengths));
  std::string all(padded.size() * size(), '\0');
  channel().all_gather(std::as_bytes(std::span(padded)), std::as_writable_bytes(std::span(all)));
  std::vector<std::string> texts(size());
  for (size_t rank = 0; rank < texts.size(); ++rank) texts[rank] = all.substr(rank * padded.size(), lengths[rank]);
  return texts;
}

void Ranks::require_same(std::string_view what, std::string_view own) {
  const std::vector<std::string> all = gather(own);
  for (size_t rank = 1; rank < all.size(); ++rank) {
    if (all[rank] == all[0]) continue;
    refuse("{} differs from rank 0 in {}: {} against {}.\nGive every rank the same tightfit, command and files.",
           name_of(rank), what, in_quotes(all[rank]), in_quotes(all[0]));
  }
}

std::future<void> Ranks::start_all_reduce(std::span<float> values) {
  return worker_.submit([this, values] { in_background_.all_reduce(values); });
}

std::future<void> Ranks::start_reduce_scatter(std::span<const float> values, std::span<float> total) {
  return worker_.submit([this, values, total] { in_background_.reduce_scatter(values, total); });
}

void Ranks::wait(std::future<void> transfer) {
  is_waiting_ = true;
  transfer.wait();
  is_waiting_ = false;
  transfer.get();
}

}  // namespace tightfit
