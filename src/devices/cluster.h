// Settles what the MPI ranks must agree on before their devices are opened.
#pragma once

#include <string>

#include "backends/xla/discovery/device_name.h"
#include "base/observer.h"
#include "ranks/host_share.h"

namespace tightfit {

// Refuses a --rank-timeout that is no use.
double rank_timeout_in(const std::string& text);

// Stands for the ranks of a job, or for a single process.
class Cluster {
 public:
  // Reports the header's line on the ranks.
  Cluster(const std::string& rank_timeout, Observer& observer);

  const HostShare& share() const { return share_; }
  // Returns the ranks that are to open this device together, or null. Refuses a device that they cannot share.
  Ranks* ranks_for(const DeviceName& name) const;
  bool holds_on_all(bool own) const;
  std::string of_first_rank(std::string own) const;

 private:
  Ranks* ranks_;
  HostShare share_;
};

}  // namespace tightfit
