#pragma once

#include "base/files.h"
#include "ranks/ranks.h"

namespace tightfit {

// Whom a rank shares its machine with. The counts include itself.
struct HostShare {
  int hosts = 1;
  int ranks_on_host = 1;
  int ranks_on_own_cores = 1;  // fewer where the launcher has bound them apart
};

// `root` holds proc/.
HostShare share_of_host(Ranks& ranks, const Path& root);

}  // namespace tightfit
