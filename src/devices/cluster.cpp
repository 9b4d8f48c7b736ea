#include "devices/cluster.h"

#include <algorithm>
#include <thread>

#include "backends/xla/discovery/hardware.h"
#include "backends/xla/pjrt/faults.h"
#include "base/error.h"
#include "base/sizes.h"
#include "base/system.h"
#include "base/wording.h"

namespace tightfit {

double rank_timeout_in(const std::string& text) {
  const std::optional<double> seconds = text.empty() ? Watch::kDefaultTimeout : parse_duration(text);
  if (seconds >= Watch::kLeastTimeout) return *seconds;
  refuse("--rank-timeout: {} is not a length of time of {} or more.\nWrite it like 30s or 10m.", in_quotes(text),
         format_duration(Watch::kLeastTimeout));
}

Cluster::Cluster(const std::string& rank_timeout, Observer& observer) : ranks_(Ranks::joined()) {
  if (ranks_ == nullptr) return;
  ranks_->watch().set_timeout(rank_timeout_in(rank_timeout));
  share_ = share_of_host(*ranks_, system_root());
  observer.fact("ranks", fmt::format("{} on {}, over {}; one that does not respond for {} ends the job", ranks_->size(),
                                     counted(share_.hosts, "host"), ranks_->mpi_family(),
                                     format_duration(ranks_->watch().timeout())));
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  if (4 * available_cores() * share_.ranks_on_host <= cores * share_.ranks_on_own_cores) {
    observer.note(
        fmt::format("Rank 0 may use only {} of this host's {} cores. For more, give mpiexec --bind-to none, or srun "
                    "--cpus-per-task.",
                    available_cores(), cores));
  }
}

Ranks* Cluster::ranks_for(const DeviceName& name) const {
  if (ranks_ == nullptr) return nullptr;
  ranks_->require_same("its device", name.kind());
  if (name.is_absent()) return nullptr;
  if (name.platform == pjrt::Platform::cpu)
    refuse("--device xla-cpu: cannot span ranks.\nPass --device cpu, or start one process.");
  if (name.platform && share_.hosts < ranks_->size()) {
    refuse(
        "--device {}: one process drives all of a host's devices, and there are {} ranks on {}.\nStart one rank on "
        "each host, or pass --device cpu.",
        name_of(*name.platform), ranks_->size(), counted(share_.hosts, "host"));
  }
  return ranks_;
}

bool Cluster::holds_on_all(bool own) const {
  return ranks_ == nullptr ? own : std::ranges::count(ranks_->gather(own ? "yes" : "no"), "no") == 0;
}

std::string Cluster::of_first_rank(std::string own) const {
  if (ranks_ != nullptr) ranks_->broadcast_all(own);
  return own;
}

}  // namespace tightfit
